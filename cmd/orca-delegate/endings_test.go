//go:build unix

package main_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

func TestEveryEndingOfRealPi(t *testing.T) {
	w := newWorld(t, "pi")
	w.Fails(t, 1, "failed", "start", "scout", "error", "--wait").Has(t, "report.ending", "failed", "report.error", "~the provider said no")
	w.OK(t, "send", "scout", "cut", "--wait").Has(t, "report.text", "half an ans", "report.gaps.0.kind", "cut")
	w.OK(t, "send", "scout", "empty", "--wait").Has(t, "report.text", "", "report.gaps.0.kind", "empty")
	w.OK(t, "send", "scout", "big 200000", "--wait").Has(t, "report.text", delegatetest.Findings(200_000))

	hold := func(gate string) {
		w.OK(t, "send", "scout", "hold "+gate)
		orcatest.Eventually(t, "peek shows the partial text", func() bool { return w.OK(t, "peek", "scout").String("text") == "held at "+gate })
	}
	hold("a")
	w.OK(t, "cancel", "scout").Has(t, "changed", "true")
	w.Fails(t, 1, "cancelled", "wait", "scout").Has(t, "reports.0.text", "held at a")
	w.OK(t, "cancel", "scout").Has(t, "changed", "false")

	w.Fails(t, 1, "cancelled", "send", "scout", "hold b", "--time-limit", "300ms", "--wait").Has(t, "report.error", "~time limit")
	w.Fails(t, 1, "cancelled", "send", "scout", "sh true ; hold c", "--cost-limit", "0.0001", "--wait").Has(t, "report.error", "~cost limit")

	hold("d")
	shown := w.OK(t, "show", "scout")
	tab := w.Tab(shown.String("terminal"))
	tab.Type(t, "\x1b")
	w.Fails(t, 1, "user_interrupted", "wait", "scout").Has(t, "reports.0.text", "held at d")
	tab.Type(t, "say do it my way\r")
	orcatest.Eventually(t, "the user's round is recorded", func() bool { return w.OK(t, "show", "scout").Int("assignment") == 9 })
	round := w.Fails(t, 1, "user_interrupted", "wait", "scout").Has(t, "reports.0.text", "do it my way")
	if earlier := contentOf(t, round.String("reports.0.earlier_path")); !strings.Contains(earlier, "[User interjected] say do it my way") {
		t.Errorf("the round holds %q", earlier)
	}

	hold("e")
	w.OK(t, "send", "scout", "queued behind it")
	killAll(t, shown.Int("runner_pid"))
	w.Fails(t, 1, "exited", "wait", "scout").Has(t, "reports.#", "2", "reports.1.ending", "exited")
	w.AwaitState(t, "scout", "exited")
	w.Fails(t, 3, "specialist_exited", "send", "scout", "say again")
	w.OK(t, "send", "scout", "say again", "--resume", "--wait").Has(t, "report.text", "again")
	if resumed := awaitPrompt(t, w, "say again"); resumed.Users[0] != "error" {
		t.Errorf("the resumed conversation begins with %q", resumed.Users[0])
	}

	hold("f")
	w.Tab(w.OK(t, "show", "scout").String("terminal")).Close(t)
	w.Fails(t, 1, "exited", "wait", "scout")
	orcatest.Eventually(t, "Orca has let the tab go", func() bool { return w.Run(t, "attach", "scout").String("code") == "no_tab" })
	w.OK(t, "report", "scout", "--assignment", "4").Has(t, "text", delegatetest.Findings(200_000))
}

func TestADeadHostIsUnknownUntilItsRunnerIsDeadTooAndThenTheTranscriptSpeaks(t *testing.T) {
	w := newWorld(t, "pi")
	w.OK(t, "start", "writer", "hold gate", "--write", "src", "--target", "task")
	shown := w.OK(t, "show", "writer")
	signal := func(pid int, signal syscall.Signal) {
		if err := syscall.Kill(pid, signal); err != nil {
			t.Fatal(err)
		}
	}
	signal(shown.Int("host_pid"), syscall.SIGSTOP)
	w.Director.Open("gate")
	orcatest.Eventually(t, "Pi has saved its answer", func() bool {
		return strings.Contains(contentOf(t, shown.String("conversation.transcript")), "held at gate")
	})
	signal(shown.Int("runner_pid"), syscall.SIGSTOP)
	killAll(t, shown.Int("host_pid"))
	w.AwaitState(t, "writer", "unknown")
	w.Fails(t, 4, "contact_lost", "send", "writer", "more")
	w.Fails(t, 4, "contact_lost", "wait", "writer")
	w.Fails(t, 4, "contact_lost", "close", "writer")
	w.Fails(t, 3, "name_taken", "start", "writer", "a replacement")
	w.Fails(t, 3, "scope_overlap", "start", "other", "x", "--write", "src/a.go")
	killAll(t, shown.Int("runner_pid"))
	w.OK(t, "wait", "writer").Has(t, "reports.0.ending", "completed", "reports.0.text", "held at gate")
	wantPrompts(t, w, "hold gate")
}

func TestTheModelIsExactOrAQuestion(t *testing.T) {
	w := newWorld(t, "pi")
	agent := w.AsAgent("parent")
	held := agent.Fails(t, 3, "model_mismatch", "start", "fuzzy", "one", "--model", "deep").Has(t, "decider", "user", "status", "held")
	agent.Fails(t, 3, "needs_person", held.Next()...)
	agent.OK(t, "start", "fuzzy", "one", "--model", quick, "--wait").Has(t, "model", quick, "replayed", "true")

	held = agent.Fails(t, 3, "model_mismatch", "send", "fuzzy", "two", "--model", modeltest.Plain, "--effort", "high").Has(t, "message", "~effort off")
	w.OK(t, "list").Has(t, "specialists.0.state", "waiting_for_person")
	wantPrompts(t, w, "one")
	w.OK(t, held.Next()...)
	agent.OK(t, "wait").Has(t, "reports.0.model", modeltest.Provider+"/"+modeltest.Plain, "reports.0.effort", "off")
	agent.Fails(t, 2, "effort_unknown", "start", "other", "x", "--effort", "huge")

	agent.Fails(t, 3, "model_mismatch", "start", "never", "three", "--model", "nothing/at-all")
	agent.OK(t, "cancel", "never")
	agent.AwaitState(t, "never", "exited")
	wantPrompts(t, w, "one", "two")
}

func TestSteeringCorrectsTheRunningTurnOnce(t *testing.T) {
	w := newWorld(t, "pi")
	w.OK(t, "start", "builder", "pause gate")
	w.OK(t, "send", "builder", "--steer", "say corrected").Has(t, "assignment", "1", "replayed", "false")
	w.OK(t, "send", "builder", "--steer", "say corrected").Has(t, "replayed", "true")
	w.Director.Open("gate")
	w.OK(t, "wait").Has(t, "reports.#", "1", "reports.0.text", "corrected")
	if users := awaitPrompt(t, w, "say corrected").Users; len(users) != 2 {
		t.Errorf("the model got %q", users)
	}
	w.Fails(t, 1, "not_running", "send", "builder", "--steer", "too late")
}

func TestASwitchedConversationGetsNoBrief(t *testing.T) {
	w := newWorld(t, "pi")
	w.Tab(w.OK(t, "start", "scout", "one", "--wait").String("terminal")).Type(t, "/new\r")
	orcatest.Eventually(t, "the switch is seen", func() bool {
		return strings.Contains(w.OK(t, "show", "scout").String("question"), "another conversation")
	})
	w.Fails(t, 3, "conversation_changed", "send", "scout", "two")
	wantPrompts(t, w, "one")
}

func TestAForkStartsFromTheParentsConversation(t *testing.T) {
	w := newWorld(t, "pi")
	w.OK(t, "start", "parent", "remember the word plum", "--wait")
	transcript := w.OK(t, "show", "parent").String("conversation.transcript")
	w.Fails(t, 2, "fork_unavailable", "start", "child", "which word", "--fork")
	w.AsAgent("parent").With("PI_SESSION_FILE="+transcript).OK(t, "start", "child", "which word", "--fork", "--wait").Has(t, "report.text", "echo: which word")
	if users := awaitPrompt(t, w, "which word").Users; users[0] != "remember the word plum" {
		t.Errorf("the fork has %q", users)
	}
}

func TestATaskNeedsNoOrcaAndKeepsNoProcess(t *testing.T) {
	w := newWorld(t, "pi")
	w.Stop()
	outside := w.With("ORCA_PANE_KEY", "ORCA_TERMINAL_HANDLE", "ORCA_TAB_ID", "ORCA_WORKTREE_ID", "TERM_PROGRAM")
	outside.Fails(t, 5, "surface_native", "start", "probe", "one")
	outside.OK(t, "start", "probe", "hold gate", "--target", "task").Has(t, "terminal", "", "surface", "task")
	outside.Fails(t, 2, "cannot_steer", "send", "probe", "--steer", "x")
	w.Director.Open("gate")
	outside.OK(t, "wait").Has(t, "reports.0.text", "held at gate")
	orcatest.Eventually(t, "the host has gone", func() bool { return outside.OK(t, "show", "probe").Get("host_pid") == nil })
	outside.OK(t, "list").Has(t, "specialists.0.state", "idle")
	outside.OK(t, "send", "probe", "two", "--wait")
	outside.OK(t, "send", "probe", "three", "--wait")
	if users := awaitPrompt(t, w, "three").Users; len(users) != 3 {
		t.Errorf("the conversation has %q", users)
	}
	outside.Fails(t, 1, "no_tab", "attach", "probe")
}

func TestChecksSendFailuresBackAndComeWithTheReport(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Script: func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.Contains(r.LastUser, "Judge whether"):
			return modeltest.Reply{Text: "Fine.\n\nSTATUS: done\nVERDICT: pass"}
		case strings.Contains(r.LastUser, "test -f") && len(r.ToolResults) == 0:
			return r.Write("fixed.txt", "yes")
		}
		return modeltest.Reply{Text: "done"}
	}})
	w.WriteFile(t, ".orca-delegate.yaml", "checks:\n  exists: {command: test -f fixed.txt, mandatory: true}\n  never: {command: 'false', fix_rounds: 1}\n  sound: {judge: reviewer}\n")
	agent := w.AsAgent("parent")
	untrusted := agent.Fails(t, 3, "project_untrusted", "start", "builder", "build", "--write", "*.txt")
	agent.Fails(t, 3, "needs_person", untrusted.Next()...)
	wantTabs(t, w, 1)
	w.OK(t, untrusted.Next()...)

	agent.OK(t, "start", "builder", "build", "--write", "*.txt", "--check", "sound", "--wait").Has(t,
		"report.checks.0.judge", "reviewer", "report.checks.0.passed", "true",
		"report.checks.1.command", "test -f fixed.txt", "report.checks.1.passed", "true", "report.checks.1.round", "1", "report.checks.1.revision", "~+")
	before := len(w.Prompts())
	agent.OK(t, "send", "builder", "more", "--check", "never", "--wait").Has(t, "report.checks.0.passed", "false", "report.checks.0.exit_status", "1")
	if rounds := len(w.Prompts()) - before; rounds != 2 {
		t.Errorf("%d prompts for one fix round", rounds)
	}
	w.OK(t, "show", "builder").Has(t, "receipts.0.checks.1.result", "passed", "receipts.0.fix_rounds", "1", "receipts.1.checks.0.result", "failed")
	if out := w.Plain(t, "show", "builder").Stdout; !strings.Contains(out, "checks: never failed, exists passed; fix rounds: 1") {
		t.Errorf("show hides the checks:\n%s", out)
	}
	for _, args := range [][]string{{"list"}, {"wait", "builder"}} {
		if out := w.Plain(t, args...).Stdout; !strings.Contains(out, "CHECKS FAILED") {
			t.Errorf("%s hides the failure:\n%s", args[0], out)
		}
	}
	if _, err := os.Stat(filepath.Join(w.Workspace, "fixed.txt")); err != nil {
		t.Error(err)
	}
}

func TestAnAnswerThatPiCouldNotSaveIsNoCompletion(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "sh true ; hold gate")
	w.Model.WaitFor(t, func(r modeltest.Request) bool { return len(r.ToolResults) > 0 })
	transcript := w.OK(t, "show", "scout").String("conversation.transcript")
	orcatest.Eventually(t, "the tool call has been read", func() bool { return w.OK(t, "peek", "scout").Int("usage.output_tokens") > 0 })
	if err := errors.Join(os.Remove(transcript), os.Symlink(os.DevNull, transcript)); err != nil {
		t.Fatal(err)
	}
	w.Director.Open("gate")
	w.Fails(t, 1, "failed", "wait").Has(t, "reports.0.error", "~could not save")
}
