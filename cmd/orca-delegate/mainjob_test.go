package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners/modeltest"
)

func TestMainJobWithRealPi(t *testing.T) {
	w := newWorld(t, "pi")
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
	wantTabs(t, w, 2)
	if own, _ := filepath.Glob(filepath.Join(w.Home, ".pi/agent/sessions/*/*")); len(own) != 0 {
		t.Errorf("`pi --continue` would open the specialist's conversation: %v", own)
	}
}

func TestHandoffReturnsAtTheStartOfTheTurnAndCreatesNothingInOrca(t *testing.T) {
	w := newWorld(t)
	receipt := w.OK(t, "start", "scout", "hold gate").Has(t, "stage", "turn_started", "status", "handed off", "report", "", "model", deep)
	w.Fails(t, 6, "pending", "report", "scout")
	w.Fails(t, 6, "pending", "wait", "--timeout", "50ms").Has(t, "pending.0", "scout")
	w.OK(t, "send", "scout", "second").Has(t, "stage", "recorded", "status", "queued", "assignment", "2")
	orcaIn(t, w.Terminal, "orchestration", "run-current").Has(t, "result.run", "")

	w.Director.Open("gate")
	w.OK(t, "wait").Has(t, "reports.#", "2", "reports.0.path", receipt.String("result"), "reports.0.text", "held at gate", "reports.1.text", "echo: second")
	w.OK(t, "wait").Has(t, "reports.#", "0")
	w.OK(t, "wait", "scout").Has(t, "reports.#", "1", "reports.0.assignment", "2")
	w.OK(t, "show", "scout").Has(t, "receipts.0.steps.#", "6", "receipts.0.steps.5.stage", "settled")
}

func TestLaunchAsksForOneUnfocusedTabAndTypesNothing(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Options: orcatest.Options{Window: true}})
	terminal := w.OK(t, "start", "écho 偵察", "say hi", "--wait").String("terminal")
	launched := len(w.Log(t).Requests(""))
	w.OK(t, "send", "écho 偵察", "say more", "--wait")
	log := w.Log(t)
	if len(log.Requests("terminal.create")) != 1 || len(log.Requests("terminal.focus")) != 0 || log.Typed("") != "" || len(log.Requests("")) != launched {
		t.Fatalf("Orca saw: %+v", log)
	}
	if params := log.Requests("terminal.create")[0].Params; params["title"] != "écho 偵察" || params["focus"] == true {
		t.Errorf("the tab was asked for with %v", params)
	}
	w.OK(t, "attach", "écho 偵察").Has(t, "navigated", "true", "terminal", terminal)
	wantPrompts(t, w, "say hi", "say more")
}

func TestMainJobOverTheExecutable(t *testing.T) {
	w := newWorld(t)
	counted := filepath.Join(t.TempDir(), "runs")
	counter := w.WriteFile(t, filepath.Join(t.TempDir(), "orca"), "#!/bin/sh\necho \"$1 $2\" >>'"+counted+"'\nexec '"+w.CLI+"' \"$@\"\n")
	cli := w.With("ORCA_DELEGATE_TRANSPORT=cli", "ORCA_CLI_COMMAND="+counter)
	cli.OK(t, "start", "cold", "say one", "--wait")
	before := contentOf(t, counted)
	cli.OK(t, "start", "warm", "say two", "--wait").Has(t, "report.text", "two")
	launch := strings.TrimPrefix(contentOf(t, counted), before)
	cli.OK(t, "send", "warm", "say three", "--wait").Has(t, "report.text", "three")
	if strings.Count(launch, "\n") > 2 || contentOf(t, counted) != before+launch {
		t.Errorf("a warm launch ran %q, and with the follow-up %q", launch, strings.TrimPrefix(contentOf(t, counted), before))
	}
	cli.OK(t, "attach", "warm")
}

func TestProgramAndJournalMayLiveAtAwkwardPaths(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			path, err := exec.LookPath(shell)
			if err != nil && os.Getenv("CI") != "true" {
				t.Skip(err)
			}
			dir := filepath.Join(t.TempDir(), `it's a "$(touch pwned)" ! é *`)
			w := newWorld(t)
			w.Binary = w.WriteFile(t, filepath.Join(dir, `back\\slash`, "orca-delegate"), contentOf(t, w.Binary))
			w.OK(t, "start", "scout", "say hi", "--wait", "--home", dir).Has(t, "result", "~"+dir)

			// The line that Orca was given means the same to each shell.
			line := w.Log(t).Requests("terminal.create")[0].Params["command"].(string)
			again := w.Terminal.Run(t, orcatest.Command{Args: []string{path, "-c", line}})
			if _, pwned := os.Stat(filepath.Join(w.Workspace, "pwned")); pwned == nil || !strings.Contains(again.Stderr, "nothing was started here") {
				t.Fatalf("%s ran %q: %+v", shell, line, again)
			}
			wantPrompts(t, w, "say hi")
		})
	}
}
