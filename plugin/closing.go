package plugin

import (
	"cmp"
	"context"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

type closeInput struct {
	Name    string `json:"name,omitempty"`
	Idle    bool   `json:"idle,omitempty" jsonschema:"close every idle specialist of yours that no open plan needs"`
	Discard bool   `json:"discard,omitempty" jsonschema:"remove its worktree even with unsaved work or other terminals in it"`
}

type closeResult struct{ *specialists.Closed }

func closeSpecialist(ctx context.Context, call *Call, in *closeInput) (Result, error) {
	switch {
	case in.Idle == (in.Name != ""):
		return nil, problem.Input("usage", "name one specialist, or give --idle for all that are idle")
	case in.Idle && in.Discard:
		return nil, problem.Input("usage", "--discard is for one specialist; name it, and leave out --idle")
	case in.Idle:
		return closeIdle(ctx, call)
	}
	closed, err := call.Close(ctx, in.Name, in.Discard)
	if closed == nil {
		return nil, err
	}
	return closeResult{closed}, err
}

func (r closeResult) Text() string {
	text := r.Specialist + " has ended; its reports are kept"
	if r.TabClosed {
		text = r.Specialist + " has ended and its tab is closed; its reports are kept"
	}
	if r.Cancelled {
		text += ". It was still at work, and that was cancelled"
	}
	return text + "\n" + fields("removed", r.Removed, "kept", r.Kept, "because", r.KeptFor) + strings.Join(r.Unsaved, "\n")
}

type closedIdle struct {
	Closed  []*specialists.Closed `json:"closed"`
	InPlans []string              `json:"in_plans,omitempty"`
}

func closeIdle(ctx context.Context, call *Call) (Result, error) {
	closed, err := call.CloseIdle(ctx)
	if len(closed) == 0 && err != nil {
		return nil, err
	}
	inPlans, listErr := call.IdleInPlans()
	return closedIdle{append([]*specialists.Closed{}, closed...), inPlans}, cmp.Or(err, listErr)
}

func (r closedIdle) Text() string {
	lines := describe(r.Closed, func(c *specialists.Closed) string { return strings.TrimSpace(closeResult{c}.Text()) })
	if len(r.InPlans) > 0 {
		lines = append(lines, "left for a plan that is still open: "+strings.Join(r.InPlans, ", "))
	}
	return cmp.Or(strings.Join(lines, "\n"), "you have no idle specialist to close")
}
