package main_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/receipts"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners/modeltest"
)

func tasksOf(t *testing.T, w *delegatetest.World, run string) delegatetest.Output {
	t.Helper()
	return orcaIn(t, w.Terminal, "orchestration", "task-list", "--run", run)
}

func awaitDriveExit(t *testing.T, w *delegatetest.World) {
	t.Helper()
	lease := specialists.MailboxOf(&receipts.Journal{Home: w.Journal}, w.Terminal.Getenv("ORCA_PANE_KEY")).Lease()
	orcatest.Eventually(t, "the drive has exited", func() bool { return !lease.Taken() })
}

// byHand is the command that Orca's preamble gives a worker, with its ids read from that preamble.
func byHand(preamble, outcome string) string {
	_, ids, _ := strings.Cut(preamble, "--task-id ")
	words := strings.Fields(ids)
	return fmt.Sprintf("orca orchestration send --type worker_done --subject s --body 'by hand: %s' --task-id %s --dispatch-id %s --outcome %[1]s", outcome, words[0], words[2])
}

func TestScoutsBriefImplementerAndReviewerAcrossARestart(t *testing.T) {
	w := newWorld(t, "pi")
	calls, read := 0, 0
	call := func(exit int, args ...string) string {
		t.Helper()
		out := w.Plain(t, args...)
		if out.Exit != exit {
			t.Fatalf("%q: %+v", args, out)
		}
		calls, read = calls+1, read+len(out.Stdout)+len(out.Stderr)
		return out.Stdout + out.Stderr
	}
	const small = `- The store has no lock.\n- Its tests use a fake clock.`
	call(0, "start", "wide", "finish done ; big 200000", "--role", "scout", "--supervise")
	call(0, "start", "narrow", "finish done ; say "+small, "--role", "scout", "--supervise")
	call(0, "wait")
	read -= len(delegatetest.Findings(200_000)) + len(small)
	draft := call(0, "brief", "new", "--from", "wide,narrow")
	read -= len(draft) // it goes to a file, not through the coordinator
	brief := w.WriteFile(t, filepath.Join(t.TempDir(), "brief.md"), draft+"\nask Which lock? ; write store.go ; finish done ; say built")
	if asked := call(3, "start", "builder", "--file", brief, "--write", "*.go", "--supervise", "--wait"); !strings.Contains(asked, "Which lock?") {
		t.Fatal(asked)
	}
	w.Restart()
	call(0, "answer", "builder", "A mutex", "--wait")
	call(0, "start", "reviewer", "finish done_with_concerns ; say Missing a test.", "--role", "reviewer", "--from", "builder", "--supervise", "--wait")
	call(0, "send", "builder", "write store_test.go ; finish done ; say fixed", "--from", "reviewer", "--wait")
	call(0, "send", "reviewer", "finish done ; say Good.", "--wait")
	if t.Logf("%d calls, %d tokens besides the reports", calls, read/4); read/4 >= 3000 {
		t.Errorf("the coordinator read %d tokens", read/4)
	}

	w.Model.WaitFor(t, func(r modeltest.Request) bool { return strings.Join(r.ToolResults, "") == "A mutex" })
	if fix := awaitPrompt(t, w, "store_test.go"); len(fix.Users) != 2 || !strings.Contains(fix.LastUser, "Missing a test.") || !strings.Contains(fix.LastUser, "worker_done") {
		t.Errorf("the fix came as message %d: %s", len(fix.Users), fix.LastUser)
	}
	shown := w.OK(t, "show", "builder").Has(t, "worker", "retained", "receipts.1.channel", "~extension")
	tasks := tasksOf(t, w, shown.String("receipts.0.run")).Has(t, "result.tasks.#", "6")
	for i := range 6 {
		tasks.Has(t, fmt.Sprintf("result.tasks.%d.status", i), "completed", fmt.Sprintf("result.tasks.%d.result", i), "~worker_report")
	}
	w.OK(t, "report", "builder").Has(t, "task", shown.String("receipts.1.task"), "dispatch", "~ctx_", "conversation", shown.String("conversation.id"), "revision.dirty", "true")
	awaitDriveExit(t, w)
	orcaIn(t, w.Terminal, "orchestration", "check", "--peek").Has(t, "result.count", "0")
	w.OK(t, "wait").Has(t, "mail", "")
}

func TestATurnWithoutAReportIsNeitherSuccessNorFailure(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "a", "finish done", "--supervise")
	w.OK(t, "start", "b", "finish blocked", "--supervise")
	run := w.OK(t, "start", "c", "say STATUS: done", "--supervise").String("run")
	w.Fails(t, 1, "unreported", "wait").Has(t, "reports.0.ending", "completed", "reports.1.status", "blocked", "reports.2.ending", "unreported", "reports.2.text", "STATUS: done")
	tasksOf(t, w, run).Has(t, "result.tasks.0.status", "completed", "result.tasks.1.status", "failed", "result.tasks.2.status", "dispatched")

	refused := w.Fails(t, 3, "unreported", "send", "c", "finish done")
	w.OK(t, refused.Next()...)
	w.OK(t, "send", "c", "finish done", "--wait").Has(t, "task", "~task_")
	if len(w.Prompts()) != 4 {
		t.Errorf("prompts: %.100q", w.Prompts())
	}
}

func TestAReportOutlastsAnOutage(t *testing.T) {
	w := newWorld(t)
	receipt := w.OK(t, "start", "a", "finish done ; hold gate", "--supervise")
	w.Stop()
	w.Director.Open("gate")
	orcatest.Eventually(t, "the report is stored", func() bool {
		stored, _ := filepath.Glob(filepath.Join(filepath.Dir(receipt.String("result")), "report.json"))
		return len(stored) == 1
	})
	w.Fails(t, 6, "pending", "wait", "--timeout", "200ms")
	w.Restart()
	w.OK(t, "wait").Has(t, "reports.#", "1", "reports.0.text", "held at gate")
	tasksOf(t, w, receipt.String("run")).Has(t, "result.tasks.0.status", "completed")
	if len(w.Prompts()) != 1 {
		t.Errorf("prompts: %.100q", w.Prompts())
	}
}

func TestDeniedAccessIsNamedAndTheReportKept(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "a", "finish done ; hold gate", "--supervise")
	w.Fault(t, orcatest.Fault{DenyAccess: true})
	w.Director.Open("gate")
	w.Fails(t, 1, "unreported", "wait").Has(t, "reports.0.status", "done", "reports.0.text", "held at gate", "reports.0.error", "~denied")
}

func TestMailIsStoredBeforeItIsAcknowledgedAndSurfacesOnce(t *testing.T) {
	w := newWorld(t)
	run := w.OK(t, "start", "a", "pause gate ; finish done", "--supervise").String("run")
	w.OK(t, "start", "b", "pause gate ; ask Which one? ; finish done", "--supervise")
	stranger := w.NewTab(t)
	lift := w.Fault(t, orcatest.Fault{Method: "orchestration.check", DropReply: true})
	orcaIn(t, stranger, "orchestration", "send", "--to", "run:"+run, "--subject", "hello", "--body", "from a stranger")
	killAll(t, drivesOf(t, w)...)
	w.Director.Open("gate")
	w.AwaitState(t, "a", "idle")
	lift()

	var seen string
	orcatest.Eventually(t, "everything has surfaced", func() bool {
		out := w.Run(t, "wait")
		if seen += out.Stdout; out.String("code") == "question" {
			w.OK(t, "answer", "b", "The first")
		}
		return out.Exit == 0 && strings.Contains(seen, "from a stranger")
	})
	awaitDriveExit(t, w)
	seen += w.OK(t, "wait").Stdout
	for _, once := range []string{"from a stranger", "Which one?", `"specialist":"a"`, `"specialist":"b"`} {
		if strings.Count(seen, once) != 1 {
			t.Errorf("%s surfaced %d times in %s", once, strings.Count(seen, once), seen)
		}
	}
}

func TestAWorkerNeedsToRememberNothing(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "a", `sh env -i HOME="$HOME" `+w.Binary+" finish --status done_with_concerns forgetful", "--supervise", "--wait").Has(t,
		"report.status", "done_with_concerns", "report.summary", "forgetful")
}

func TestAWorkerMayFollowThePreambleByHandAndItsLastWordDecides(t *testing.T) {
	director := &delegatetest.Director{}
	w := delegatetest.New(t, delegatetest.Options{Script: func(r modeltest.Request) modeltest.Reply {
		r.LastUser = strings.NewReplacer("SUCCEED", byHand(r.LastUser, "succeeded"), "FAIL", byHand(r.LastUser, "failed")).Replace(r.LastUser)
		return director.Script(r)
	}})
	w.Fails(t, 3, "question", "start", "a", "sh orca orchestration ask --question Really --timeout-ms 60000 ; sh SUCCEED ; say ok", "--supervise", "--wait").Has(t, "message", "~Really")
	w.OK(t, "answer", "a", "Quite")
	w.OK(t, "wait").Has(t, "reports.0.status", "done", "reports.0.summary", "by hand: succeeded")

	w.OK(t, "send", "a", "sh SUCCEED ; pause gate ; sh FAIL ; say it broke")
	w.Model.WaitFor(t, func(r modeltest.Request) bool { return len(r.Users) == 2 && len(r.ToolResults) > 0 })
	w.Fails(t, 6, "pending", "wait", "--timeout", "300ms")
	director.Open("gate")
	w.OK(t, "wait").Has(t, "reports.0.status", "failed", "reports.0.superseded.0", "done: by hand: succeeded")

	w.OK(t, "send", "a", "sh SUCCEED ; finish blocked", "--wait").Has(t, "report.status", "blocked", "report.superseded.0", "done: by hand: succeeded")
}

func TestAnotherPanesReportSettlesNothing(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "a", "hold gate", "--supervise")
	w.NewTab(t).Run(t, orcatest.Command{Args: []string{"sh", "-c", byHand(awaitPrompt(t, w, "hold gate").LastUser, "succeeded")}})
	w.Fails(t, 3, "mail", "wait").Has(t, "mail.0.type", "worker_done")
	w.Director.Open("gate")
	w.Fails(t, 1, "unreported", "wait")
}

func TestThePanesRunIsReusedAndItsMailStillArrives(t *testing.T) {
	w := newWorld(t)
	run := orcaIn(t, w.Terminal, "orchestration", "run-create", "--objective", "by hand").String("result.run.id")
	task := orcaIn(t, w.Terminal, "orchestration", "task-create", "--spec", "theirs").String("result.task.id")
	worker := w.NewTab(t)
	preamble := orcaIn(t, w.Terminal, "orchestration", "dispatch", "--task", task, "--to", worker.Handle, "--return-preamble").String("result.preamble")

	w.OK(t, "start", "ours", "finish done ; hold gate", "--supervise").Has(t, "run", run)
	// A worker that coordinates in turn gets a Run of its own, and still reports to the first.
	if nested := w.In(worker).Run(t, "start", "nested", "finish done", "--supervise", "--wait"); nested.String("run") == run || nested.Exit != 0 && w.Version == orcatest.Old {
		t.Fatal(nested.Stdout)
	}
	worker.Run(t, orcatest.Command{Args: []string{"sh", "-c", byHand(preamble, "succeeded")}})
	w.Fails(t, 3, "mail", "wait").Has(t, "mail.#", "1", "mail.0.body", "by hand: succeeded")
	w.Director.Open("gate")
	w.OK(t, "wait").Has(t, "mail", "", "reports.0.status", "done")
}

func TestQuestionsResumeAndAHandoffRecordsABlocker(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "alone", "ask Which one?")
	w.OK(t, "wait").Has(t, "reports.0.blockers.0", "Which one?", "reports.0.text", "~nobody is listening")

	asking := "sh orca-delegate ask Why --timeout 100ms ; sh orca-delegate ask Why"
	run := w.Fails(t, 3, "question", "start", "a", asking+" ; finish done", "--supervise", "--wait").String("run")
	w.Model.WaitFor(t, func(r modeltest.Request) bool {
		return strings.Contains(strings.Join(r.ToolResults, ""), "no answer yet")
	})
	var inbox delegatetest.Output
	orcatest.Eventually(t, "Orca has the question", func() bool {
		inbox = orcaIn(t, w.Terminal, "orchestration", "inbox", "--terminal", "run:"+run)
		return inbox.Int("result.count") == 1
	})
	orcaIn(t, w.Terminal, "orchestration", "reply", "--id", inbox.String("result.messages.0.id"), "--body", "Because")
	w.Model.WaitFor(t, func(r modeltest.Request) bool { return strings.HasPrefix(strings.Join(r.ToolResults, ""), "Because") })
	w.OK(t, "wait", "a").Has(t, "reports.0.blockers", "")
	w.Fails(t, 1, "no_question", "answer", "a", "again")
}

func TestOrcaTypesNothingIntoTheCoordinator(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Options: orcatest.Options{Window: true}})
	w.Fails(t, 3, "question", "start", "a", "ask Why ; finish done", "--supervise", "--wait")
	w.OK(t, "answer", "a", "Because")
	w.OK(t, "wait")
	awaitDriveExit(t, w)
	if typed := w.Log(t).Typed(""); typed != "" {
		t.Errorf("Orca typed %q", typed)
	}
}

func TestAWriterGetsEverythingThatTheScoutsFound(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "one", `say - The store has no lock.\n- Its tests use a fake clock.`, "--role", "scout", "--wait")
	w.OK(t, "start", "two", "hold gate", "--role", "planner", "--read-only")
	w.Fails(t, 3, "handoff_incomplete", "start", "builder", "x", "--write", "src", "--from", "one").Has(t, "message", "~has not finished")
	w.Director.Open("gate")
	w.OK(t, "wait", "two")
	w.Fails(t, 3, "handoff_incomplete", "start", "builder", "x", "--write", "src", "--from", "one").Has(t, "message", "~left out")

	native := w.WriteFile(t, "native.md", "A native child saw a race.\n") + "#child-7/turn-2"
	draft := w.OK(t, "brief", "new", "--from", "one,two,"+native).Has(t, "brief", "~child-7").String("brief")
	w.OK(t, "brief", "check", w.WriteFile(t, "brief.md", draft))
	w.Fails(t, 3, "brief_incomplete", "brief", "check", w.WriteFile(t, "brief.md", strings.Replace(draft, "Its tests use a fake clock.", "", 1))).Has(t, "missing.#", "1")
	w.Fails(t, 3, "brief_incomplete", "brief", "check", w.WriteFile(t, "mine.md", "The store has no lock."), "--from", "one")

	w.OK(t, "start", "builder", "say ok", "--write", "src", "--from", "one,"+native, "--without", "two", "--wait")
	if prompt := awaitPrompt(t, w, "say ok").LastUser; !strings.Contains(prompt, "fake clock") || !strings.Contains(prompt, "saw a race") {
		t.Errorf("the writer got %q", prompt)
	}
	w.OK(t, "start", "later", "say ok", "--write", "docs")
}
