package surface

import (
	"strings"

	"orca-delegate/receipts/problem"
)

// Surface is where a delegate runs.
type Surface string

// The surfaces.
const (
	Orca   Surface = "orca"   // a terminal tab
	Task   Surface = "task"   // headless, only on request
	Native Surface = "native" // the caller's own mechanism
)

// Choice is where a delegate will run, and on what grounds.
type Choice struct {
	Surface   Surface `json:"surface"`
	Workspace string  `json:"workspace,omitempty"` // an Orca selector; for Orca only
	Chosen    bool    `json:"chosen,omitempty"`    // the place was chosen, not proven
	Reason    string  `json:"reason"`
}

// Choose decides the surface for a request; an empty target or workspace means that it named none.
//
// Doubt is a question for the user. Where the native surface applies, Choose returns that choice
// together with the problem surface_native, since there is nothing for us to launch.
func Choose(proof Proof, target, workspace string) (Choice, error) {
	switch target {
	case "", string(Orca):
		return chooseByProof(proof, target, workspace)
	case string(Task), string(Native), "tmux", "zellij":
	default:
		return Choice{}, problem.Input("target_unknown", "no target %q; use orca, task, native, tmux or zellij", target).Then("surface")
	}
	if workspace != "" {
		return Choice{}, problem.Input("workspace_needs_orca",
			"--workspace names an Orca workspace, but the target is %s; leave out one of them", target).Then("surface")
	}
	reason := "the request named " + target
	if target == string(Task) {
		return Choice{Surface: Task, Reason: reason}, nil
	}
	return handBack(reason)
}

func chooseByProof(proof Proof, target, workspace string) (Choice, error) {
	const answers = "Ask the user where to delegate, then repeat the call with --target task (headless), " +
		"--target native (your own mechanism) or --target orca --workspace SELECTOR"
	switch {
	case workspace != "":
		return Choice{Surface: Orca, Workspace: workspace, Chosen: true, Reason: "the workspace was chosen, not proven"}, nil
	case proof.Verdict == Inside:
		return Choice{Surface: Orca, Workspace: "id:" + proof.Worktree, Reason: "the caller is proven to run in an Orca tab of this checkout"}, nil
	case proof.Verdict != Outside:
		return Choice{}, problem.Ask(problem.User, "surface_ambiguous", "cannot prove that this runs in an Orca tab of this checkout: %s. %s",
			strings.TrimSuffix(proof.Missing, "."), answers).Then("surface")
	case target == string(Orca):
		return Choice{}, problem.Ask(problem.User, "surface_mismatch", "the request named Orca, but this runs outside it. %s", answers).Then("surface")
	}
	return handBack("this runs outside Orca")
}

func handBack(reason string) (Choice, error) {
	return Choice{Surface: Native, Reason: reason}, problem.New(problem.KindNative, "surface_native",
		"%s, so nothing was started: delegate with your own mechanism, or add --target task for a headless specialist", reason).Then("surface")
}
