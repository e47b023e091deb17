package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

// The fixture was written by the first release. It is never regenerated: every later release must open it whole.
func TestAJournalOfFormat1Opens(t *testing.T) {
	w := newWorld(t)
	if err := os.CopyFS(w.Journal, os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	list := w.OK(t, "list", "--all").Has(t, "specialists.#", "2",
		"specialists.0.name", "scout", "specialists.0.state", "exited", "specialists.0.model", deep,
		"specialists.1.name", "builder", "specialists.1.access", "write src/**")
	scout, builder := list.String("specialists.0.id"), list.String("specialists.1.id")
	w.OK(t, "report", scout, "--assignment", "1").Has(t, "ending", "completed", "text", "The store has no lock.", "gaps", "")
	w.OK(t, "report", scout).Has(t, "ending", "cancelled", "assignment", "2")
	report := w.OK(t, "report", builder).Has(t, "status", "done", "task", "~task_", "files.0.path", "src/store.txt", "checks.0.passed", "true", "gaps", "")
	if copied := contentOf(t, report.String("files.0.copy")); copied != "written\n" {
		t.Errorf("the attached file holds %q", copied)
	}
	w.OK(t, "show", builder).Has(t, "charter.responsibility", "the store", "receipts.0.steps.#", "6", "receipts.0.dispatch", "~ctx_")
}

func TestAHostKeepsWorkingWhenTheProgramIsReplaced(t *testing.T) {
	w := newWorld(t, "pi")
	program := contentOf(t, w.Binary)
	w.Binary = w.WriteFile(t, filepath.Join(t.TempDir(), "orca-delegate"), program)
	w.OK(t, "start", "scout", "pause gate ; finish done ; say old host", "--supervise")
	if err := os.Rename(w.WriteFile(t, w.Binary+".new", program+"a later release"), w.Binary); err != nil {
		t.Fatal(err)
	}
	w.Director.Open("gate")
	w.OK(t, "wait").Has(t, "reports.0.text", "old host")
	w.OK(t, "send", "scout", "finish done ; say again", "--wait").Has(t, "report.text", "again")
}

func TestOldSpecialistsLeaveTheRosterAndGoOnlyOnRequest(t *testing.T) {
	w := newWorld(t)
	const many = 24
	for i := range many {
		w.OK(t, "start", fmt.Sprint("task", i), "say hi", "--target", "task", "--wait")
	}
	w.OK(t, "start", "unread", "say hi", "--target", "task")
	w.OK(t, "start", "alive", "say hi", "--wait")
	orcatest.Eventually(t, "the roster is short", func() bool { return w.OK(t, "list").Int("specialists.#") < many })
	w.OK(t, "list", "--all").Has(t, "specialists.#", fmt.Sprint(many+2))
	w.OK(t, "send", "task0", "say still here", "--wait").Has(t, "assignment", "2")

	w.OK(t, "prune").Has(t, "pruned.#", "0")
	w.AsAgent("parent").Fails(t, 3, "needs_person", "prune", "--older-than", "0")
	orcatest.Eventually(t, "every task has rested", func() bool { return w.OK(t, "prune", "--older-than", "0", "--dry-run").Int("pruned.#") == many })
	w.OK(t, "prune", "--older-than", "0").Has(t, "pruned.#", fmt.Sprint(many))
	w.OK(t, "list", "--all").Has(t, "specialists.#", "2")
	w.Fails(t, 2, "specialist_unknown", "report", "task1")
	w.OK(t, "report", "unread")
}

func TestAFinishedPlanIsPrunedWithItsSteps(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Script: func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "EVIDENCE: I listed them.\n\nSTATUS: done"}
	}})
	run := []string{"plan", "run", "--target", "task", "--plan", "{name: one, steps: [{id: a, kind: search, brief: List them., done_when: They are listed.}]}"}
	w.OK(t, run...)
	w.OK(t, "prune").Has(t, "pruned.#", "0")
	orcatest.Eventually(t, "the step has rested", func() bool { return w.OK(t, "prune", "--older-than", "0", "--dry-run").Int("pruned.#") == 2 })
	w.OK(t, "prune", "--older-than", "0").Has(t, "pruned.1", "~plan one")
	w.Fails(t, 2, "run_unknown", "plan", "status", "one")
	w.OK(t, run...).Has(t, "replayed", "false")
}
