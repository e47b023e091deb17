package main_test

import (
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

func TestASecondPiOnTheConversationIsAConflictAndStaysOutOfTheReport(t *testing.T) {
	w := newWorld(t, "pi")
	w.OK(t, "start", "scout", "pause gate ; say Ours")
	awaitPrompt(t, w, "pause gate")
	file := w.OK(t, "show", "scout").String("conversation.transcript")
	secondPi := func(prompt string) {
		t.Helper()
		if out := w.Terminal.Run(t, orcatest.Command{Args: []string{"pi", "--session", file, "--print", prompt}}); out.Exit != 0 {
			t.Fatalf("the second Pi: %+v", out)
		}
	}

	secondPi("say Theirs")
	w.Director.Open("gate")
	w.OK(t, "wait").Has(t, "reports.0.text", "Ours", "reports.0.tokens", "220", "reports.0.earlier_path", "", "reports.0.gaps.0.kind", "conflict")
	w.OK(t, "send", "scout", "say Alone", "--wait").Has(t, "report.text", "Alone", "report.gaps", "")

	secondPi("say Between two turns")
	w.OK(t, "send", "scout", "say Again", "--wait").Has(t, "report.text", "Again", "report.gaps.0.kind", "conflict")

	// A person who talks to the specialist in its own tab is no second process.
	w.Tab(w.OK(t, "show", "scout").String("terminal")).Type(t, "say Hello\r")
	awaitPrompt(t, w, "say Hello")
	w.OK(t, "send", "scout", "say Last", "--wait").Has(t, "report.text", "Last", "report.gaps", "")
}
