package main_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners/modeltest"
)

// runnerScript is a model that does what the last words of a brief say, and otherwise gives a long report.
func runnerScript(report string) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Model != modeltest.Quick:
			return modeltest.Reply{Status: http.StatusBadRequest, Text: "there is no model " + r.Model}
		case strings.Contains(r.LastUser, "please fail"):
			return modeltest.Reply{Status: http.StatusBadRequest, Text: "the provider says no"}
		case strings.Contains(r.LastUser, "please hang"):
			return modeltest.Reply{Text: "So far\n", Hold: make(chan struct{})}
		default:
			return modeltest.Reply{Text: report}
		}
	}
}

func TestEveryRunnerKeepsThePromises(t *testing.T) {
	for runner, provider := range map[string]string{
		"pi": modeltest.Provider + "/", "opencode": modeltest.Provider + "/", "claude": "", "codex": "",
	} {
		for _, target := range []string{"orca", "task"} {
			t.Run(runner+"/"+target, func(t *testing.T) {
				t.Parallel()
				runnerStory(t, runner, provider, target)
			})
		}
	}
}

func runnerStory(t *testing.T, runner, provider, target string) {
	report := strings.Repeat("A finding, with \"quotes\" and é, of about fifty bytes.\n\n", 3700) + "The end."
	w := delegatetest.New(t, delegatetest.Options{Runners: []string{runner}, Script: runnerScript(report)})
	modeltest.Trust(t, w.Home, w.Workspace)
	start := func(name, model string) []string {
		return []string{"start", name, "--file", "-", "--wait", "--runner", runner, "--target", target, "--model", provider + model, "--effort", "low"}
	}
	hang := func(brief string) modeltest.Request {
		w.OK(t, "send", "scout", brief).Has(t, "stage", "turn_started")
		return w.Model.WaitFor(t, func(r modeltest.Request) bool { return strings.Contains(r.LastUser, brief) })
	}

	brief := "!/@- no command\n" + strings.Repeat("tab\t \"q\" 'q' `x` $(touch x) \\n <b> & é 漢 🙂\n", 2000) + "the end"
	w.Stdin(brief).OK(t, start("scout", modeltest.Quick)...).Has(t, "runner", runner, "delivery", "exact", "digest", reports.Digest(brief),
		"report.model", provider+modeltest.Quick, "report.effort", "low", "report.ending", "completed", "report.digest", reports.Digest(report))
	if first := w.Model.Requests()[0]; !strings.HasSuffix(first.LastUser, brief) || first.Effort != "low" {
		t.Errorf("the model got %d of %d bytes, at effort %q", len(first.LastUser), len(brief), first.Effort)
	}

	failed := w.Run(t, "send", "scout", "please fail", "--wait").Has(t, "report.ending", "failed", "report.error", "~the provider says no")
	if failed.Exit != 1 {
		t.Errorf("a failed turn exits with %d", failed.Exit)
	}

	hang("please hang once")
	w.OK(t, "cancel", "scout")
	w.Run(t, "wait", "scout").Has(t, "reports.0.ending", "cancelled")

	if request := hang("please hang again"); !strings.Contains(request.Users[0], brief) {
		t.Error("a follow-up is in another conversation")
	}
	agent, err := os.FindProcess(w.OK(t, "show", "scout").Int("runner_pid"))
	if err != nil || agent.Pid <= 0 || agent.Kill() != nil {
		t.Fatalf("cannot kill the agent %v: %v", agent, err)
	}
	w.Run(t, "wait", "scout").Has(t, "reports.0.ending", "exited")

	before := len(w.Model.Requests())
	if wrong := w.Stdin("go").Run(t, start("lost", "missing-9")...); wrong.Exit == 0 || !strings.Contains(wrong.Stdout, "missing-9") {
		t.Errorf("a wrong model gave %+v", wrong.Result)
	}
	for _, request := range w.Model.Requests()[before:] {
		if request.Model != "missing-9" {
			t.Errorf("%s stood in for the wrong model", request.Model)
		}
	}
	w.OK(t, "close", "lost")
}

func TestADescribedRunnerInATab(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Runners: []string{"pi"}, Script: func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) > 0 {
			return modeltest.Reply{Text: "It is in the file."}
		}
		_, rest, _ := strings.Cut(r.LastUser, "to this file: ")
		return r.Write(strings.Fields(rest)[0], strings.Repeat("more ", len(r.Users)))
	}})
	w.WriteFile(t, filepath.Join(w.Journal, "config.yaml"), `
runners:
  other:
    start: pi --session-id {session} -- {brief}
    resume: pi --session {session} -- {brief}
`)
	w.OK(t, "start", "scout", "/look", "--runner", "other", "--wait").Has(t, "delivery", "unverified", "report.text", "more \n")
	w.OK(t, "send", "scout", "again", "--wait").Has(t, "report.text", "more more \n")
}

func TestRunnersWithoutOurToolsReportInTheirFinalAnswer(t *testing.T) {
	for _, runner := range []string{"claude", "codex", "opencode"} {
		t.Run(runner, func(t *testing.T) {
			w := newWorld(t, runner)
			modeltest.Trust(t, w.Home, w.Workspace)
			run := w.OK(t, "start", "scout", `say Found it.\n\nSTATUS: done\nSUMMARY: all there`, "--runner", runner, "--supervise", "--wait").Has(t,
				"report.status", "done", "report.summary", "all there").String("run")
			tasksOf(t, w, run).Has(t, "result.tasks.0.status", "completed")
			w.Fails(t, 1, "unreported", "send", "scout", "say no status", "--wait")
		})
	}
}
