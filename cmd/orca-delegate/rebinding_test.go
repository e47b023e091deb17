package main_test

import (
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

func TestARunThatThePaneHasLeftIsStillRead(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "a", "pause gate ; sh orca orchestration ask --question Really --timeout-ms 60000", "--supervise")
	next := orcaIn(t, w.Terminal, "orchestration", "run-create", "--objective", "by hand").String("result.run.id")
	orcaIn(t, w.NewTab(t), "orchestration", "send", "--to", "run:"+next, "--subject", "in the new Run")
	w.Fails(t, 3, "mail", "wait")
	w.Director.Open("gate")
	w.Fails(t, 3, "question", "wait", "--timeout", "30s").Has(t, "message", "~Really")
}

func TestMailStillArrivesAfterTheRunWasLentToAnotherPane(t *testing.T) {
	w := newWorld(t)
	run, other := w.OK(t, "start", "a", "hold gate", "--supervise").String("run"), w.NewTab(t)
	orcaIn(t, other, "orchestration", "send", "--to", "run:"+run, "--subject", "first")
	w.Fails(t, 3, "mail", "wait")
	killAll(t, drivesOf(t, w)...) // with an acknowledgement on its way

	orcaIn(t, other, "orchestration", "run-use", "--id", run)
	orcaIn(t, w.Terminal, "orchestration", "run-use", "--id", run)
	w.Fails(t, 6, "pending", "wait", "--timeout", "1s")
	orcaIn(t, other, "orchestration", "send", "--to", "run:"+run, "--subject", "second")
	w.Fails(t, 3, "mail", "wait", "--timeout", "30s").Has(t, "mail.#", "1", "mail.0.subject", "second")
	orcatest.Eventually(t, "the mail is acknowledged", func() bool {
		return orcaIn(t, w.Terminal, "orchestration", "check", "--peek").Int("result.count") == 0
	})
}
