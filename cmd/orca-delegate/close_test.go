package main_test

import (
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
	agent.OK(t, "close", "--idle").Has(t, "closed.#", "1", "closed.0.specialist", "task")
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
