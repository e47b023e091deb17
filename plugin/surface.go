package plugin

import (
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
)

func doubtsSurface(err error) bool {
	return problem.Is(err, "surface_ambiguous") || problem.Is(err, "surface_mismatch")
}

// doubtOf is a question about the surface without its answers, which are those of start on the command line.
func doubtOf(p *problem.Problem) string {
	doubt, _, _ := strings.Cut(p.Message, " Ask the user")
	return doubt
}

// offerWorkspace answers a doubt about where a specialist should start with the user's likeliest choice.
func (call *Call) offerWorkspace(err error) error {
	if !doubtsSurface(err) {
		return err
	}
	return call.offer(problem.From(err), "--target", "orca", "--workspace", call.Checkout)
}

// offerTasks does so for a plan. Its tabs are supervised from a proven one, so no workspace can be chosen for it.
func (call *Call) offerTasks(err error) error {
	if !doubtsSurface(err) {
		return err
	}
	p := problem.From(err)
	p.Message = doubtOf(p) + " Ask the user where to delegate, then run the plan from an Orca tab of this checkout, " +
		"or repeat the call with --target task (headless) or --target native (your own mechanism)"
	return call.offer(p, "--target", "task")
}

// offer makes the same call with more flags the next step. A tool's call keeps the one that leads to a dialog.
func (call *Call) offer(p *problem.Problem, flags ...string) error {
	if call.Typed == nil {
		return p
	}
	flagged := Flagged(call.Typed)
	return p.Then(slices.Concat(flagged, flags, call.Typed[len(flagged):])...)
}

// Flagged returns the part of a command line in which flags count, which ends at "--".
func Flagged(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}
