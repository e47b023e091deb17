package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/plugin"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners/modeltest"
)

func TestBadInputNamesTheCauseAndDoesNothing(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "reviewer", "one", "--wait")
	blocked := w.WriteFile(t, filepath.Join(t.TempDir(), "file"), "")
	for _, c := range []struct {
		exit       int
		code, says string
		args       []string
	}{
		{2, "specialist_unknown", `closest is "reviewer"`, []string{"send", "revewr", "x"}},
		{2, "specialist_unknown", "nobody", []string{"attach", "nobody"}},
		{2, "specialist_unknown", "", []string{"report", "../../etc"}},
		{2, "assignment_unknown", "1 to 1", []string{"report", "reviewer", "--assignment", "7"}},
		{2, "brief_empty", "empty", []string{"start", "a", " \n"}},
		{2, "brief_empty", "empty", []string{"start", "a"}},
		{2, "brief_too_large", "limit", []string{"start", "a", "--file", w.WriteFile(t, "big", strings.Repeat("x", 1<<20+1))}},
		{2, "brief_too_large", "limit", []string{"start", "a", "--file", w.WriteFile(t, "huge", strings.Repeat("x", 9<<20))}},
		{2, "not_text", "UTF-8", []string{"start", "a", "--file", w.WriteFile(t, "latin", "caf\xe9")}},
		{2, "name_invalid", "letters", []string{"start", "a;rm -rf\x1b[2J", "x"}},
		{2, "runner_unknown", `closest is "codex"`, []string{"start", "a", "x", "--runner", "codx"}},
		{1, "runner_missing", "grok", []string{"start", "a", "x", "--runner", "grok"}},
		{2, "nobody_to_wake", "wait", []string{"start", "a", "x", "--notify"}},
		{2, "usage", `closest is "--wait"`, []string{"start", "a", "x", "--wiat"}},
		{2, "usage", "start", []string{"starrt", "a", "x"}},
		{2, "usage", "quotes", []string{"start", "a", "two", "words"}},
		{2, "usage", "after --", []string{"start", "a", "- a list item"}},
		{2, "usage", "90s", []string{"wait", "--timeout", "soon"}},
		{2, "not_a_specialist", "preamble", []string{"finish", "--status", "done"}},
		{1, "journal_unusable", "ORCA_DELEGATE_HOME", []string{"start", "a", "x", "--home", filepath.Join(blocked, "home")}},
	} {
		if out := w.Fails(t, c.exit, c.code, c.args...).Has(t, "message", "~"+c.says); len(out.Next()) == 0 {
			t.Errorf("%.80q offers no next command", c.args)
		}
	}
	w.OK(t, "list", "--all").Has(t, "specialists.#", "1")
	wantPrompts(t, w, "one")
	wantTabs(t, w, 2)
}

func TestWithoutAProvenOrcaNothingIsLaunched(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "surface").Has(t, "verdict", "inside", "surface", "orca")
	w.Fails(t, 5, "surface_native", "start", "a", "x", "--target", "native")
	elsewhere := w.Dir(orcatest.NewRepo(t))
	elsewhere.Fails(t, 3, "surface_ambiguous", "start", "a", "x").Has(t, "decider", "user")
	elsewhere.Fails(t, 3, "surface_ambiguous", "surface").Has(t, "verdict", "ambiguous", "surface", "ask")
	w.With("ORCA_CLI_COMMAND=/nowhere/orca").Fails(t, 3, "surface_ambiguous", "start", "a", "x").Has(t, "message", "~/nowhere/orca")
	outside := w.With("ORCA_PANE_KEY", "ORCA_TERMINAL_HANDLE", "ORCA_TAB_ID", "ORCA_WORKTREE_ID", "TERM_PROGRAM")
	outside.OK(t, "surface").Has(t, "verdict", "outside", "surface", "native")
	mismatch := outside.Fails(t, 3, "surface_mismatch", "start", "a", "x", "--target", "orca")
	w.Stop()
	w.Fails(t, 3, "surface_ambiguous", "start", "a", "x").Has(t, "message", "~not running")
	w.Restart()
	wantTabs(t, w, 1)
	w.OK(t, mismatch.Next()...).Has(t, "place", "chosen, not proven")

	agent := elsewhere.AsAgent("parent")
	question := agent.Fails(t, 3, "workspace_chosen", "start", "a", "say hi", "--workspace", w.Workspace)
	w.OK(t, question.Next()...)
	agent.OK(t, "start", "a", "say hi", "--workspace", w.Workspace, "--wait").Has(t, "place", "chosen, not proven")
}

func TestALaunchThatFailsForCertainKeepsTheBriefAndFreesTheName(t *testing.T) {
	broken := t.TempDir()
	w := delegatetest.New(t, delegatetest.Options{Options: orcatest.Options{Path: []string{broken}}, Runners: []string{"pi"}})
	fake := w.WriteFile(t, filepath.Join(broken, "pi"), "#!/bin/sh\necho 'needs Node 22' >&2\nexit 3\n")
	failed := w.Stdin("my brief").Fails(t, 1, "runner_failed", "start", "scout", "--file", "-").Has(t, "message", "~needs Node 22")
	_, kept, _ := strings.Cut(failed.String("message"), "is kept in ")
	if err := os.Remove(fake); err != nil {
		t.Fatal(err)
	}
	w.OK(t, "start", "scout", "--file", kept, "--wait").Has(t, "replayed", "false", "report.text", "echo: my brief")
}

func TestARefusedTabFreesTheName(t *testing.T) {
	w := newWorld(t)
	w.Fault(t, orcatest.Fault{Method: "terminal.create", Refuse: "invalid_argument", Times: 1})
	w.Fails(t, 1, "invalid_argument", "start", "scout", "one").Has(t, "message", "~The brief is kept in")
	w.OK(t, "list").Has(t, "specialists.#", "0")
	w.OK(t, "start", "scout", "one", "--wait")
}

func TestBriefsAsEditorsSaveThem(t *testing.T) {
	w := newWorld(t)
	const brief = "Map the café\r\nand its tests\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(brief)
	for name, saved := range map[string]string{"plain": brief, "marked": "\ufeff" + brief, "wide": wide} {
		w.OK(t, "start", name, "--file", w.WriteFile(t, "my briefs/"+name, saved), "--wait").Has(t, "digest", reports.Digest(brief), "report.text", "echo: "+brief)
	}
}

func TestAgentsTextCannotRepaintTheTerminal(t *testing.T) {
	w := newWorld(t)
	const hostile = "say \x1b]0;title\a\x1b[2J\u009b31m gone"
	for _, args := range [][]string{
		{"start", "scout", hostile, "--wait", "--responsibility", hostile}, {"report", "scout"}, {"peek", "scout"}, {"show", "scout"}, {"wait", "scout"}, {"show", hostile},
	} {
		if out := w.Plain(t, args...); strings.ContainsAny(out.Stdout+out.Stderr, "\x1b\a\u009b") || !strings.Contains(out.Stdout+out.Stderr, "gone") {
			t.Errorf("%q printed %q %q", args, out.Stdout, out.Stderr)
		}
	}
	w.OK(t, "report", "scout").Has(t, "text", hostile[4:])
}

func TestANewerJournalIsRefusedUntouched(t *testing.T) {
	w := newWorld(t)
	w.WriteFile(t, filepath.Join(w.Journal, "journal", "format"), "2\n")
	w.Fails(t, 1, "journal_format", "start", "scout", "one")
	if entries, _ := os.ReadDir(filepath.Join(w.Journal, "journal")); len(entries) != 1 {
		t.Errorf("the journal now holds %v", entries)
	}
}

func TestGuidesComeFromOrca(t *testing.T) {
	w := newWorld(t)
	whole := w.Terminal.Run(t, orcatest.Command{Args: []string{"orca", "skills", "get", "orchestration"}}).Stdout
	guide := w.OK(t, "guide", "orchestration").String("markdown")
	_, heading, _ := strings.Cut(guide, "\n## ")
	heading, _, _ = strings.Cut(heading, "\n")
	section := w.OK(t, "guide", "orchestration", "--section", heading).String("markdown")
	if strings.TrimSpace(guide) != strings.TrimSpace(whole) || len(section) >= len(guide) || !strings.Contains(section, heading) {
		t.Errorf("the guide has %d of %d bytes, and its section %q has %d", len(guide), len(whole), heading, len(section))
	}
}

func TestHelpAndCompletion(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "one")
	if out := w.Plain(t, "__complete", "send", "sc").Stdout; !strings.HasPrefix(out, "scout\n") {
		t.Errorf("completions: %q", out)
	}
	for _, action := range plugin.Actions() {
		if help := w.Plain(t, append(strings.Fields(action.Name), "--help")...).Stdout; !strings.Contains(help, "  orca-delegate "+action.Name) || !strings.Contains(help, "Examples:") {
			t.Errorf("the help of %s has no example:\n%s", action.Name, help)
		}
	}
	if out := w.Plain(t, "--version"); !strings.Contains(out.Stdout, "version") {
		t.Errorf("%+v", out)
	}
	if out := w.Plain(t, "surface", "--verbose"); !strings.Contains(out.Stderr, "terminal.resolvePane") {
		t.Errorf("--verbose logged %q", out.Stderr)
	}
}

func TestWithItsHostGoneAHookRefusesWritesAndNothingElse(t *testing.T) {
	w := newWorld(t)
	for event, exit := range map[string]int{"PreToolUse": 2, "UserPromptSubmit": 1} {
		if out := w.Stdin(`{"hook_event_name":"`+event+`"}`).Plain(t, "hook", filepath.Join(t.TempDir(), "gone")); out.Exit != exit {
			t.Errorf("%s: %+v", event, out)
		}
	}
}

func TestADoubtAboutTheSurfaceOffersWhatTheCallCanTake(t *testing.T) {
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn { return stepTurn{} })
	elsewhere := w.Dir(orcatest.NewRepo(t))
	elsewhere.Fails(t, 3, "surface_ambiguous", "start", "a", "x", "--supervise").Has(t, "next.1", "surface")
	elsewhere.Fails(t, 3, "surface_ambiguous", "start", "a", "--", "-x").Has(t, "next.6", "--workspace", "next.8", "--", "next.9", "-x")
	doubt := elsewhere.Fails(t, 3, "surface_ambiguous", "plan", "run", "--plan", twoSteps)
	if strings.Contains(doubt.String("message"), "--workspace") {
		t.Errorf("plan run has no such flag: %s", doubt.String("message"))
	}
	elsewhere.OK(t, doubt.Next()...).Has(t, "state", "accepted")
	wantTabs(t, w.World, 1)
}

func TestNumbersThatMeanNothingAreRefused(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "say hi", "--target", "task", "--wait")
	w.OK(t, "report", "scout", "--assignment", "1").Has(t, "text", "hi")
	for _, number := range []string{"0", "-1", "2"} {
		w.Fails(t, 2, "assignment_unknown", "report", "scout", "--assignment", number)
	}
	w.Fails(t, 2, "usage", "report", "scout", "--assignment", "first")
	for _, dollars := range []string{"nan", "inf"} {
		w.Fails(t, 2, "usage", "send", "scout", "more", "--cost-limit", dollars)
	}
}
