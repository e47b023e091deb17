package pi_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/plugin"
	"orca-delegate/specialists/runners/modeltest"
)

const (
	down, enter, escape = "\x1b[B", "\r", "\x1b"
	outsideOrca         = "env -u ORCA_PANE_KEY -u ORCA_TERMINAL_HANDLE -u ORCA_TAB_ID -u ORCA_WORKTREE_ID -u TERM_PROGRAM "
)

func TestHandoffIsOneCallAndTheShellHasTheSameOwner(t *testing.T) {
	p := newParent(t).start("pi --thinking high")
	receipt := p.do(delegate("scout", "hold scout", "handoff"))
	p.want(receipt, "handed off", "not done", modeltest.Deep+" high", "read-only")
	if t.Logf("a receipt has %d tokens", len(receipt)/4); len(receipt)/4 > 150 {
		t.Errorf("the receipt is over 150 tokens:\n%s", receipt)
	}
	if got := p.request("hold scout"); got.Effort != "high" || !slices.Contains(got.Tools, "finish") || slices.Contains(got.Tools, "delegate") {
		t.Errorf("the specialist runs at %q with the tools %v", got.Effort, got.Tools)
	}
	p.see("● scout  working")
	orcatest.Eventually(t, "the turn so far is published", func() bool { return p.Run(t, "peek", "scout").String("text") != "" })
	p.want(p.do(act("peek", object{"name": "scout"})), "finished scout", "Data from specialists")
	p.want(p.do(delegate("scout", "Only the tests", "handoff", "steer", true)), "scout #1")
	p.want(p.do(modeltest.Tool("bash", object{"command": "orca-delegate list --json"})), `"yours":true`)
	p.want(p.do(act("cancel", object{"name": "scout"})), "cancelled")

	p.steps.Store("Say a lot", modeltest.Reply{Text: "first\x1b[2J line\n" + strings.Repeat("a finding\n", 5000)})
	p.want(p.do(delegate("scout", "Say a lot", "wait")), "first␛[2J line", "more bytes are not shown; the whole report is in")
	p.see("more lines, ctrl+o to expand")
	p.awaitUndelivered("scout", 0)
	p.say("/specialists")
	p.see("NAME   STATE")
	p.say("/attach")
	p.choose("Show the tab of", 0)
	orcatest.Eventually(t, "the attach is reported", func() bool {
		screen := p.Terminal.Screen(t)
		return strings.Contains(screen, "now showing scout") || strings.Contains(screen, "scout is in term_")
	})
	p.Terminal.Type(t, "\x0f")
	p.see("more bytes are not shown")
	p.wantWakes(0)
}

func TestTokensAddedToEachRequest(t *testing.T) {
	p := newParent(t)
	size := func(prefix string) int {
		p.Terminal.Run(t, orcatest.Command{Args: strings.Fields(prefix + "pi -p hi")})
		requests := p.Model.Requests()
		return len(requests[len(requests)-1].Body) / 4
	}
	inside, outside := size(""), size(outsideOrca)
	p.OK(t, "install", "pi", "--remove").Has(t, "changed", "true")
	bare := size("")
	t.Logf("the package adds %d tokens inside Orca, and %d outside", inside-bare, outside-bare)
	if inside-bare > 850 || outside-bare > 100 || outside <= bare {
		t.Error("want at most 850 and 100")
	}
	if requests := p.Model.Requests(); !slices.Contains(requests[0].Tools, "delegate") || !slices.Equal(requests[1].Tools, requests[2].Tools) {
		t.Errorf("the tools were %v inside Orca, and %v outside", requests[0].Tools, requests[1].Tools)
	}
}

func TestOutsideOrcaATaskStillWakesItsOwner(t *testing.T) {
	p := newParent(t).start(outsideOrca + "pi")
	p.want(p.do(modeltest.Tool("bash", object{"command": "orca-delegate start far 'hold far' --target task --notify"})), "handed off")
	p.release("far")
	p.woken("finished far")
}

func TestDecisionsAreTheUsers(t *testing.T) {
	p := newParent(t).start("pi")
	p.do(delegate("scout", "Look", "wait"))
	wider := delegate("scout", "Now fix it", "wait", "write", []string{"src/**"})

	declined := p.begin(wider)
	p.choose("Change the charter of scout", 0)
	p.want(declined(), "did not agree")
	p.want(p.do(act("approve", object{"subject": "scout"})), "only the user can approve")
	p.OK(t, "show", "scout").Has(t, "access", "read-only", "assignment", "1")

	approved := p.begin(wider)
	p.choose("→ No", 1)
	p.want(approved(), "scout #2: completed", "Now fix it")

	clamped := p.begin(delegate("plain", "Think hard", "wait", "model", modeltest.Plain, "effort", "high"))
	p.choose("Its brief is held", 1)
	p.want(clamped(), "echo: Think hard")

	closed := p.begin(act("close", object{"name": "scout"}))
	p.choose("Close the tab of scout?", 1)
	p.want(closed(), "its tab is closed")
}

func TestDoubtfulSurfaceIsAsked(t *testing.T) {
	p := newParent(t).start("ORCA_PANE_KEY= pi")
	for i, want := range []string{"did not agree", "echo: Look", "chose your own mechanism", "echo: Look"} {
		result := p.begin(delegate("scout"+strings.Repeat("s", i), "Look", "wait"))
		p.choose("Where should the specialist run?", i)
		p.want(result(), want)
	}
	p.OK(t, "list").Has(t, "specialists.#", "2")
	p.OK(t, "show", "scouts").Has(t, "surface", "task")
	p.OK(t, "show", "scoutsss").Has(t, "surface", "orca")
}

func TestSingleRunHasNoDialogAndNoWakeUp(t *testing.T) {
	p := newParent(t)
	p.steps.Store("notify", delegate("scout", "Look", "notify"))
	p.steps.Store("doubt", delegate("scout", "Look", "wait"))
	for _, run := range [][3]string{{"notify", "X=1", "cannot be woken"}, {"doubt", "ORCA_PANE_KEY", "no dialog could be shown"}} {
		p.Terminal.Run(t, orcatest.Command{Args: []string{"pi", "-p", run[0]}, Env: []string{run[1]}})
		requests := p.Model.Requests()
		p.want(strings.Join(requests[len(requests)-1].ToolResults, ""), run[2])
	}
	p.OK(t, "list").Has(t, "specialists.#", "0")
}

func TestNestedPiOwnsItsOwnSpecialist(t *testing.T) {
	p := newParent(t).start("pi")
	p.steps.Store("Lead the work", delegate("helper", "hold helper", "notify"))
	p.want(p.do(delegate("lead", "Lead the work", "wait", "delegates", true)), "did Lead the work")
	if tools := p.request("Lead the work").Tools; !slices.Contains(tools, "finish") || !slices.Contains(tools, "delegate") {
		t.Errorf("the nested Pi has the tools %v", tools)
	}
	p.release("helper")
	if first := p.woken("finished helper").Users[0]; first != "Lead the work" {
		t.Errorf("the wake-up went to the conversation that began with %q", first)
	}
	p.awaitUndelivered("helper", 0)
	p.wantWakes(1)
}

func TestSpecialistThatMayNotDelegateHasOnlyTheCommands(t *testing.T) {
	p := newParent(t)
	tab := p.Tab(p.OK(t, "start", "scout", "Look", "--wait").String("terminal"))
	if system := p.request("Look").System; strings.Contains(system, "SKILL.md") {
		t.Errorf("it was given the skill:\n%s", system)
	}
	tab.Type(t, "/specialists")
	tab.WaitForText(t, "/specialists")
	orcatest.Eventually(t, "the command is answered", func() bool {
		tab.Type(t, enter)
		return strings.Contains(tab.Screen(t), "NAME   STATE")
	})
}

func TestInstallLeavesSettingsAloneAndUpgradesItself(t *testing.T) {
	p := newParent(t)
	folder := filepath.Join(p.Home, ".pi/agent/extensions/orca-delegate")
	settings, _ := os.ReadFile(filepath.Join(p.Home, ".pi/agent/settings.json"))
	p.OK(t, "install", "pi").Has(t, "changed", "false")
	p.OK(t, "install", "pi", "--remove").Has(t, "files.#", "2")
	if _, err := os.Stat(folder); !os.IsNotExist(err) {
		t.Errorf("the folder is still there: %v", err)
	}
	p.OK(t, "install", "pi", "--remove").Has(t, "changed", "false")
	p.OK(t, "install", "pi")
	if now, _ := os.ReadFile(filepath.Join(p.Home, ".pi/agent/settings.json")); string(now) != string(settings) {
		t.Errorf("the settings became %s", now)
	}
	p.Fails(t, 2, "usage", "install", "codx").Has(t, "message", `~closest is "codex"`)

	p.WriteFile(t, filepath.Join(folder, "SKILL.md"), "---\nname: orca-delegate\ndescription: an older one\n---\n")
	p.start("pi").see("has updated its Pi package")
	p.OK(t, "install", "pi").Has(t, "changed", "false")
}

func TestForkSupervisionAndWorktreeThroughTheTool(t *testing.T) {
	p := newParent(t).start("pi")
	p.do(delegate("twin", "Go on from here", "wait", "fork", true))
	if first := p.request("Go on from here").Users[0]; first != "hello" {
		t.Errorf("the fork begins with %q", first)
	}
	p.want(p.do(delegate("apart", "Build it", "handoff", "worktree", "side", "write", []string{"**"})), "worktree ")
	p.want(p.do(delegate("tracked", "Track it", "notify", "supervise", true)), "handed off", "task_")
	p.woken("tracked #1: unreported")
}

func TestDelegateCommandRunsAPlanInOneCall(t *testing.T) {
	p := newParent(t).start("pi")
	prompt := plugin.PlanPrompt("Survey the code")
	p.steps.Store(prompt, act("plan run", object{"plan": `
name: survey
steps:
  - {id: look, kind: search, brief: Look., done_when: It has looked.}
  - {id: again, kind: search, needs: [look], brief: Look again., done_when: It has looked twice.}`}))
	p.say("/delegate Survey the code")
	begun := p.Model.WaitFor(t, func(r modeltest.Request) bool { return r.LastUser == prompt && len(r.ToolResults) > 0 })
	p.want(begun.ToolResults[0], "plan survey", "running")
	p.see("working")
	p.release("steps")
	woken := p.woken("accepted").LastUser
	p.see("noted")
	if tokens := (len(begun.ToolResults[0]) + len(woken)) / 4; tokens > 1000 {
		t.Errorf("the plan cost %d tokens", tokens)
	}
	p.chat("anything else")
	p.wantWakes(1)
}

func TestExamplePlanIsValid(t *testing.T) {
	example := regexp.MustCompile(`(?s)    name: .*\}\n`).FindString(plugin.PlanPrompt(""))
	w := delegatetest.New(t, delegatetest.Options{})
	w.OK(t, "plan", "check", "--plan", example).Has(t, "steps.#", "3")
}
