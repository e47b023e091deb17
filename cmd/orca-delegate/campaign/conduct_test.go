//go:build linux

package campaign_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	mostSteps = 25
	// mostTime is how long an op may go on. Pending is no step, since a busy machine can make any call late.
	mostTime = 90 * time.Second
	patience = "5s"
)

// conduct is how a caller sees an op through, as the manual says: it repeats a call that was killed,
// runs recover after exit 4, and otherwise follows `next`.
type conduct struct {
	*caller
	*story
	verb    string
	resume  bool
	issued  int    // how often the brief was given
	result  string // where a receipt said that the report will be
	handed  bool
	unknown int
}

func (c *caller) perform(s *story) {
	d := &conduct{caller: c, story: s, verb: "send"}
	if s.id == c.lane.ops[0].id {
		d.verb = "start"
	}
	var twin sync.WaitGroup
	defer twin.Wait()
	if s.fault.kind == doubledCall {
		args := d.request()
		twin.Go(func() { c.call(args...) })
		c.count("fault: " + doubledCall)
	}
	c.follow(s, d.request(), func(args []string, out output) []string {
		d.observe(args, out)
		if d.over(out) {
			return nil
		}
		return d.next(args, out)
	})
}

// follow makes calls until decide names no further one.
func (c *caller) follow(s *story, args []string, decide func([]string, output) []string) {
	defer c.later.Store(false)
	for steps, began := 0, time.Now(); args != nil; {
		if steps > mostSteps || time.Since(began) > mostTime {
			c.lane.stuck.Store(true)
			c.violate(stuck, c.lane, "following next does not end op %d", s.id)
			return
		}
		out := c.call(args...)
		switch {
		case out.exit == 6:
			c.later.Store(true)
		case strings.HasPrefix(out.Code, "orca_") || strings.HasSuffix(out.Code, "_unusable") || slices.Contains([]string{"surface_ambiguous", "surface_mismatch", "report_not_saved"}, out.Code):
			time.Sleep(300 * time.Millisecond) // Orca is on its way back, or the disk is being cleared
		default:
			steps++
		}
		args = decide(args, out)
	}
}

func (d *conduct) request() []string {
	d.issued++
	args := []string{d.verb, d.story.lane.name, d.brief(), "--timeout", patience}
	for flag, wanted := range map[string]bool{
		"--wait": d.endpoint == "wait", "--resume": d.resume && d.verb == "send", fmt.Sprint("--key=k", d.id): d.keyed,
		"--target=task": d.story.lane.kind == "task" && d.verb == "start", "--supervise": d.story.lane.kind == "supervised",
	} {
		if wanted {
			args = append(args, flag)
		}
	}
	slices.Sort(args[5:])
	return args
}

// again is the call that goes on with the op.
func (d *conduct) again() []string {
	switch {
	case !d.handed:
		return d.request()
	case d.endpoint == "all":
		return []string{"wait", "--timeout", patience}
	}
	return []string{"wait", d.story.lane.name, "--timeout", patience}
}

func gives(args []string) bool { return args[0] == "start" || args[0] == "send" }

func (d *conduct) observe(args []string, out output) {
	if gives(args) && out.Result != "" {
		d.result, d.handed = out.Result, out.exit == 0 && d.endpoint != "wait"
		d.with(func() { d.started = d.started || out.Stage == "turn_started" })
	}
	if args[0] == "report" {
		d.result = out.Path
	}
}

// over records the op's end. After a certain failure the brief is given again, unless this was its only call:
// then the observer holds the program to its word that nothing ran.
func (d *conduct) over(out output) (over bool) {
	i := slices.IndexFunc(out.Reports, func(r report) bool { return r.Path == d.result })
	neverGot := strings.Contains(out.Message, "never got the brief")
	d.with(func() {
		switch {
		case out.exit == 1 && d.issued == 1 && !d.handed && (i < 0 && d.result == "" || neverGot) && out.Code != "specialist_exited" && d.unknown == 0:
			d.refused, over = true, true
		case i >= 0 && (d.handed || !neverGot) && (!out.killed || d.handed):
			d.ending, d.text, over = out.Reports[i].Ending, out.Reports[i].Text, true
		}
	})
	return over
}

func (d *conduct) next(args []string, out output) []string {
	name := d.story.lane.name
	if out.killed {
		if gives(args) {
			return d.request()
		}
		return args
	}
	switch out.Code {
	case "question":
		_, question, _ := strings.Cut(out.Message, " asks: ")
		return []string{"answer", name, replyTo(question)}
	case "specialist_unknown", "name_taken", "specialist_exited", "specialist_closed":
		d.verb, d.resume = "send", out.Code == "specialist_exited"
		if out.Code == "specialist_unknown" || out.Next[1] == "start" {
			d.verb = "start"
		}
		return d.request()
	case "tab_stuck":
		return d.abandon(cmp.Or(out.Key, name))
	case "launch_unknown":
		if d.unknown++; d.unknown%3 == 0 {
			return d.abandon(out.Next[2])
		}
	case "contact_lost":
		if args[0] == "recover" { // the user does as the message says
			kill(d.table.of(name, "agent"))
			return d.again()
		}
	case "runner_alive":
		return d.again()
	case "":
		if args[0] == "wait" { // it has nothing more to give, and did not give this one
			if !d.story.lane.orphaned.Load() && d.fault.kind != doubledCall {
				return nil
			}
			d.handed, d.endpoint = false, "wait"
		}
		return d.again()
	}
	if out.exit == 4 || out.Code == "already_done" || out.Code == "unreported" {
		d.unknown = max(d.unknown, 1)
		return out.Next[1:]
	}
	return d.again()
}

func (d *conduct) abandon(key string) []string {
	d.story.lane.harmed.Store(true)
	d.handed = false
	return []string{"recover", key, "--abandon"}
}

// performPlan runs a lane's ops as the steps of a plan, each of which needs the one before.
func (c *caller) performPlan(stories []*story) {
	var steps []map[string]any
	for i, s := range stories {
		steps = append(steps, map[string]any{"id": fmt.Sprint("step", s.id), "kind": "search", "brief": s.brief(), "done_when": "It has answered."})
		if i > 0 {
			steps[i]["needs"] = []any{steps[i-1]["id"]}
		}
	}
	plan, _ := json.Marshal(map[string]any{"name": c.lane.name, "steps": steps}) // plain maps
	run := []string{"plan", "run", "--plan", string(plan), "--timeout", patience}
	c.follow(stories[0], run, func(_ []string, out output) []string {
		switch {
		case out.killed || out.Run == "":
			return run
		case out.Code == "tab_stuck":
			c.lane.harmed.Store(true)
			fallthrough
		case out.exit == 3:
			return c.stopPlan(out)
		case out.exit != 0 && out.Code != "plan_stopped":
			return run
		}
		c.with(func() {
			for i, step := range out.Steps {
				if step.State == "accepted" {
					text, _ := os.ReadFile(step.Report)
					stories[i].ending, stories[i].text = "completed", string(text)
				} else if out.exit != 0 {
					stories[i].ending = "plan stopped"
				}
			}
		})
		return nil
	})
}

// stopPlan is the user's answer to any question of a plan: a retry would be a second prompt, and rightly so.
func (c *caller) stopPlan(asked output) []string {
	c.lane.harmed.Store(true)
	c.callWith(nil, "plan", "answer", asked.Run, "stop")
	return []string{"plan", "status", asked.Run, "--wait", "--timeout", patience}
}
