//go:build linux

package campaign_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/surface/process"
)

// laneState is a lane while it runs.
type laneState struct {
	lane
	harmed   atomic.Bool // its host or agent may have been ended on purpose, so an ending need not be `completed`
	orphaned atomic.Bool // its parent was killed, perhaps with output unread
	stuck    atomic.Bool
	diary    []string // guarded by the history's mutex
}

// caller is a coordinator in a tab of its own. It works through lanes, one at a time.
type caller struct {
	*world
	lane *laneState

	tab      atomic.Pointer[orcatest.Tab]
	parent   process.ID
	starting sync.Mutex // no command starts while the parent is replaced
	running  atomic.Pointer[orcatest.Process]
	later    atomic.Bool // time has passed, so that nobody sits out the 22 s that a tab gets to claim its launch
}

type report struct {
	Ending, Text, Path, Error string
	Gaps                      []struct{ Detail string }
}

// output is what one call printed, if it lived to print it.
type output struct {
	exit   int
	killed bool

	Code, Message, Key, Stage, Result, Run string
	Next                                   []string
	report
	Report      json.RawMessage
	Reports     []report
	Specialists []struct {
		ID, State string
		Yours     bool
	}
	Steps []struct{ State, Report string }
}

func (c *caller) note(format string, args ...any) {
	c.with(func() {
		c.lane.diary = append(c.lane.diary, time.Now().Format("04:05.000 ")+fmt.Sprintf(format, args...))
	})
}

func (c *caller) openTab() {
	c.orcaUp.Lock()
	defer c.orcaUp.Unlock()
	tab := c.NewTab(c.t)
	pid, _ := strconv.Atoi(strings.TrimSpace(tab.Run(c.t, orcatest.Command{Args: []string{"sh", "-c", "echo $PPID"}}).Stdout))
	var err error
	if c.parent, err = process.Identify(pid); err != nil {
		c.t.Fatal(err)
	}
	c.tab.Store(tab)
}

// replaceParent kills the process that the calls are children of. The coordinator comes back in another tab.
func (c *caller) replaceParent() {
	c.starting.Lock()
	defer c.starting.Unlock()
	_ = c.parent.Kill() // it fails only for another user's process
	c.openTab()
}

func (c *caller) killCall() bool {
	call := c.running.Load()
	if call != nil {
		call.Kill()
	}
	return call != nil
}

// run runs a program in the caller's tab. Its exit is -1 if its parent was killed.
func (c *caller) run(env []string, args ...string) orcatest.Result {
	c.starting.Lock()
	parent := c.parent
	call := c.tab.Load().Start(c.t, orcatest.Command{Args: args, Env: env})
	c.starting.Unlock()
	c.running.Store(call)
	defer c.running.CompareAndSwap(call, nil)
	select {
	case <-call.Done():
	case <-time.After(3 * time.Minute):
		c.violate(stuck, c.lane, "%q hangs", args)
		call.Kill()
	}
	c.starting.Lock()
	replaced := c.parent != parent
	c.starting.Unlock()
	if replaced {
		return orcatest.Result{Exit: -1}
	}
	return call.Wait(c.t)
}

// signature is a flag that changes nothing, by which a trap knows this lane's calls.
func (c *caller) signature() string { return "--home=" + c.Journal + "/" + c.lane.name + "/.." }

// call runs orca-delegate as the lane's agent.
func (c *caller) call(args ...string) output {
	return c.callWith([]string{"PI_CODING_AGENT=true", "PI_SESSION_ID=" + c.lane.name}, args...)
}

func (c *caller) callWith(env []string, args ...string) output {
	if c.later.Load() {
		env = append(env, "ORCA_DELEGATE_CLOCK=30s")
	}
	began := time.Now()
	result := c.run(env, slices.Concat([]string{c.Binary, "--json", c.signature()}, args)...)
	c.count("calls")
	out := output{exit: result.Exit, killed: result.Exit < 0 || result.Exit > 128}
	if err := json.Unmarshal([]byte(result.Stdout), &out); err != nil && !out.killed {
		c.violate(stuck, c.lane, "%q printed no JSON: %+v", args, result)
	}
	var one report
	if json.Unmarshal(out.Report, &one) == nil {
		out.Reports = append(out.Reports, one)
	} else if args[0] == "report" && out.Path != "" {
		out.Reports = append(out.Reports, out.report)
	}
	var endings []string
	for _, r := range out.Reports {
		endings = append(endings, r.Ending+" "+strings.TrimPrefix(r.Path, c.Journal+"/journal/specialists/")+" "+r.Error+fmt.Sprint(r.Gaps))
	}
	c.note("%.150q: exit %d %s %s %.250q %q %s", args, out.exit, out.Code, out.Stage, strings.ReplaceAll(out.Message, c.Journal, ""), endings, result.Stderr)
	if out.exit != 0 && out.exit != 2 && !out.killed && len(out.Next) == 0 {
		c.violate(stuck, c.lane, "%s has no next: %s", out.Code, out.Message)
	}
	recorded := !out.killed && !c.diskFilled.Load() && !slices.ContainsFunc(c.lane.ops, func(o op) bool {
		return o.fault.kind == trapCaller && o.fault.mode == "full" || o.fault.mode == "unsynced"
	})
	for _, r := range out.Reports {
		c.delivered(c.lane, r.Path, began, args[0] == "wait" && strings.HasPrefix(args[1], "-"), delivery{time.Now(), recorded})
	}
	return out
}

// tidy closes the lane's specialists, as the user would.
func (c *caller) tidy() {
	for range mostSteps {
		c.call("wait", "--timeout", "1ms")
		listed, open := c.call("list"), false
		for _, s := range listed.Specialists {
			if s.Yours {
				if open = true; c.callWith(nil, "close", s.ID).Code == "contact_lost" {
					kill(c.table.of(c.lane.name, "agent"))
				}
			}
		}
		if listed.exit == 0 && !open {
			if c.lane.harmed.Load() { // an agent that lost its host stays in its tab
				kill(c.table.of(c.lane.name, "agent"))
			}
			return
		}
	}
	c.violate(stuck, c.lane, "its specialists cannot be closed")
}
