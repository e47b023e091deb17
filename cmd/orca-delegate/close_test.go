package main_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/specialists/runners/modeltest"
)

func TestCloseIdleSparesWorkOpenPlansAndOtherOwners(t *testing.T) {
	release := make(chan struct{})
	w := newPlanWorld(t, func(_ modeltest.Request, step string, _ int) stepTurn {
		return map[string]stepTurn{"two": {hold: release}}[step]
	})
	agent := w.AsAgent("parent")
	w.AsAgent("other").OK(t, "start", "theirs", "look", "--wait")
	agent.OK(t, "start", "task", "look", "--target", "task", "--wait")
	run := agent.Begin(t, "plan", "run", "--plan", twoSteps)
	awaitPrompt(t, w.World, "Step two")
	agent.OK(t, "close", "--idle").Has(t, "closed.#", "1", "closed.0.specialist", "task", "in_plans.#", "1")
	if said := agent.Plain(t, "close", "--idle").Stdout; !strings.HasPrefix(said, "left for a plan that is still open: one-") {
		t.Errorf("close --idle says %q", said)
	}
	wantTabs(t, w.World, 4)

	close(release)
	delegatetest.Parse(t, run.Wait(t)).Has(t, "state", "accepted")
	question := agent.Fails(t, 3, "close_tab", "close", "--idle").Has(t, "message", "~one-", "message", "~two-")
	w.OK(t, question.Next()...)
	agent.OK(t, "close", "--idle").Has(t, "closed.#", "2", "closed.1.tab_closed", "true")
	agent.OK(t, "close", "--idle").Has(t, "closed", "[]")
	w.OK(t, "list").Has(t, "specialists.#", "1", "specialists.0.name", "theirs")
	wantTabs(t, w.World, 2)
	for _, args := range [][]string{{"close"}, {"close", "theirs", "--idle"}, {"close", "--idle", "--discard"}} {
		w.Fails(t, 2, "usage", args...)
	}
}

func TestCleaningUpAfterAPlanKeepsUnsavedWorkAndEveryReport(t *testing.T) {
	const mess = "git -c user.name=Test -c user.email=test@example.com commit --allow-empty -m unpushed && echo edited >tracked.txt && echo mine >note.md"
	w := newPlanWorld(t, func(r modeltest.Request, step string, _ int) stepTurn {
		return map[string]stepTurn{"one": {calls: []modeltest.Reply{r.Shell(mess)}}}[step]
	})
	w.WriteFile(t, "tracked.txt", "original")
	gitIn(t, w.Workspace, "add", ".")
	gitIn(t, w.Workspace, "commit", "-m", "tracked")
	lane := func(name string) string {
		return w.OK(t, "start", name, "look", "--role", "scout", "--worktree", name, "--wait").String("worktree.path")
	}
	research, tidy := lane("research"), lane("tidy")

	// The steps of a plan work where it is run, here in the worktree that was made for a scout.
	run := w.Dir(research).OK(t, "plan", "run", "--plan", twoSteps, "--target", "task").Has(t, "state", "accepted")
	step := run.String("steps.0.specialist")
	w.OK(t, "close", "research").Has(t, "kept_worktree", research, "kept_because", "~another specialist")
	w.OK(t, "close", "--idle").Has(t, "closed.#", "3", "closed", `~"removed_worktree":"`+tidy)
	w.OK(t, "close", "research").Has(t, "kept_because", "~--discard", "unsaved", "~note.md", "unsaved", "~tracked.txt", "unsaved", "~unpushed")
	if contentOf(t, filepath.Join(research, "note.md")) != "mine\n" {
		t.Error("the note has changed")
	}

	w.OK(t, "close", "research", "--discard").Has(t, "removed_worktree", research)
	w.OK(t, "report", step).Has(t, "text", "~Report of one")
	if !strings.Contains(contentOf(t, run.String("report")), "Summary of one") {
		t.Error("the plan's report lacks its first step")
	}
	wantTabs(t, w.World, 1)
}

func TestCloseIdleKeepsAWorktreeWithUnsavedWorkAndListsIt(t *testing.T) {
	w := newWorld(t)
	path := w.OK(t, "start", "scout", "sh echo mine >note.md", "--role", "scout", "--worktree", "research", "--wait").String("worktree.path")
	w.OK(t, "close", "--idle").Has(t, "closed.0.kept_worktree", path, "closed.0.unsaved", "~note.md")
	w.OK(t, "close", "scout", "--discard").Has(t, "removed_worktree", path)
}

func TestAPlanThatWasToldToStopIsNotCalledRunning(t *testing.T) {
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn { return stepTurn{hold: make(chan struct{})} })
	run := w.Begin(t, "plan", "run", "--plan", twoSteps)
	awaitPrompt(t, w.World, "Step one")
	if said := w.Plain(t, "plan", "answer", "two", "stop").Stdout; !strings.Contains(said, "): stopp") { // stopping, or already stopped
		t.Errorf("plan answer says %q", said)
	}
	delegatetest.Parse(t, run.Wait(t)).Has(t, "code", "plan_stopped")
	w.OK(t, "close", "--idle").Has(t, "closed.#", "1", "in_plans", "")
}

func TestTheShellThatCameWithAWorktreeKeepsItOnlyOnceUsed(t *testing.T) {
	w := newWorld(t)
	path := w.OK(t, "start", "first", "say hi", "--worktree", "untouched", "--wait").String("worktree.path")
	w.OK(t, "close", "first").Has(t, "removed_worktree", path)

	ours := w.OK(t, "start", "second", "say hi", "--worktree", "used", "--wait").String("terminal")
	others := slices.DeleteFunc(w.Terminals(t), func(handle string) bool { return handle == ours || handle == w.Terminal.Handle })
	if len(others) != 1 {
		t.Fatalf("the worktree came with the terminals %v", others)
	}
	w.Tab(others[0]).Type(t, "sleep 3; echo used-$((6*7))\r") // later than a prompt can be
	w.Tab(others[0]).WaitForText(t, "used-42")
	w.OK(t, "close", "second").Has(t, "kept_because", "~other terminals")
}
