package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

func TestABriefThatArrivesWithoutItsBeginningIsReported(t *testing.T) {
	w := newWorld(t, "pi")
	w.WriteFile(t, filepath.Join(w.Home, ".pi/agent/extensions/drop.ts"),
		`export default (pi) => pi.on("input", (event) => ({ action: "transform", text: event.text.slice(1024) }))`)
	brief := "Do not push." + strings.Repeat(".", 1012) + "Fix the parser.."
	w.Fails(t, 3, "brief_altered", "start", "scout", brief).Has(t, "delivery", "altered")
	awaitPrompt(t, w, "Fix the parser")
	w.Run(t, "wait").Has(t, "reports.0.gaps.#", "1")
	wantPrompts(t, w, brief[1024:])
}

func TestATrustDialogInANewWorktreeHoldsTheBriefUntilItIsAnswered(t *testing.T) {
	t.Parallel() // it mostly waits
	w := newWorld(t, "codex")
	start := []string{"start", "scout", "say Mapped", "--runner", "codex", "--worktree", "fresh", "--wait"}
	blocked := w.Fails(t, 3, "waiting_for_person", start...).Has(t, "decider", "user", "message", "~trust", "terminal", "~term_")
	tab := w.Tab(blocked.String("terminal"))
	tab.WaitForText(t, "rust this folder")
	if wantPrompts(t, w); !w.Real && w.Log(t).Typed("") != "" {
		t.Errorf("the dialog got %q", w.Log(t).Typed(""))
	}
	tab.Type(t, "\r")
	w.AwaitState(t, "scout", "idle")
	w.OK(t, start...).Has(t, "replayed", "true", "terminal", tab.Handle, "report.text", "Mapped")
	if len(w.Prompts()) != 1 {
		t.Errorf("prompts: %q", w.Prompts())
	}
}

func TestALoginScreenIsAQuestionAndGetsNoKeys(t *testing.T) {
	t.Parallel() // it mostly waits
	w := newWorld(t, "codex")
	modeltest.Trust(t, w.Home, w.Workspace)
	config := filepath.Join(w.Home, ".codex/config.toml")
	w.WriteFile(t, config, strings.Replace(contentOf(t, config), "wire_api", "requires_openai_auth = true\nwire_api", 1))
	blocked := w.Fails(t, 3, "waiting_for_person", "start", "scout", "say Mapped", "--runner", "codex").Has(t, "message", "~login")
	w.Tab(blocked.String("terminal")).WaitForText(t, "Sign in")
	if wantPrompts(t, w); !w.Real && w.Log(t).Typed("") != "" {
		t.Errorf("the screen got %q", w.Log(t).Typed(""))
	}
}

func TestAnUpdateScreenGetsNoKeysAndTheBriefFollowsItOnce(t *testing.T) {
	t.Parallel() // it mostly waits
	wrappers := t.TempDir()
	w := delegatetest.New(t, delegatetest.Options{Runners: []string{"codex"}, Options: orcatest.Options{Path: []string{wrappers}}})
	modeltest.Trust(t, w.Home, w.Workspace)
	w.WriteFile(t, filepath.Join(wrappers, "codex"), fmt.Sprintf(
		"#!/bin/sh\nprintf 'Update now? '\nread answer\n[ \"$answer\" = later ] && PATH=%q exec codex \"$@\"\n",
		strings.Join(append(modeltest.Require(t, "codex"), "/usr/bin", "/bin"), ":")))
	start := []string{"start", "scout", "say Mapped", "--runner", "codex", "--wait"}
	tab := w.Tab(w.Fails(t, 3, "waiting_for_person", start...).Has(t, "message", "~update").String("terminal"))
	tab.WaitForText(t, "Update now?")
	wantPrompts(t, w)
	tab.Type(t, "later\r") // any key before these would spoil the answer
	w.AwaitState(t, "scout", "idle")
	w.OK(t, start...).Has(t, "replayed", "true", "terminal", tab.Handle, "report.text", "Mapped")
	if len(w.Prompts()) != 1 {
		t.Errorf("prompts: %q", w.Prompts())
	}
}

func TestARunnerWithItsHooksOffFailsBeforeTheBrief(t *testing.T) {
	w := newWorld(t, "claude")
	w.WriteFile(t, ".claude/settings.json", `{"disableAllHooks": true}`)
	for _, target := range []string{"orca", "task"} {
		if out := w.Run(t, "start", target, "Map it", "--runner", "claude", "--target", target); out.Exit == 0 {
			t.Fatal(out.Stdout)
		} else {
			out.Has(t, "code", "runner_unsuitable", "message", "~settings.json")
		}
	}
	wantPrompts(t, w)
}

func TestAWorktreeWhoseCreationGotNoAnswerIsNotMadeTwice(t *testing.T) {
	for _, transport := range []string{"auto", "cli"} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			caller := w.With("ORCA_DELEGATE_TRANSPORT=" + transport)
			lift := w.Fault(t, orcatest.Fault{Method: "worktree.create", DropReply: true})
			unknown := caller.Fails(t, 4, "launch_unknown", "start", "scout", "one", "--worktree", "review")
			lift()
			caller.OK(t, unknown.Next()...).Has(t, "stage", "turn_started")
			if made, _ := os.ReadDir(filepath.Join(w.Home, "orca/workspaces", filepath.Base(w.Workspace))); len(made) != 1 {
				t.Errorf("worktrees: %v", made)
			}
			wantTabs(t, w, 3) // with the shell that Orca opens in a new worktree
		})
	}
}

func TestAChildsClaimOfSuccessStartsNoDependentStep(t *testing.T) {
	claimed, goOn := make(chan struct{}, 1), make(chan struct{})
	w := newPlanWorld(t, func(r modeltest.Request, _ string, attempt int) stepTurn {
		if attempt == 1 && strings.Contains(strings.Join(r.ToolResults, ""), "the child has reported") {
			claimed <- struct{}{}
		}
		moreWork := r.Shell("true")
		moreWork.Hold = goOn
		return stepTurn{status: "blocked", calls: []modeltest.Reply{r.Shell("sh -c 'orca-delegate finish --status done early' && echo the child has reported"), moreWork}}
	})
	plan := w.Begin(t, "plan", "run", "--plan", twoSteps)
	select {
	case <-claimed:
	case <-plan.Done():
		t.Fatal(plan.Wait(t))
	}
	w.Fails(t, 6, "pending", "wait", "--timeout", "300ms")
	close(goOn)
	step := delegatetest.Parse(t, plan.Wait(t)).Has(t, "code", "step_blocked", "steps.1.state", "waiting").String("steps.0.specialist")
	w.OK(t, "report", step).Has(t, "status", "blocked", "superseded.0", "done: early")
	w.wantOrder(t, "one")
}

func TestAPlanLeavesThePanesRunBound(t *testing.T) {
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn { return stepTurn{} })
	run := orcaIn(t, w.Terminal, "orchestration", "run-create", "--objective", "by hand").String("result.run.id")
	task := orcaIn(t, w.Terminal, "orchestration", "task-create", "--spec", "theirs").String("result.task.id")
	worker := w.NewTab(t)
	preamble := orcaIn(t, w.Terminal, "orchestration", "dispatch", "--task", task, "--to", worker.Handle, "--return-preamble").String("result.preamble")

	w.OK(t, "plan", "run", "--plan", twoSteps).Has(t, "state", "accepted")
	awaitDriveExit(t, w.World)
	worker.Run(t, orcatest.Command{Args: []string{"sh", "-c", byHand(preamble, "succeeded")}})
	orcaIn(t, w.Terminal, "orchestration", "check").Has(t, "result.runId", run, "result.count", "1", "result.messages.0.body", "by hand: succeeded")
}
