package main_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners/modeltest"
	"orca-delegate/surface"
)

// stepTurn is what the scripted model does with one packet: its tool calls, then finish, then its answer.
type stepTurn struct {
	calls           []modeltest.Reply
	status, verdict string // an empty status is done, and "none" gives none
	text            string
	hold            <-chan struct{}
}

// planWorld scripts a model by step and attempt.
type planWorld struct {
	*delegatetest.World
	mutex   sync.Mutex
	packets map[string][]string // by step
	calls   map[string]int      // made so far, by step
	order   []string
}

func newPlanWorld(t testing.TB, turnOf func(r modeltest.Request, step string, attempt int) stepTurn, runners ...string) *planWorld {
	t.Helper()
	w := &planWorld{packets: map[string][]string{}, calls: map[string]int{}}
	title := regexp.MustCompile(`# Step (\S+) of the plan`)
	w.World = delegatetest.New(t, delegatetest.Options{Runners: runners, Script: func(r modeltest.Request) modeltest.Reply {
		match := title.FindStringSubmatch(r.LastUser)
		if match == nil {
			return delegatetest.Echo(r)
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		step := match[1]
		if w.calls[step]++; len(r.ToolResults) == 0 {
			w.packets[step], w.calls[step], w.order = append(w.packets[step], r.LastUser), 0, append(w.order, step)
		}
		turn := turnOf(r, step, len(w.packets[step]))
		if turn.status == "" {
			turn.status = "done"
		}
		if turn.text == "" {
			turn.text = "Report of " + step + ".\nEvidence: I looked."
		}
		if turn.status != "none" && slices.Contains(r.Tools, "finish") {
			turn.calls = append(turn.calls, modeltest.Tool("finish", map[string]string{"status": turn.status, "verdict": turn.verdict, "summary": "Summary of " + step}))
		} else if turn.status != "none" {
			turn.text += "\n\nSTATUS: " + turn.status + "\nSUMMARY: Summary of " + step + "\nVERDICT: " + turn.verdict
		}
		if w.calls[step] < len(turn.calls) {
			return turn.calls[w.calls[step]]
		}
		return modeltest.Reply{Text: turn.text, Hold: turn.hold}
	}})
	return w
}

func (w *planWorld) wantOrder(t *testing.T, want ...string) {
	t.Helper()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !slices.Equal(w.order, want) {
		t.Fatalf("the steps ran as %q, want %q", w.order, want)
	}
}

// wantPacket checks what an attempt was told. A part that begins with "!" must be absent.
func (w *planWorld) wantPacket(t *testing.T, step string, attempt int, parts ...string) {
	t.Helper()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	packet := w.packets[step][attempt-1]
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(packet, absent) == negated {
			t.Errorf("attempt %d of %s: want %q in:\n%s", attempt, step, part, packet)
		}
	}
}

const cachePlan = `name: add-cache
steps:
  - {id: scout, kind: search, brief: Map how requests are stored., done_when: Every call site is listed.}
  - {id: build, kind: implementation, needs: [scout], write: ["store/**"], checks: [tests],
     brief: Add the cache., done_when: A repeated request is served from the cache.}
  - {id: review, kind: review, needs: [build], repairs: build,
     brief: Review the change., done_when: Every finding has a severity.}
`

const twoSteps = `{name: two, steps: [{id: one, kind: search, brief: Look., done_when: Seen.}, {id: two, kind: search, needs: [one], brief: Look again., done_when: Seen.}]}`

func TestPlanCostsOneCallAndFewTokens(t *testing.T) {
	w := newPlanWorld(t, func(r modeltest.Request, step string, _ int) stepTurn {
		return map[string]stepTurn{"build": {calls: []modeltest.Reply{r.Write("store/cache.go", "package store")}}, "review": {verdict: "pass"}}[step]
	})
	w.WriteFile(t, filepath.Join(w.Journal, "config.yaml"), "checks: {tests: {command: git status}}")
	w.WriteFile(t, "plan.yaml", cachePlan)
	w.OK(t, "plan", "check", "plan.yaml").Has(t, "waves", `[["scout"],["build"],["review"]]`, "steps.1.role", "implementer", "steps.1.packet", "~Add the cache.")
	w.wantOrder(t)

	out := w.Plain(t, "plan", "run", "plan.yaml")
	for _, want := range []string{"scout accepted (done): Summary of scout", "verified by check tests, step review", "claimed done", "changed: store/cache.go"} {
		if out.Exit != 0 || !strings.Contains(out.Stdout, want) {
			t.Fatalf("exit %d, want %q in:\n%s%s", out.Exit, want, out.Stdout, out.Stderr)
		}
	}
	w.wantPacket(t, "build", 1, "Report of scout.", "write store/**", "no right to publish, merge or deploy")

	again := w.OK(t, "plan", "run", "plan.yaml").Has(t, "replayed", "true", "state", "accepted")
	if tokens := max(len(out.Stdout+out.Stderr), len(again.Stdout)) / 4; tokens >= 1000 {
		t.Errorf("the run cost the coordinator %d tokens", tokens)
	}
	if report := contentOf(t, again.String("report")); strings.Count(report, "## Phase handoff") != 3 {
		t.Errorf("the report:\n%s", report)
	}
	w.wantOrder(t, "scout", "build", "review")
	w.OK(t, "wait").Has(t, "reports.#", "0")
	w.OK(t, "plan", "run", "plan.yaml", "--again").Has(t, "replayed", "false")
	w.wantOrder(t, "scout", "build", "review", "scout", "build", "review")
}

func TestPlanGoesOnAfterItsCallerAndDriveAreKilled(t *testing.T) {
	release := make(chan struct{})
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn { return stepTurn{hold: release} })
	caller := w.Begin(t, "plan", "run", "--plan", twoSteps)
	awaitPrompt(t, w.World, "Step one")
	caller.Kill()
	killAll(t, drivesOf(t, w.World)...)
	close(release)
	w.OK(t, "plan", "run", "--plan", twoSteps).Has(t, "replayed", "true", "state", "accepted")
	w.wantOrder(t, "one", "two")
}

func TestPlanQuestionsAreAnsweredByTheirNextCommand(t *testing.T) {
	w := newPlanWorld(t, func(_ modeltest.Request, step string, attempt int) stepTurn {
		if step == "two" {
			return stepTurn{calls: []modeltest.Reply{modeltest.Tool("ask", map[string]string{"question": "Which store?"})}}
		}
		return []stepTurn{{status: "blocked"}, {status: "none"}, {text: "It is done, trust me."}, {}}[attempt-1]
	})
	blocked := w.Fails(t, 3, "step_blocked", "plan", "run", "--plan", twoSteps).Has(t, "decider", "coordinator", "steps.1.state", "waiting")
	w.AsAgent("another").Fails(t, 3, "not_owner", "plan", "answer", "two", "accept").Has(t, "decider", "user")
	unreported := w.Fails(t, 3, "step_unreported", append(blocked.Next(), "The key is in vault 7", "--wait")...)
	w.wantOrder(t, "one", "one")
	asked := w.Fails(t, 3, "question", append(unreported.Next(), "--wait")...).Has(t, "message", "~Which store?")
	w.wantPacket(t, "one", 4, "vault 7", `has no "Evidence:" line`)
	w.Stdin("The disk one").OK(t, asked.Next()...)
	orcatest.Eventually(t, "the run ends", func() bool { return w.Run(t, "plan", "status", "two").String("state") == "accepted" })
	w.OK(t, "wait").Has(t, "reports.#", "1", "reports.0.specialist", "plan two")
}

func TestPlanKeepsAReplacedAttemptApart(t *testing.T) {
	never, release := make(chan struct{}), make(chan struct{})
	w := newPlanWorld(t, func(_ modeltest.Request, step string, attempt int) stepTurn {
		if step == "two" {
			return stepTurn{hold: release}
		}
		return []stepTurn{{text: "From A.", hold: never}, {text: "From B.\nEvidence: seen."}}[attempt-1]
	})
	caller := w.Begin(t, "plan", "run", "--plan", twoSteps)
	awaitPrompt(t, w.World, "Step one")
	first := w.OK(t, "plan", "status", "two").String("steps.0.specialist")
	w.Fails(t, 2, "answer_unfit", "plan", "answer", "two", "replace", "--step", "one")
	w.OK(t, "plan", "answer", "two", "replace", "It is stuck", "--step", "one")
	awaitPrompt(t, w.World, "Step two")

	w.Run(t, "send", first, "Report late", "--wait").Has(t, "report.text", "~Report late")
	w.OK(t, "close", first)
	close(release)
	done := delegatetest.Parse(t, caller.Wait(t)).Has(t, "state", "accepted", "steps.0.specialist", first+"-2")
	if report := contentOf(t, done.String("steps.0.report")); !strings.HasPrefix(report, "From B.") {
		t.Errorf("step one has the report %q", report)
	}
	w.OK(t, "report", first, "--assignment", "1").Has(t, "ending", "cancelled")
	w.wantPacket(t, "one", 2, "It is stuck")
	w.wantPacket(t, "two", 1, "From B.", "!From A.")
	w.wantOrder(t, "one", "one", "two")
}

func TestPlanStopsAndCancelsItsSteps(t *testing.T) {
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn { return stepTurn{hold: make(chan struct{})} })
	run := []string{"plan", "run", "--plan", twoSteps, "--target", "task"}
	w.Fails(t, 6, "pending", append(run, "--timeout", "0")...)
	awaitPrompt(t, w.World, "Step one")
	w.Fails(t, 6, "pending", "wait", "--timeout", "0").Has(t, "pending", `["plan two"]`)
	w.Fails(t, 1, "plan_stopped", "plan", "answer", "two", "stop", "--wait").Has(t, "steps.0.state", "stopped", "steps.1.state", "stopped")
	w.Fails(t, 1, "plan_stopped", run...)
	w.wantOrder(t, "one")
}

// listenAs wakes a Pi conversation until the test ends, and returns its notices.
func listenAs(t *testing.T, w *delegatetest.World, conversation string) <-chan specialists.Notice {
	t.Helper()
	c, err := specialists.Open(specialists.Options{Self: w.Binary, Caller: surface.Caller{
		PID: os.Getpid(), Dir: w.Workspace, Env: append(slices.Clone(w.Env), "PI_SESSION_ID="+conversation),
	}})
	if err != nil {
		t.Fatal(err)
	}
	woken := make(chan specialists.Notice, 100)
	var listener sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(func() { stop(); listener.Wait() })
	listener.Go(func() {
		_ = c.Listen(ctx, func(_ []*specialists.Dossier, notices []specialists.Notice) {
			for _, notice := range notices {
				woken <- notice
				_ = notice.Acknowledge() // a failure shows as a second notice
			}
		})
	})
	orcatest.Eventually(t, "the listener is up", func() bool { return c.RequireListener() == nil })
	return woken
}

func TestPlanWakesOnlyTheProjectsOwnerAndOnlyOnce(t *testing.T) {
	release := make(chan struct{})
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn { return stepTurn{hold: release} })
	run := []string{"plan", "run", "--plan", twoSteps, "--notify", "--project", "site", "--goal", "Ship the site"}
	w.AsAgent("first").Fails(t, 2, "nobody_to_wake", run...)
	first, second := listenAs(t, w.World, "first"), listenAs(t, w.World, "second")
	w.AsAgent("first").OK(t, run...).Has(t, "state", "running")
	awaitPrompt(t, w.World, "Step one")
	w.AsAgent("second").In(w.NewTab(t)).OK(t, "adopt", "--project", "site")
	close(release)

	orcatest.Eventually(t, "the adopter is woken", func() bool { return len(second) > 0 })
	if notice := <-second; notice.Report == nil || !strings.Contains(notice.Report.Text, "): accepted") || len(first)+len(second) > 0 {
		t.Fatalf("woken for %+v, and %d more times", notice, len(first)+len(second))
	}
	w.AsAgent("second").OK(t, "list").Has(t, "specialists.0.undelivered", "", "specialists.1.undelivered", "", "specialists.1.yours", "true")
	awaitBoard(t, w.World, "site", "Goal: Ship the site", "Status: done", "- [x] one-", "- [x] two-", "- The report of one-")
}

func awaitBoard(t *testing.T, w *delegatetest.World, project string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		orcatest.Eventually(t, "the board has "+part, func() bool {
			board, _ := os.ReadFile(filepath.Join(w.Workspace, "projects", project, "board.md"))
			return strings.Contains(string(board), part)
		})
	}
}

func TestPlanlessLaneKeepsItsBoard(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{})
	w.WriteFile(t, "projects/site/board.md", "# Our site\r\n## Decisions\r\n- Keep the logo.\r\n")
	w.OK(t, "start", "copy", "Write the copy", "--project", "site")
	awaitBoard(t, w, "site", "# Our site\r\n## Decisions\r\n- Keep the logo.\r\n\r\n## Lanes\r\n- [x] copy — done")
}

func TestARunningPlanTakesUpAChangedCheck(t *testing.T) {
	release := make(chan struct{})
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn { return stepTurn{hold: release} })
	run := w.Begin(t, "plan", "run", "--plan", twoSteps, "--target", "task")
	awaitPrompt(t, w.World, "Step one")
	w.WriteFile(t, filepath.Join(w.Journal, "config.yaml"), "checks: {tests: {command: git status, mandatory: true}}")
	close(release)
	delegatetest.Parse(t, run.Wait(t)).Has(t, "steps.0.verified", "", "steps.1.verified", "check tests")
}
