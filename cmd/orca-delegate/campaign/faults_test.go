//go:build linux

package campaign_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/surface/process"
)

// profile asks a question in the next tab once ~/prompt exists. The harness's own tabs get past it.
const profile = `[ ! -f ~/.profile ] || . ~/.profile
if [ -e ~/prompt ] && rm ~/prompt 2>/dev/null; then
  read -r -p 'Update now? ' line
  case $line in *tab-agent*) eval "$line" ;; esac
fi
`

// arm sets a trap, in the form that receipts/faults_on.go reads. disarm returns the write that it broke, if any.
func (w *world) arm(name, mode string, skip int, words ...string) (disarm func() string) {
	armed := filepath.Join(w.traps, "armed", name)
	w.WriteFile(w.t, armed, fmt.Sprint(mode, " ", skip, " ", strings.Join(words, " ")))
	return func() string {
		_ = os.Remove(armed) // a sprung one has moved
		sprung, _ := os.ReadFile(filepath.Join(w.traps, "sprung", name))
		_, site, _ := strings.Cut(string(sprung), "\n")
		return site
	}
}

var (
	sitePattern = regexp.MustCompile(`/journal/(\S+) "(?:\{\\"(\w+))?`)
	idPattern   = regexp.MustCompile(`[0-9a-f]{24}|[0-9a-z]{12,13}(-[0-9a-f]{4})?|\d+`)
)

// siteOf names a write without its ids, such as "specialists/*/*.jsonl release".
func siteOf(sprung string) string {
	parts := sitePattern.FindStringSubmatch(sprung)
	if parts == nil {
		return sprung
	}
	return strings.TrimSpace(idPattern.ReplaceAllString(parts[1], "*") + " " + parts[2])
}

// inflict begins an op's fault. The function that it returns ends it.
func (c *caller) inflict(s *story) (end func()) {
	f, over := s.fault, make(chan struct{})
	disarm := c.trap(s)
	if f.kind == prompting {
		c.WriteFile(c.t, filepath.Join(c.Home, "prompt"), "")
		c.count("fault: " + f.kind)
	}
	go func() {
		defer close(s.struck)
		moment := time.After(time.Duration(f.when * float64(c.ordinary.Load())))
		if f.inTurn {
			moment = nil
		}
		select {
		case <-moment:
		case <-s.arrived:
			if !f.inTurn {
				select {
				case <-moment:
				case <-over:
					return
				}
			}
		case <-over:
			return
		}
		if c.strike(s) {
			c.note("struck: %s", f.kind)
			c.count("fault: " + f.kind)
		}
	}()
	return func() {
		close(over)
		<-s.struck
		if site := disarm(); site != "" {
			c.note("sprung: %s %s", f.mode, site)
			c.count("fault: broken write, " + f.mode)
			c.count("write: " + siteOf(site) + " | " + f.mode)
		}
	}
}

func (c *caller) trap(s *story) (disarm func() string) {
	var words []string
	switch s.fault.kind {
	case trapCaller:
		words = []string{"--json", c.signature()}
	case trapCancel:
		words = []string{"cancel", c.signature()}
	case trapHost:
		words = []string{"host", tag(c.lane.name) + "."}
	case trapDrive:
		if words = []string{"drive", "--plan"}; c.lane.kind != "plan" {
			words[1] = c.tab.Load().Getenv("ORCA_PANE_KEY")
		}
	}
	if words == nil || c.byHand {
		return func() string { return "" }
	}
	if s.fault.kind == trapHost || s.fault.kind == trapCancel {
		c.lane.harmed.Store(true)
	}
	return c.arm(fmt.Sprint(s.id), s.fault.mode, s.fault.skip, words...)
}

// strike does what no trap does, and reports whether it hit anything.
func (c *caller) strike(s *story) bool {
	harm := func(roles ...string) []member {
		c.lane.harmed.Store(true)
		return c.table.of(c.lane.name, roles...)
	}
	switch f := s.fault; f.kind {
	case killCaller:
		return c.killCall()
	case killParent:
		c.lane.orphaned.Store(true)
		c.replaceParent()
	case killHost:
		return kill(harm("host"))
	case killRunner:
		return kill(harm("agent"))
	case killBoth:
		return kill(harm("host", "agent"))
	case closeTab:
		found := harm("host", "agent")
		if len(found) == 0 {
			return false
		}
		closing := orcatest.Command{Args: []string{"orca", "terminal", "close", "--terminal", process.Getenv(found[0].env, "ORCA_TERMINAL_HANDLE")}}
		closed := c.tab.Load().Run(c.t, closing)
		// Orca answers tab_not_found after it has closed the terminal.
		return closed.Exit == 0 || strings.Contains(closed.Stdout+closed.Stderr, "tab_not_found")
	case killDrive:
		pane := c.tab.Load().Getenv("ORCA_PANE_KEY")
		return kill(slices.DeleteFunc(c.table.scan(), func(m member) bool { return m.role != "drive" || process.Getenv(m.env, "ORCA_PANE_KEY") != pane }))
	case trapCancel:
		if !c.byHand {
			c.call("cancel", c.lane.name)
		}
		return false // it counts if its trap springs
	case killOrca, newHandles:
		c.restartOrca(f.kind == newHandles)
	case badReply:
		bad := orcatest.Fault{Times: 2, DropReply: f.mode == "dropped", DoubleReply: f.mode == "doubled", DropRequest: f.mode == "unread"}
		if f.mode == "delayed" {
			bad.DelayReply = time.Second
		}
		if f.inTurn { // the next mutation, where the others would mostly meet reads
			methods := []string{"terminal.create", "orchestration.taskCreate", "orchestration.dispatch", "orchestration.send", "orchestration.check"}
			bad.Method, bad.Times = methods[f.skip%len(methods)], 1
		}
		c.Fault(c.t, bad)
	case jumpClock:
		c.WriteFile(c.t, filepath.Join(c.traps, "clock"), time.Duration((f.when-0.5)*float64(48*time.Hour)).String())
	case fillDisk:
		return c.fillDisk()
	default:
		return false
	}
	return true
}

func (w *world) restartOrca(withNewHandles bool) {
	w.orcaUp.Lock()
	defer w.orcaUp.Unlock()
	if w.Crash(); withNewHandles {
		w.RestartWithNewHandles(w.t)
	} else {
		w.Restart()
	}
}

func (w *world) awaitOrca() {
	w.orcaUp.Lock()
	defer w.orcaUp.Unlock()
}

// fillDisk leaves no room for the journal for a moment.
func (w *world) fillDisk() bool {
	ballast, err := os.CreateTemp(*smallDisk, "ballast")
	if err != nil {
		return false
	}
	w.diskFilled.Store(true)
	for until := time.Now().Add(300 * time.Millisecond); time.Now().Before(until) || err == nil; {
		if _, err = ballast.Write(make([]byte, 1<<20)); err != nil {
			time.Sleep(5 * time.Millisecond)
		}
	}
	if cleanup := errors.Join(ballast.Close(), os.Remove(ballast.Name())); cleanup != nil {
		w.t.Error(cleanup)
	}
	return errors.Is(err, syscall.ENOSPC)
}
