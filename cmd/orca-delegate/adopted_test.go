//go:build unix

package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

// agentTab opens a tab as a person would, and waits until Orca takes its program for an idle agent.
func agentTab(t *testing.T, w *delegatetest.World, command string) *orcatest.Tab {
	t.Helper()
	created := w.Call(t, "terminal.create", orcatest.Object{"worktree": "id:" + w.WorktreeID, "command": command})
	tab := w.Tab(created.Object("terminal").Text("handle"))
	orcatest.Eventually(t, "an idle agent", func() bool {
		return w.Call(t, "terminal.agentStatus", orcatest.Object{"terminal": tab.Handle}).Object("agentStatus").Text("status") == "idle"
	})
	return tab
}

// keyAgent is an adopted testdata/keyagent, named guest.
type keyAgent struct {
	*delegatetest.World
	tab *orcatest.Tab
	dir string
}

func adoptKeyAgent(t *testing.T, version orcatest.Version) keyAgent {
	t.Helper()
	w := delegatetest.New(t, delegatetest.Options{Options: orcatest.Options{Version: version, Env: []string{"TMPDIR=" + plainTempDir(t)}}})
	a := keyAgent{World: w, dir: t.TempDir()}
	a.tab = agentTab(t, w, orcatest.Build(t, "orca-delegate/cmd/orca-delegate/testdata/keyagent")+" "+a.dir)
	w.OK(t, "adopt", "--terminal", a.tab.Handle, "guest")
	return a
}

// plainTempDir is short enough for a socket, and takes the briefs of an adopted agent away with the test.
func plainTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "od-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (a keyAgent) fault(t *testing.T, name string) (lift func()) {
	path := a.WriteFile(t, filepath.Join(a.dir, name), "")
	return func() { _ = os.Remove(path) }
}

func (a keyAgent) want(t *testing.T, file string, lines int) {
	t.Helper()
	content, _ := os.ReadFile(filepath.Join(a.dir, file))
	if strings.Count(string(content), "\n") != lines || file == "turns" && strings.Count(string(content), "Your next brief") != lines {
		t.Fatalf("want %d %s, got %q", lines, file, content)
	}
}

func TestAdoptedRealPi(t *testing.T) {
	hold := make(chan struct{})
	w := delegatetest.New(t, delegatetest.Options{
		Options: orcatest.Options{Env: []string{"TMPDIR=" + plainTempDir(t)}}, Runners: []string{"pi"},
		Script: func(r modeltest.Request) modeltest.Reply {
			if len(r.ToolResults) > 0 {
				return modeltest.Reply{Text: "Reported."}
			}
			brief := regexp.MustCompile(`\S+brief\.md`).FindString(r.LastUser)
			reply := r.Shell("cp " + brief + ` "$(grep -o '/\S*report.md' ` + brief + `)"`)
			reply.Hold = hold
			return reply
		},
	})
	modeltest.Trust(t, w.Home, w.Workspace)
	tab, agent := agentTab(t, w, "pi --no-session"), w.AsAgent("parent")

	agent.Fails(t, 2, "adopt_own_pane", "adopt", "--terminal", w.Terminal.Handle)
	asked := agent.Fails(t, 3, "adopt_terminal", "adopt", "--terminal", tab.Handle, "guest").Has(t, "decider", "user")
	w.OK(t, asked.Next()...)
	for range 2 {
		agent.OK(t, "adopt", "--terminal", tab.Handle, "guest").Has(t, "specialists.0.state", "idle", "specialists.0.terminal", tab.Handle)
	}
	agent.Fails(t, 2, "adopted_limit", "send", "guest", "Review", "--supervise")
	agent.Fails(t, 2, "adopted_limit", "send", "guest", "Review", "--model", quick)

	tab.Type(t, "half a thought")
	tab.WaitForText(t, "half a thought")
	const brief = "Review this:\n\t$(touch pwned) `x`"
	agent.Fails(t, 3, "waiting_for_person", "send", "guest", brief).Has(t, "message", "~draft", "stage", "recorded")
	if screen := tab.Screen(t); !strings.Contains(screen, "half a thought") || strings.Contains(screen, "Your next") {
		t.Fatalf("the draft was touched:\n%s", screen)
	}
	wantPrompts(t, w)
	tab.Type(t, strings.Repeat("\x7f", len("half a thought")))
	agent.AwaitState(t, "guest", "working")
	agent.OK(t, "send", "guest", brief).Has(t, "replayed", "true", "stage", "turn_started", "delivery", "pointer", "channel", "~typed", "unverified", "~model")

	killAll(t, agent.OK(t, "show", "guest").Int("host_pid"))
	close(hold)
	agent.OK(t, "wait", "guest").Has(t, "reports.0.ending", "completed", "reports.0.text", "~"+brief)
	if prompts := w.Prompts(); len(prompts) != 1 {
		t.Fatalf("prompts: %q", prompts)
	}

	tab.Type(t, "\x04")
	orcatest.Eventually(t, "Pi's exit", func() bool {
		return w.Call(t, "terminal.inspectProcess", orcatest.Object{"terminal": tab.Handle}).Object("process").Text("foregroundProcess") == "bash"
	})
	agent.Fails(t, 1, "runner_failed", "send", "guest", "More").Has(t, "message", "~no longer in front")
	w.Fails(t, 1, "no_agent", "adopt", "--terminal", tab.Handle)
	if screen := tab.Screen(t); strings.Count(screen, "Your next") > 1 {
		t.Fatalf("the shell got keys:\n%s", screen)
	}
}

func TestAdoptedTabStaysTheUsers(t *testing.T) {
	a := adoptKeyAgent(t, "")
	a.OK(t, "send", "guest", "Review", "--wait").Has(t, "report.text", "done")
	a.OK(t, "attach", "guest").Has(t, "terminal", a.tab.Handle)
	a.Fails(t, 2, "already_specialist", "adopt", "--terminal", a.tab.Handle, "other")
	a.OK(t, "close", "guest").Has(t, "tab_closed", "false")
	wantTabs(t, a.World, 2)
	a.want(t, "turns", 1)

	ours := a.OK(t, "start", "scout", "Map it").String("terminal")
	a.Fails(t, 2, "already_specialist", "adopt", "--terminal", ours)
	a.Fails(t, 1, "no_agent", "adopt", "--terminal", a.NewTab(t).Handle)
	a.With("ORCA_DELEGATE_TRANSPORT=cli").Fails(t, 1, "adopted_limit", "adopt", "--terminal", a.tab.Handle)
}

func TestAdoptedAgentIgnoresEnter(t *testing.T) {
	a := adoptKeyAgent(t, "")
	hear := a.fault(t, "deaf")
	lost := a.Fails(t, 4, "send_unconfirmed", "send", "guest", "Review").Has(t, "status", "written, start not seen", "stage", "input_accepted")
	killAll(t, a.OK(t, "show", "guest").Int("host_pid"))
	a.Fails(t, 4, "send_unconfirmed", "send", "guest", "Review").Has(t, "replayed", "true")
	a.want(t, "turns", 0)
	hear()
	a.OK(t, lost.Next()...).Has(t, "stage", "turn_started")
	a.OK(t, "wait", "guest").Has(t, "reports.0.text", "done")
	a.want(t, "turns", 1)
}

func TestAdoptedAgentShowsDialog(t *testing.T) {
	a := adoptKeyAgent(t, orcatest.Old)
	answer := a.fault(t, "dialog")
	a.tab.WaitForText(t, "Run this command?")
	a.Fails(t, 3, "waiting_for_person", "send", "guest", "Review").Has(t, "stage", "recorded")
	answer()
	a.AwaitState(t, "guest", "idle")
	a.want(t, "turns", 1)

	a.fault(t, "ambush")
	a.Fails(t, 4, "send_unconfirmed", "send", "guest", "Review again").Has(t, "message", "~not confirmed")
	a.want(t, "approvals", 0)
	a.AsAgent("other").Fails(t, 3, "abandon_unseen", "recover", "guest", "--abandon")
	a.OK(t, "recover", "guest", "--abandon")
	a.AwaitState(t, "guest", "exited")
	a.want(t, "turns", 1)
}

func TestAdoptedSendLosesItsAnswer(t *testing.T) {
	t.Run("without receipts it is never repeated", func(t *testing.T) {
		a := adoptKeyAgent(t, orcatest.Old)
		a.Fault(t, orcatest.Fault{Method: "terminal.send", DropReply: true, Times: 1})
		lost := a.Fails(t, 4, "send_unconfirmed", "send", "guest", "Review")
		a.OK(t, lost.Next()...)
		a.want(t, "turns", 1)
	})
	for name, fault := range map[string]orcatest.Fault{"reply": {DropReply: true}, "request": {DropRequest: true}} {
		t.Run("with receipts a lost "+name+" is looked up", func(t *testing.T) {
			a := adoptKeyAgent(t, orcatest.New)
			fault.Method, fault.Times = "terminal.send", 4
			a.Fault(t, fault)
			if fault.DropReply { // or its report would prove the start first
				defer a.fault(t, "deaf")()
				a.Fails(t, 4, "send_unconfirmed", "send", "guest", "Review").Has(t, "message", "~one line was typed")
			} else {
				a.OK(t, "send", "guest", "Review", "--wait")
			}
			log := a.Log(t)
			sends := log.Requests("terminal.send")
			if len(log.Requests("orchestration.requestShow")) == 0 || sends[0].RequestID != sends[len(sends)-1].RequestID || strings.Count(log.Typed(a.tab.Handle), "Your next") != 1 {
				t.Fatalf("typed %q in %d requests", log.Typed(a.tab.Handle), len(sends))
			}
		})
	}
}

func TestAdoptedTabGoesMissing(t *testing.T) {
	a := adoptKeyAgent(t, "")
	show := a.Fault(t, orcatest.Fault{HideTerminal: a.tab.Handle})
	sending := a.Begin(t, "send", "guest", "Review", "--wait")
	a.AwaitState(t, "guest", "unknown")
	a.Fails(t, 4, "out_of_sight", "wait", "guest", "--timeout", "1ms")
	show()
	delegatetest.Parse(t, sending.Wait(t)).Has(t, "ok", "true", "report.text", "done")
	a.want(t, "turns", 1)
}
