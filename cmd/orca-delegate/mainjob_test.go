package main_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners/modeltest"
)

const deep, quick = modeltest.Provider + "/" + modeltest.Deep, modeltest.Provider + "/" + modeltest.Quick

func wantPrompts(t *testing.T, w *delegatetest.World, want ...string) {
	t.Helper()
	if got := w.Prompts(); !slices.Equal(got, want) {
		t.Fatalf("the model got %.200q, want %.200q", got, want)
	}
}

func TestMainJobWithRealPi(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Runners: []string{"pi"}})
	parent := w.AsAgent("parent").With("PI_PROVIDER="+modeltest.Provider, "PI_MODEL="+modeltest.Quick, "PI_REASONING_LEVEL=high")

	started := parent.OK(t, "start", "scout", "Map the auth code", "--wait").Has(t,
		"stage", "settled", "replayed", "false", "runner", "pi", "model", quick, "effort", "high", "access", "~read-only",
		"delivery", "exact", "digest", reports.Digest("Map the auth code"), "terminal", "~term_",
		"report.ending", "completed", "report.text", "echo: Map the auth code")
	if stored, _ := os.ReadFile(started.String("result")); string(stored) != "echo: Map the auth code" {
		t.Errorf("the result file holds %q", stored)
	}

	odd := "/quit\r\n!touch pwned\t$(touch pwned) `x` @README.md \x1b[2J é 😀  \n"
	large := odd + strings.Repeat("x", 1<<20-len(odd))
	parent.Stdin(large).OK(t, "send", "scout", "--file", "-", "--wait").Has(t, "assignment", "2", "delivery", "exact", "report.text", "echo: "+large)
	wantPrompts(t, w, "Map the auth code", large)
	if last := w.Model.Requests()[1]; len(last.Users) != 2 || last.Model != modeltest.Quick || last.Effort != "high" {
		t.Errorf("the follow-up had %d user messages, on %s at %s", len(last.Users), last.Model, last.Effort)
	}

	w.OK(t, "attach", "scout").Has(t, "terminal", started.String("terminal"))
	w.OK(t, "list").Has(t, "specialists.#", "1", "specialists.0.state", "idle", "specialists.0.yours", "false")
	w.OK(t, "report", "scout", "--assignment", "1").Has(t, "text", "echo: Map the auth code", "digest", reports.Digest("echo: Map the auth code"))
	if tabs := w.Terminals(t); len(tabs) != 2 {
		t.Errorf("tabs: %v", tabs)
	}
}
