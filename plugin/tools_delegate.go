package plugin

import (
	"context"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

// delegateInput takes every field of start and send. The tool's schema shows the usual ones, and help the rest.
type delegateInput struct {
	Endpoint string `json:"endpoint" jsonschema:"handoff, wait or notify"`
	startInput
	Checks []string `json:"checks,omitempty" jsonschema:"configured checks to run when the turn ends"`
	Steer  bool     `json:"steer,omitempty" jsonschema:"correct its running turn instead"`
	Resume bool     `json:"resume,omitempty" jsonschema:"if it has exited, continue its saved conversation"`
}

// replacedFields are the command line's ways to say endpoint, write and checks.
var replacedFields = []string{"wait", "notify", "read_only", "check"}

func delegateAction() Action {
	return define(Action{
		Name: delegateTool, Args: []string{"name"},
		Summary: "Give a brief to a specialist agent in its own Orca tab. A new name starts one; a name that you used continues its conversation.",
	}, func(ctx context.Context, call *Call, in *delegateInput) (Result, error) {
		if in.Write == nil || in.Endpoint == "" {
			return nil, problem.Input("usage", "state write ([] for read-only) and endpoint (handoff, wait or notify)")
		}
		r, err := in.request(call)
		if err != nil {
			return nil, err
		}
		r.Endpoint, r.Resume, r.Checks = specialists.Endpoint(in.Endpoint), in.Resume, append(r.Checks, in.Checks...)
		if in.Steer {
			return receiptOf(call.Steer(ctx, r))
		}
		return receiptOf(call.Delegate(ctx, r))
	})
}

func (t Toolbox) describeDelegate() (Tool, error) {
	action := delegateAction()
	all, err := plainSchema(action)
	if err != nil {
		return Tool{}, err
	}
	notify := "notify: returns at once, and you are woken with the report"
	if !t.Wakes {
		notify = "notify: not on this host"
	}
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, Required: []string{"name", "brief", "write", "endpoint"}}
	for _, shown := range [][2]string{
		{"name"},
		{"brief", "self-contained: it sees nothing of this conversation"},
		{"write", "globs that it may write; [] is read-only"},
		{"endpoint", "handoff: no report back. wait: returns the report. " + notify},
		{"role", "scout, planner, implementer, verifier, reviewer"},
		{"responsibility"},
		{"deliverable"},
		{"from", "specialists whose whole reports go with the brief"},
		{"target", "only if the user chose: orca, task (no tab), native"},
		{"runner", "pi (default), claude, codex, opencode"},
		{"model"},
		{"effort"},
		{"supervise", "track as an Orca Task"},
		{"steer", "correct its running turn"},
		{"fork", "start from a copy of this Pi conversation"},
		{"worktree", "only on request"},
		{"project"},
		{"checks"},
		{"resume"},
		{"again"},
	} {
		if slices.Contains(t.Hidden, shown[0]) {
			continue
		}
		field := all.Properties[shown[0]]
		field.Description = shown[1]
		schema.Properties[shown[0]], schema.PropertyOrder = field, append(schema.PropertyOrder, shown[0])
	}
	schema.Properties["endpoint"].Enum = []any{specialists.Handoff, specialists.Wait, specialists.Notify}
	return Tool{Name: action.Name, Description: action.Summary, Schema: schema}, nil
}

// takes reports whether an action's input has a field.
func (a Action) takes(field string) bool {
	schema, err := a.Schema()
	return err == nil && slices.Contains(schema.PropertyOrder, field)
}
