package surface

import (
	"strings"
	"testing"

	"orca-delegate/receipts/problem"
)

func TestChoose(t *testing.T) {
	proofs := []Proof{{Verdict: Inside, Worktree: "r::/src"}, {Verdict: Outside}, {Verdict: Ambiguous, Missing: "the link"}}
	type outcome struct {
		surface   Surface
		workspace string
		chosen    bool
		code      string
		kind      problem.Kind
	}
	always := func(o outcome) [3]outcome { return [3]outcome{o, o, o} }
	proven, native := outcome{surface: Orca, workspace: "id:r::/src"}, outcome{surface: Native, code: "surface_native", kind: problem.KindNative}
	doubt, mismatch := outcome{code: "surface_ambiguous", kind: problem.KindQuestion}, outcome{code: "surface_mismatch", kind: problem.KindQuestion}
	chosen := outcome{surface: Orca, workspace: "name:api", chosen: true}

	for _, test := range []struct {
		target, workspace string
		want              [3]outcome // inside, outside, ambiguous
	}{
		{"", "", [3]outcome{proven, native, doubt}},
		{"orca", "", [3]outcome{proven, mismatch, doubt}},
		{"native", "", always(native)},
		{"tmux", "", always(native)},
		{"zellij", "", always(native)},
		{"task", "", always(outcome{surface: Task})},
		{"orca", "name:api", always(chosen)},
		{"", "name:api", always(chosen)},
		{"task", "name:api", always(outcome{code: "workspace_needs_orca", kind: problem.KindInput})},
		{"ocra", "", always(outcome{code: "target_unknown", kind: problem.KindInput})},
	} {
		for i, proof := range proofs {
			choice, err := Choose(proof, test.target, test.workspace)
			got := outcome{surface: choice.Surface, workspace: choice.Workspace, chosen: choice.Chosen}
			if err != nil {
				got.code, got.kind = problem.From(err).Code, problem.From(err).Kind
			}
			if got != test.want[i] {
				t.Errorf("target %q, workspace %q, %s: %+v, want %+v", test.target, test.workspace, proof.Verdict, got, test.want[i])
			}
		}
	}
}

func TestDoubtGoesToTheUserWithTheMissingLink(t *testing.T) {
	_, err := Choose(Proof{Verdict: Ambiguous, Missing: "the pane is gone"}, "", "")
	if question := problem.From(err); question.Decider != problem.User || !strings.Contains(question.Message, "the pane is gone") {
		t.Errorf("%+v", question)
	}
}
