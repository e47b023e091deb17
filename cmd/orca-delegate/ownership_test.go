package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

func TestOnlyTheOwnerSendsAndAnotherCanAdopt(t *testing.T) {
	w := newWorld(t)
	first, second, third := w.AsAgent("first"), w.AsAgent("second"), w.AsAgent("third")
	first.OK(t, "start", "scout", "one")
	second.OK(t, "wait", "scout").Has(t, "reports.0.text", "echo: one")
	first.OK(t, "wait").Has(t, "reports.#", "1") // the onlooker did not use it up

	foreign := second.Fails(t, 3, "not_owner", "send", "scout", "two")
	second.Fails(t, 3, "not_owner", "cancel", "scout")
	second.OK(t, foreign.Next()...).Has(t, "specialists.0.yours", "true")
	second.OK(t, "send", "scout", "two", "--wait").Has(t, "assignment", "2")
	first.Fails(t, 3, "not_owner", "send", "scout", "three")

	first.OK(t, "start", "scout", "mine", "--wait", "--project", "site").Has(t, "assignment", "1")
	third.Fails(t, 3, "name_ambiguous", "report", "scout")
	third.OK(t, "adopt", "--project", "site")
	third.OK(t, "report", "scout").Has(t, "text", "echo: mine")
}

func TestACharterWidensOnlyWithTheUsersApproval(t *testing.T) {
	w := newWorld(t, "pi")
	agent := w.AsAgent("parent")
	agent.OK(t, "start", "scout", "write a.txt", "--wait").Has(t, "report.text", "~read-only", "report.changed", "")
	agent.Fails(t, 3, "charter_change", "send", "scout", "x", "--responsibility", "design it")
	question := agent.Fails(t, 3, "charter_change", "send", "scout", "write a.txt", "--write", "*.txt").Has(t, "decider", "user")
	agent.Fails(t, 3, "needs_person", question.Next()...)
	w.OK(t, question.Next()...)
	agent.Fails(t, 3, "charter_change", "send", "scout", "write a.txt", "--write", "**")
	agent.OK(t, "send", "scout", "write a.txt", "--write", "*.txt", "--wait").Has(t, "access", "~write *.txt", "report.changed.0.written", "true")
	agent.OK(t, "send", "scout", "write b.txt", "--read-only", "--wait").Has(t, "access", "~read-only", "report.changed", "")
}

func TestWritesAreHeldToTheScopeAndChangesAreListed(t *testing.T) {
	w := newWorld(t, "pi")
	outside := t.TempDir()
	w.WriteFile(t, "src/keep", "")
	if err := os.Symlink(outside, filepath.Join(w.Workspace, "src", "link")); err != nil {
		t.Fatal(err)
	}
	w.OK(t, "start", "builder", "sh echo x >stray ; write src/link/a ; write src/../b ; write ~/c ; write src/ok.go", "--write", "src", "--wait").Has(t,
		"report.changed", `[{"path":"src/ok.go","written":true},{"outside":true,"path":"stray"}]`, "report.revision.dirty", "true", "report.refused.#", "3")
	for _, path := range []string{filepath.Join(outside, "a"), filepath.Join(w.Workspace, "b"), filepath.Join(w.Home, "c")} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was written", path)
		}
	}
}

func TestOverlappingWritersAreAQuestion(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "a", "hold a", "--write", "src/**")
	w.OK(t, "start", "b", "say b", "--write", "docs/**", "--wait")
	question := w.Fails(t, 3, "scope_overlap", "start", "c", "say c", "--write", "**/*.go")
	wantTabs(t, w, 3)
	w.OK(t, question.Next()...)
	w.OK(t, "start", "c", "say c", "--write", "**/*.go", "--wait")
	w.Director.Open("a")
	w.OK(t, "wait", "a")
	w.OK(t, "start", "d", "say d", "--write", "src")
}

func TestNestingAndConcurrencyHaveLimits(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "plain", "sh orca-delegate start child 'say hi' --json", "--wait").Has(t, "report.text", "~delegation_not_allowed")
	w.OK(t, "start", "lead", "sh orca-delegate start child 'say hi' --write src --json", "--delegates", "--wait").Has(t, "report.text", "~you cannot grant")
	w.OK(t, "send", "lead", `sh orca-delegate start child "sh orca-delegate start deeper x --json" --delegates --wait`, "--wait").Has(t, "report.text", "~depth_limit")
	w.Fails(t, 3, "not_owner", "send", "child", "x")

	w.WriteFile(t, filepath.Join(w.Journal, "config.yaml"), "limits: {concurrency: 1}\n")
	w.OK(t, "send", "plain", "hold gate")
	w.Fails(t, 3, "concurrency_limit", "send", "lead", "say hi")
}

func TestAfterARestartWithNewHandlesBothPanesAreFoundAgain(t *testing.T) {
	w := newWorld(t)
	old := w.OK(t, "start", "scout", "hold gate").String("terminal")
	w.RestartWithNewHandles(t)
	w.Director.Open("gate")
	w.OK(t, "wait").Has(t, "reports.0.text", "held at gate")
	w.OK(t, "send", "scout", "finish done", "--supervise", "--wait").Has(t, "dispatch", "~ctx_")
	if now := w.OK(t, "attach", "scout").String("terminal"); now == old {
		t.Errorf("attach used the stale handle %s", now)
	}
	w.OK(t, "start", "second", "say hi", "--wait")
}

func TestAMissingTerminalIsNotADeadAgent(t *testing.T) {
	w := newWorld(t)
	receipt := w.OK(t, "start", "scout", "hold gate")
	lift := w.Fault(t, orcatest.Fault{HideTerminal: receipt.String("terminal")})
	w.OK(t, "recover").Has(t, "operations.0.stage", "turn_started")
	w.OK(t, "list").Has(t, "specialists.0.state", "working")
	w.Fails(t, 1, "no_tab", "attach", "scout")
	w.Fails(t, 3, "runner_alive", "recover", receipt.String("key"), "--abandon")
	w.OK(t, "send", "scout", "two", "--resume").Has(t, "status", "queued") // no second process on the conversation
	lift()
	w.Director.Open("gate")
	w.OK(t, "attach", "scout")
	w.OK(t, "wait").Has(t, "reports.#", "2")
	wantPrompts(t, w, "hold gate", "two")
	wantTabs(t, w, 2)
}

func TestVariablesOfAnotherPaneReachNoneOfItsWork(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "one")
	var copied []string
	for _, name := range []string{"ORCA_PANE_KEY", "ORCA_TERMINAL_HANDLE", "ORCA_TAB_ID"} {
		copied = append(copied, name+"="+w.Terminal.Getenv(name))
	}
	impostor := w.In(w.NewTab(t)).With(copied...)
	impostor.Fails(t, 3, "surface_ambiguous", "start", "other", "x")
	impostor.Fails(t, 3, "not_owner", "send", "scout", "x")
	impostor.OK(t, "wait").Has(t, "reports.#", "0")
	w.OK(t, "wait").Has(t, "reports.#", "1")
}

func TestFilesGoBothWaysAndNothingIsOverwritten(t *testing.T) {
	w := newWorld(t)
	secret := w.WriteFile(t, filepath.Join(t.TempDir(), "secret.txt"), "secret")
	w.Fails(t, 2, "outside_scope", "start", "builder", "x", "--output-dir", "out")
	report := w.OK(t, "start", "builder", "write out/a.md ; write out/b.partial ; finish done out ; say See "+secret, "--write", "out", "--output-dir", "out", "--wait").Has(t,
		"report.status", "done", "report.files.#", "1", "report.files.0.path", "out/a.md", "report.skipped", "~b.partial")
	w.WriteFile(t, "out/a.md", "changed since")
	exported := w.OK(t, "report", "builder", "--out", "copy").String("files.0.copy")
	if copied := contentOf(t, report.String("report.files.0.copy")); !strings.HasPrefix(copied, "written") || contentOf(t, exported) != copied {
		t.Errorf("the report's file holds %q", copied)
	}

	w.WriteFile(t, "notes/spec.md", "first")
	first := w.OK(t, "files", "builder", "notes").String("files.0.copy")
	w.WriteFile(t, "notes/spec.md", "second")
	second := w.OK(t, "files", "builder", "notes/spec.md").String("files.0.copy")
	if contentOf(t, first) != "first" || contentOf(t, second) != "second" {
		t.Errorf("the inbox holds %s and %s", first, second)
	}
}

func TestAWorktreeIsBasedOnTheCallersCommitAndKeptWhileItHoldsWork(t *testing.T) {
	w := newWorld(t)
	gitIn(t, w.Workspace, "checkout", "-b", "ahead")
	gitIn(t, w.Workspace, "commit", "--allow-empty", "-m", "one")
	gitIn(t, w.Workspace, "commit", "--allow-empty", "-m", "two")
	w.WriteFile(t, "uncommitted", "")
	head := gitIn(t, w.Workspace, "rev-parse", "HEAD")
	path := w.OK(t, "start", "reviewer", "sh pwd -P", "--worktree", "review", "--wait").Has(t, "worktree.base", head, "worktree.omitted_edits", "true").String("worktree.path")
	w.OK(t, "start", "reviewer", "sh pwd -P", "--wait").Has(t, "replayed", "true", "worktree.path", path, "report.text", "~"+path)
	if based := gitIn(t, path, "rev-parse", "HEAD"); based != head {
		t.Errorf("the worktree is at %s", based)
	}

	gitIn(t, path, "commit", "--allow-empty", "-m", "unpushed")
	w.WriteFile(t, filepath.Join(path, "note.md"), "mine")
	w.OK(t, "close", "reviewer").Has(t, "kept_worktree", path, "unsaved", "~note.md", "unsaved", "~unpushed")
	w.AsAgent("parent").OK(t, "report", "reviewer")
	w.OK(t, "close", "reviewer", "--discard").Has(t, "removed_worktree", path)
	w.OK(t, "report", "reviewer").Has(t, "text", "~"+path)

	path = w.OK(t, "start", "clean", "say hi", "--worktree", "tidy", "--wait").String("worktree.path")
	orcaIn(t, w.Terminal, "terminal", "create", "--worktree", "path:"+path)
	w.OK(t, "close", "clean").Has(t, "kept_because", "~other terminals")
	for _, handle := range w.Terminals(t) {
		if handle != w.Terminal.Handle {
			w.Tab(handle).Close(t)
		}
	}
	w.OK(t, "close", "clean").Has(t, "removed_worktree", path)
	if _, err := os.Stat(path); err == nil {
		t.Errorf("%s is still there", path)
	}
}

func TestClosingIsTheUsersDecisionAndTouchesOnlyOurPane(t *testing.T) {
	w := newWorld(t)
	agent := w.AsAgent("parent")
	agent.OK(t, "start", "scout", "hold gate")
	question := agent.Fails(t, 3, "close_tab", "close", "scout")
	wantTabs(t, w, 2)
	w.OK(t, question.Next()...)
	agent.OK(t, "close", "scout").Has(t, "tab_closed", "true", "cancelled", "true")
	agent.Fails(t, 1, "cancelled", "wait")
	agent.Fails(t, 1, "specialist_closed", "send", "scout", "x")
	wantTabs(t, w, 1)

	agent.OK(t, "start", "scout", "say fresh", "--wait")
	lift := w.Fault(t, orcatest.Fault{Method: "terminal.close", DropRequest: true})
	unconfirmed := w.Fails(t, 4, "close_unconfirmed", "close", "scout")
	lift()
	w.OK(t, unconfirmed.Next()...)
	w.OK(t, "close", "scout")
	if closed := w.Log(t).Requests("terminal.closeTab"); len(closed) != 0 {
		t.Errorf("a whole tab was closed: %v", closed)
	}
}
