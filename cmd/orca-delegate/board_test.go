package main_test

import (
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

func TestBoardInATab(t *testing.T) {
	w := newWorld(t)
	owner, screen := w.AsAgent("owner"), w.NewTab(t)
	screen.Type(t, "orca-delegate board; echo left with $?\r")
	screen.WaitForText(t, "No specialists here yet")

	owner.OK(t, "start", "reader", "hold gate")
	screen.WaitForText(t, "1 working")
	owner.Fails(t, 3, "question", "start", "builder", "ask Keep the old API?", "--wait")
	screen.WaitForText(t, "Keep the old API?")
	if shown := screen.Screen(t); strings.Index(shown, "builder") > strings.Index(shown, "reader") {
		t.Errorf("the one that asks is not first:\n%s", shown)
	}

	screen.Type(t, "c") // the selection has stayed on the reader
	screen.WaitForText(t, "Cancel the turn of reader")
	screen.Type(t, "y")
	screen.WaitForText(t, "reader: cancelled")
	screen.Type(t, "ka")
	screen.WaitForText(t, "enter send")
	screen.Type(t, "quite so\r")
	screen.WaitForText(t, "completed")
	screen.Type(t, "r")
	screen.WaitForText(t, "result: quite so")
	screen.Type(t, "qq")
	screen.WaitForText(t, "left with 0")

	owner.OK(t, "show", "builder").Has(t, "undelivered", "1") // reading it on the board took nothing from its owner
}

func TestBoardNeedsATerminal(t *testing.T) {
	w := newWorld(t)
	if out := w.Plain(t, "board"); out.Exit != 2 || out.Stdout != "" || !strings.Contains(out.Stderr, "next: orca-delegate list") {
		t.Errorf("in a pipe: %+v", out)
	}
	w.Fails(t, 2, "usage", "board")
}

func TestAWaitShowsProgress(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "reader", "hold gate")
	asJSON := w.Begin(t, "wait", "reader")
	piped := w.Terminal.Start(t, orcatest.Command{Args: []string{w.Binary, "wait", "reader"}})
	screen := w.NewTab(t)
	screen.Type(t, "orca-delegate wait reader\r")
	screen.WaitForText(t, "● reader")
	orcatest.Eventually(t, "a plain line", func() bool { _, stderr := piped.Output(); return stderr != "" })

	w.Director.Open("gate")
	if out := piped.Wait(t); out.Stderr != "reader #1: working\nreader #1: completed\n" || !strings.HasPrefix(out.Stdout, "reader #1: completed, ") {
		t.Errorf("in a pipe: %+v", out)
	}
	if out := asJSON.Wait(t); out.Stderr != "" {
		t.Errorf("with --json: %q", out.Stderr)
	}
	screen.WaitForText(t, "reader #1: completed")
	if shown := screen.Screen(t); strings.ContainsAny(shown, "●✓") {
		t.Errorf("the live line stayed:\n%s", shown)
	}
}

func TestAPlanShowsOnTheBoardAndInItsWait(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Script: func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "still reading", Hold: make(chan struct{})}
	}})
	board, waiter := w.NewTab(t), w.NewTab(t)
	board.Type(t, "orca-delegate board\r")
	board.WaitForText(t, "No specialists here yet")
	w.WriteFile(t, "plan.yaml", `name: survey
steps:
  - {id: api, kind: search, brief: Map the API., done_when: It is mapped.}
  - {id: store, kind: search, brief: Map the store., done_when: It is mapped.}
  - {id: merge, kind: planning, needs: [api, store], brief: Plan the change., done_when: It is planned.}
`)
	waiter.Type(t, "orca-delegate plan run plan.yaml\r")
	for _, line := range []string{"plan survey  running", "●    api    running", "│ ●  store  running", "○─╯  merge  waiting"} {
		board.WaitForText(t, line)
	}
	waiter.WaitForText(t, "● store-")
}

func TestAPlansQuestionIsAnsweredOnTheBoard(t *testing.T) {
	w := newWorld(t)
	w.AsAgent("owner").Fails(t, 3, "step_by_hand", "plan", "run", "--plan", `{name: ship, steps: [{id: sign, by: person, brief: Sign it., done_when: Signed.}]}`)
	screen := w.NewTab(t)
	screen.Type(t, "orca-delegate board\r")
	screen.WaitForText(t, "A plan")
	screen.Type(t, "Ayes\r")
	screen.WaitForText(t, `no answer "yes"`)
	screen.Type(t, "A\x15accept it is signed\r")
	screen.WaitForText(t, "plan ship  accepted")
	if report := contentOf(t, w.OK(t, "plan", "status", "ship").String("report")); !strings.Contains(report, "accept sign: it is signed") {
		t.Errorf("the report:\n%s", report)
	}
}

func TestProgressDoesNotCallABriefThatWaitsWorking(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "reader", "say hi", "--wait")
	w.Tab(w.OK(t, "show", "reader").String("terminal")).Type(t, "hold gate\r")
	w.AwaitState(t, "reader", "working")
	piped := w.Terminal.Start(t, orcatest.Command{Args: []string{w.Binary, "send", "reader", "say more", "--wait"}})
	orcatest.Eventually(t, "a plain line", func() bool { _, stderr := piped.Output(); return stderr != "" })
	w.Director.Open("gate")
	if out := piped.Wait(t); !strings.HasPrefix(out.Stderr, "reader #2: queued\n") {
		t.Errorf("in a pipe: %+v", out)
	}
}
