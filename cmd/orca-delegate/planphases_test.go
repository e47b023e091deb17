package main_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"orca-delegate/specialists/runners/modeltest"
)

func featureStory(t *testing.T, reviewer string, realRunners ...string) {
	w := newPlanWorld(t, func(r modeltest.Request, step string, attempt int) stepTurn {
		build := []modeltest.Reply{r.Write("cache.go", fmt.Sprint("version ", attempt))}
		return map[string]stepTurn{
			"implement1": {calls: build, text: "- PASS: it caches, go test, exit 0"},
			"review1":    {verdict: "fail", text: "- F1 Required: cache.go:1 never evicts\n- F2 Nit: a long name\nEvidence: read the diff"},
			"implement2": {calls: build, text: "F1: fixed - it evicts now\n- PASS: it caches, go test, exit 0"},
			"review2":    {verdict: "pass"},
		}[fmt.Sprint(step, attempt)]
	}, realRunners...)
	modeltest.Trust(t, w.Home, w.Workspace)
	run := []string{"plan", "run", "feature", "--goal", "Add a cache", "--runner", "plan=pi,review=" + reviewer, "--project", "cache"}
	w.Run(t, run...).Has(t, "code", "runner_missing", "message", "~--runner implement=NAME")

	run = append(run, "--runner", "implement=pi")
	waiting := w.Fails(t, 3, "gate_waiting", run...)
	done := w.OK(t, append(waiting.Next(), "--wait")...).Has(t, "state", "accepted", "steps.2.state", "skipped", "changed", `["cache.go"]`,
		"steps.3.route", "~reviewer on "+reviewer, "steps.3.findings.0.open", "false", "steps.3.findings.0.disposition", "fixed - it evicts now")
	w.wantOrder(t, "plan", "implement", "review", "implement", "review")
	w.wantPacket(t, "implement", 2, "F1 required: cache.go:1 never evicts", "self-verification")
	w.wantPacket(t, "review", 2, "fixed - it evicts now", "The changes since")
	since := regexp.MustCompile(`are in (.*\.diff)`).FindStringSubmatch(w.packets["review"][1])
	if patch := contentOf(t, since[1]); !strings.Contains(patch, "-version 1") || !strings.Contains(patch, "+version 2") {
		t.Errorf("the rereview was shown:\n%s", patch)
	}
	w.OK(t, "list").Has(t, "specialists.#", "3")
	w.OK(t, "show", done.String("steps.3.specialist")).Has(t, "receipts.#", "2", "receipts.1.dispatch", "~ctx_")
}

func TestPlanFeatureRepairsAFailedReview(t *testing.T) { featureStory(t, "pi") }

func TestPlanFeatureWithRealCodexAndRealPi(t *testing.T) { featureStory(t, "codex", "pi", "codex") }

func TestPlanVoidsAVerdictWhenTheWorkChanges(t *testing.T) {
	w := newPlanWorld(t, func(modeltest.Request, string, int) stepTurn {
		return stepTurn{verdict: "pass", text: "- PASS: it works"}
	})
	waiting := w.Fails(t, 3, "gate_waiting", "plan", "run", "feature", "--goal", "Add a cache", "--skip", "plan", "--runner", "implement=pi,verify=pi,review=pi")
	w.wantPacket(t, "verify", 1, "independent, because a verifier is named", "read-only")
	w.WriteFile(t, "late.go", "package late")
	w.Fails(t, 3, "gate_waiting", append(waiting.Next(), "--wait")...)
	w.wantOrder(t, "implement", "verify", "review", "verify", "review")
}

func TestPlanCheckpointBlockIsTheUsers(t *testing.T) {
	note := regexp.MustCompile(`(?s)write the note (.+?) with exactly.*?(target: .*?status: done)`)
	w := newPlanWorld(t, func(r modeltest.Request, step string, attempt int) stepTurn {
		if asked := note.FindStringSubmatch(r.LastUser); asked != nil {
			return stepTurn{calls: []modeltest.Reply{r.Write("src/"+step, fmt.Sprint(attempt)), r.Write(asked[1], asked[2])}}
		}
		if step == "build.1.grade" && attempt == 1 {
			return stepTurn{verdict: "block", text: "The verifier's secret reason."}
		}
		return stepTurn{verdict: "clear"}
	})
	w.WriteFile(t, "spec/cache.md", "A cache.")
	w.WriteFile(t, "spec/cache.feature", "Feature: cache")
	w.WriteFile(t, "plan.yaml", `{name: paired, spec: spec/cache.md, steps: [
  {id: build, kind: implementation, write: [src], tasks: [Store., Evict.], brief: Add the cache., done_when: It caches.}]}`)
	w.WriteFile(t, ".lsa.yaml", "paired_verify: async\nother: 1")
	w.Fails(t, 2, "async_unsupported", "plan", "run", "plan.yaml")
	w.WriteFile(t, ".lsa.yaml", "paired_verify: checkpoint")

	agent := w.AsAgent("parent")
	blocked := agent.Fails(t, 3, "checkpoint_blocked", "plan", "run", "plan.yaml").Has(t, "decider", "user", "notes.0", "paired_verify: checkpoint")
	answer := append(blocked.Next(), "Use a map", "--wait")
	decision := agent.Fails(t, 3, "checkpoint_blocked", answer...)
	w.wantOrder(t, "build.1", "build.1.grade")
	w.OK(t, decision.Next()...)
	done := agent.OK(t, answer...).Has(t, "changed", `["src/build","src/build.1"]`)

	w.wantOrder(t, "build.1", "build.1.grade", "build.1", "build.1.grade", "build", "build.2.grade", "build.whole")
	w.wantPacket(t, "build.1", 2, "Use a map", "cache.feature", "!secret", "!grade's", "!Summary of build.1.grade")
	w.wantPacket(t, "build", 1, "Evict.", "!build.1.grade")
	w.wantPacket(t, "build.1.grade", 1, note.FindStringSubmatch(w.packets["build"][0])[1], "read-only")
	if patch := contentOf(t, done.String("diff")); !strings.Contains(patch, "src/build.1") || strings.Contains(patch, "checkpoints") {
		t.Errorf("the diff:\n%s", patch)
	}
}

func TestPlanScoutThenBuildCarriesEveryFinding(t *testing.T) {
	w := newPlanWorld(t, func(_ modeltest.Request, step string, _ int) stepTurn {
		return stepTurn{text: map[string]string{"scout": "- The store is in db.go.\n- Keys expire.\n\nEvidence: grep", "build": "- PASS: it caches"}[step]}
	})
	w.OK(t, "plan", "run", "scout-then-build", "--goal", "Add a cache", "--target", "task")
	w.wantPacket(t, "build", 1, "] The store is in db.go.", "] Keys expire.", "Add a cache", "!TODO")
}
