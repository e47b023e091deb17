//go:build unix

package generic_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/config"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/generic"
	"orca-delegate/specialists/runners/modeltest"
)

const patience = time.Minute

// trial is a described program under test. Its status stands in for Orca's.
type trial struct {
	runners.Session
	t      *testing.T
	launch runners.Launch
	events chan runners.Event
	status atomic.Value
	looks  chan struct{}
}

func prepare(t *testing.T, headless bool) *trial {
	x := &trial{t: t, events: make(chan runners.Event, 1000), looks: make(chan struct{})}
	x.launch = runners.Launch{Dir: t.TempDir(), StateDir: t.TempDir(), Headless: headless, Env: []string{modeltest.Path(nil)}}
	if !headless {
		terminal, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		x.must(err)
		t.Cleanup(func() { _ = terminal.Close() })
		x.status.Store("idle")
		x.launch.Terminal, x.launch.AgentStatus = terminal, func(context.Context) (string, error) {
			select {
			case x.looks <- struct{}{}:
			default:
			}
			return x.status.Load().(string), nil
		}
	}
	return x
}

func (x *trial) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatal(err)
	}
}

func (x *trial) open(spec generic.Spec) {
	x.t.Helper()
	session, err := generic.New("other", spec).Open(x.launch, func(event runners.Event) { x.events <- event })
	x.must(err)
	x.Session = session
	x.t.Cleanup(func() { x.must(session.Close()) })
	next[runners.Ready](x)
}

func (x *trial) ask(id, brief string) runners.Turn {
	x.t.Helper()
	x.must(x.Deliver(runners.Prompt{ID: id, Brief: brief}))
	return next[runners.Ended](x).Turn
}

// staysQuiet lets the adapter look at the status twice, and fails if it makes anything of it.
func (x *trial) staysQuiet() {
	x.t.Helper()
	for range 3 {
		select {
		case <-x.looks:
		case event := <-x.events:
			x.t.Fatalf("unexpected %#v", event)
		case <-time.After(patience):
			x.t.Fatal("the status was not looked at")
		}
	}
}

func next[E runners.Event](x *trial) E {
	x.t.Helper()
	for deadline := time.After(patience); ; {
		select {
		case event := <-x.events:
			if wanted, ok := event.(E); ok {
				return wanted
			}
		case <-deadline:
			x.t.Fatalf("no %T", *new(E))
		}
	}
}

func TestRealPiAsADescribedProgram(t *testing.T) {
	folders := modeltest.Require(t, "pi")
	report := strings.Repeat("A finding.\n", 20_000) + "The end."
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if strings.HasSuffix(r.LastUser, "fail") {
			return modeltest.Reply{Status: 400, Text: "the provider says no"}
		}
		return modeltest.Reply{Text: report}
	})
	x := prepare(t, true)
	x.launch.Env = append(model.Configure(t, t.TempDir()), modeltest.Path(folders))
	x.launch.Model, x.launch.Effort, x.launch.Instructions = modeltest.Quick, "low", "You are the scout."
	x.open(generic.Spec(config.Runner{
		Headless: "pi -p --session-id {session}", HeadlessResume: "pi -p --session {session} -- {brief}",
		ModelArgs: "--model {model}", EffortArgs: "--thinking {effort}", ReadOnlyArgs: "--tools read",
	}))
	brief := "/@ $HOME {model} " + strings.Repeat("'é' \"x\"\t", 10_000) + "end"
	if turn := x.ask("first", brief); turn.Ending != runners.Completed || strings.TrimSpace(turn.Text) != report {
		t.Fatalf("%s (%s), with %d bytes", turn.Ending, turn.Error, len(turn.Text))
	}
	if turn := x.ask("second", "--help {model} fail"); turn.Ending != runners.Failed || !strings.Contains(turn.Error, "the provider says no") {
		t.Errorf("turn = %+v", turn)
	}
	last := model.Requests()[1]
	if !strings.HasSuffix(last.Users[0], "You are the scout.\n\n"+brief) || last.LastUser != "Message second\n\n--help {model} fail" {
		t.Errorf("the model got %.80q", last.Users)
	}
	if last.Model != modeltest.Quick || last.Effort != "low" || !slices.Equal(last.Tools, []string{"read"}) {
		t.Errorf("asked %s at %q with %v", last.Model, last.Effort, last.Tools)
	}
}

func TestATabIsSeenThroughItsStatusAndReport(t *testing.T) {
	x := prepare(t, false)
	x.open(generic.Spec{
		Start:  `sh -c 'exec sleep 600' {session} {brief}`,
		Resume: `sh -c 'printf "%s" "$0" > "$1"; exec sleep 600' {session} {report_file} {brief}`,
	})
	x.must(x.Deliver(runners.Prompt{ID: "first", Brief: "go"}))
	next[runners.Spawned](x)
	x.staysQuiet() // handed over, and idle: that is no start

	x.status.Store("permission")
	next[runners.Blocked](x)
	x.status.Store("working")
	started := next[runners.Started](x)
	if started.Delivery != runners.Unverified {
		t.Errorf("%+v", started)
	}
	sent, err := os.ReadFile(filepath.Join(x.launch.StateDir, "prompts/first.md"))
	x.must(err)
	_, named, _ := strings.Cut(string(sent), "to this file: ")
	x.must(os.WriteFile(strings.TrimSuffix(named, "\n\ngo"), []byte("\ufeffthe report"), 0o600))
	x.status.Store("idle")
	if turn := next[runners.Ended](x).Turn; turn.Ending != runners.Completed || turn.Text != "the report" {
		t.Errorf("turn = %+v", turn)
	}
	if turn, found := generic.New("other", generic.Spec{}).Salvage(started.Conversation, 0, runners.Prompt{ID: "first"}); !found || turn.Text != "the report" {
		t.Errorf("salvaged %+v", turn)
	}

	x.status.Store("permission")
	x.must(x.Deliver(runners.Prompt{ID: "second", Brief: "again"}))
	next[runners.Blocked](x)
	x.staysQuiet() // the dialog's process is left alone
	x.status.Store("idle")
	if turn := next[runners.Ended](x).Turn; turn.Text != started.Conversation.ID {
		t.Errorf("a turn too short for the status ended as %+v", turn)
	}
}

func TestATaskCanBeCancelledButNotAlwaysContinued(t *testing.T) {
	x := prepare(t, true)
	x.open(generic.Spec{Headless: `sh -c 'echo so far; exec sleep 600'`})
	x.must(x.Deliver(runners.Prompt{ID: "first", Brief: "go"}))
	next[runners.Started](x)
	x.must(x.Interrupt())
	if turn := next[runners.Ended](x).Turn; turn.Ending != runners.Cancelled || turn.Text != "so far\n" {
		t.Errorf("turn = %+v", turn)
	}
	if turn := x.ask("second", "again"); turn.Ending != runners.Failed || !strings.Contains(turn.Error, "cannot continue") {
		t.Errorf("turn = %+v", turn)
	}
}

func TestPresetsBuildTheirCommandLines(t *testing.T) {
	for name, want := range map[string]string{
		"grok":        "|--model|m 1|--reasoning-effort|high|--sandbox|read-only|",
		"antigravity": "--model|m 1|--effort|high|-p|Message only is in a file",
	} {
		x, bin := prepare(t, true), t.TempDir()
		spec := generic.Presets()[name]
		x.must(os.WriteFile(filepath.Join(bin, generic.New(name, spec).Traits().Executable), []byte("#!/bin/sh\nprintf '%s|' \"$@\""), 0o700))
		x.launch.Env, x.launch.Model, x.launch.Effort = []string{modeltest.Path([]string{bin})}, "m 1", "high"
		x.open(spec)
		if turn := x.ask("only", strings.Repeat("long ", 5000)); !strings.Contains(turn.Text, want) {
			t.Errorf("%s got %q", name, turn.Text)
		}
	}
}

func TestCheckRefusesWhatADescriptionLacks(t *testing.T) {
	plain := generic.Spec{Start: "sh {brief}"}
	for want, test := range map[string]struct {
		spec   generic.Spec
		launch runners.Launch
	}{
		"no headless":            {plain, runners.Launch{Headless: true}},
		"no place for the model": {plain, runners.Launch{Model: "m"}},
		"cannot continue":        {plain, runners.Launch{Resume: runners.Conversation{ID: "c"}}},
		"cannot honour":          {plain, runners.Launch{DenyTools: []string{"bash"}}},
		"not installed":          {plain, runners.Launch{}},
		"needs --effort":         {spec: generic.Spec{Start: "sh {effort} {brief}"}},
		"nothing is typed":       {spec: generic.Spec{Start: "sh"}},
		"needs a shell":          {spec: generic.Spec{Start: "sh {brief} | tee log"}},
		"not given at the start": {spec: generic.Spec{Start: "sh {brief}", Resume: "sh {session} {brief}"}},
	} {
		err := generic.New("other", test.spec).Check(test.launch)
		if err == nil || !strings.Contains(err.Error(), want) || problem.From(err).Next == nil {
			t.Errorf("got %v, want %q and a next step", err, want)
		}
	}
}
