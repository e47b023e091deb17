package main_test

import (
	"slices"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
)

func newerWorld(t *testing.T) *delegatetest.World {
	t.Helper()
	return delegatetest.New(t, delegatetest.Options{Options: orcatest.Options{Version: orcatest.New}})
}

func TestNewerOrcaHasConditionalReferences(t *testing.T) {
	w := newerWorld(t)
	w.OK(t, "guide", "orchestration").Has(t, "references", `["recovery"]`)
	want := w.Terminal.Run(t, orcatest.Command{Args: []string{"orca", "skills", "get", "orchestration", "--reference", "recovery", "--json"}})
	w.OK(t, "guide", "orchestration", "--reference", "references/recovery.md").Has(t, "markdown", delegatetest.Parse(t, want).String("markdown"))
	w.Fails(t, 2, "reference_unknown", "guide", "orchestration", "--reference", "recover")
}

func TestSupervisionOnNewerOrca(t *testing.T) {
	for _, transport := range []string{"auto", "cli"} {
		t.Run(transport, func(t *testing.T) {
			w := newerWorld(t)
			caller := w.With("ORCA_DELEGATE_TRANSPORT=" + transport)
			asked := caller.Fails(t, 3, "question", "start", "builder", "ask Which store? ; finish done ; say Built", "--supervise", "--wait")
			orcatest.Eventually(t, "the question in Orca", func() bool { return len(w.Log(t).Requests("orchestration.ask")) > 1 })
			caller.OK(t, "answer", "builder", "The new one", "--wait").Has(t, "reports.0.status", "done", "mail", "")
			awaitDriveExit(t, w)

			log := w.Log(t)
			for _, command := range log.Commands() {
				if command.Args[0] == "orchestration" && !slices.Contains(command.Args, "--full") {
					t.Errorf("%q asks for concise JSON", command.Args)
				}
			}
			for _, check := range log.Requests("orchestration.check") {
				if check.Params.Text("ack") != "" {
					t.Errorf("mail that was acknowledged on reading was acknowledged again: %v", check.Params)
				}
			}
			if post := log.Requests("orchestration.ask")[0].Params; post.Int("timeoutMs", 0) != 1 {
				t.Errorf("the question was posted with a wait: %v", post)
			}
			if len(log.Requests("orchestration.workerRetain")) != 1 {
				t.Error("the worker was left to automatic release")
			}
			if len(log.Requests("terminal.create")) != 1 || len(log.Requests("orchestration.workerStart"))+len(log.Requests("agent.")) != 0 {
				t.Error("the launch left the surface to Orca's settings, which may choose a chat")
			}
			tasksOf(t, w, asked.String("run")).Has(t, "result.tasks.0.status", "completed")
			wantTabs(t, w, 2)
		})
	}
}

func TestAWorkerOfNewerOrcaIsRefusedBeforeItStartsAnother(t *testing.T) {
	w := newerWorld(t)
	worker := w.NewTab(t)
	orcaIn(t, w.Terminal, "orchestration", "run-create", "--objective", "Build")
	task := orcaIn(t, w.Terminal, "orchestration", "task-create", "--spec", "Build").String("result.task.id")
	orcaIn(t, w.Terminal, "orchestration", "dispatch", "--task", task, "--to", worker.Handle)

	asked := w.In(worker).Fails(t, 3, "nested_worker", "start", "scout", "Map it", "--supervise")
	wantTabs(t, w, 2)
	if tasks := w.Log(t).Requests("orchestration.taskCreate"); len(tasks) != 1 {
		t.Fatalf("%d Tasks", len(tasks))
	}
	w.OK(t, asked.Next()...) // wrongly: the limit was not raised
	w.In(worker).Fails(t, 1, "nested_worker_depth_exceeded", "start", "scout", "Map it", "--supervise")
	wantPrompts(t, w)
	w.In(worker).OK(t, "start", "other", "Map it", "--wait")
}

func TestAChatSessionAsTheCaller(t *testing.T) {
	w := newerWorld(t)
	chat := func(id string) delegatetest.Caller {
		return w.With("ORCA_AGENT_SESSION_ID="+id, "ORCA_STRUCTURED_SESSION=1", "ORCA_CLI_COMMAND="+w.CLI, "ORCA_PANE_KEY", "ORCA_TERMINAL_HANDLE")
	}
	chat("one").Fails(t, 3, "surface_ambiguous", "start", "scout", "Map it").Has(t, "message", "~chat session")
	start := []string{"start", "scout", "Map it", "--target", "orca", "--workspace", "current", "--wait"}
	w.OK(t, chat("one").Fails(t, 3, "workspace_chosen", start...).Next()...)
	chat("one").Fails(t, 2, "needs_tab", append(start, "--supervise")...)
	wantTabs(t, w, 1)
	chat("one").OK(t, start...).Has(t, "place", "chosen, not proven", "report.text", "echo: Map it")
	chat("two").Fails(t, 3, "not_owner", "send", "scout", "More")
	chat("one").OK(t, "send", "scout", "More", "--wait")
}
