package plugin

import (
	"cmp"
	"context"
	"strings"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/roles"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
	"orca-delegate/surface"
)

type surfaceInput struct {
	Target string `json:"target,omitempty" jsonschema:"orca, task, native, tmux or zellij"`
}

type guideInput struct {
	Name      string `json:"name,omitempty"`
	Reference string `json:"reference,omitempty" jsonschema:"one of the guide's references"`
	Section   string `json:"section,omitempty" jsonschema:"only the part under this heading"`
}

// settingActions describe the setting that delegation happens in.
func settingActions() []Action {
	return []Action{
		define(Action{Name: "surface", Summary: "Show where a delegate would run, and the evidence", Example: "surface\nsurface --target orca"}, showSurface),
		define(Action{
			Name: "guide", Args: []string{"name?"}, Summary: "Print one of Orca's guides, as matched to its version",
			Example: "guide\nguide orchestration --section Messaging",
		}, guide),
		define(Action{Name: "roles", Summary: "List the roles", Example: "roles"}, listRoles),
		define(Action{Name: "runners", Summary: "List the runners, and what each can prove", Example: "runners"}, listRunners),
		define(Action{Name: "trust", Summary: "Let the commands in this project's configuration run", Example: "trust"}, trust),
		doctorAction(),
	}
}

type surfaceResult struct {
	surface.Proof
	Surface string `json:"surface"` // "ask" when the user must choose
	Reason  string `json:"reason,omitempty"`
}

// showSurface only describes, so the native surface is an answer like any other. Doubt is still a question.
func showSurface(ctx context.Context, call *Call, in *surfaceInput) (Result, error) {
	proof := call.Prove(ctx)
	choice, err := surface.Choose(proof, in.Target, "")
	if choice.Surface == surface.Native {
		err = nil
	}
	return surfaceResult{proof, cmp.Or(string(choice.Surface), "ask"), choice.Reason}, err
}

func (r surfaceResult) Text() string {
	return fields("verdict", string(r.Verdict), "surface", r.Surface, "because", r.Reason, "missing", r.Missing) + "evidence:\n  " + strings.Join(r.Evidence, "\n  ")
}

type guideResult struct {
	Name       string   `json:"name"`
	Markdown   string   `json:"markdown"`
	References []string `json:"references,omitempty"`
}

func guide(ctx context.Context, call *Call, in *guideInput) (Result, error) {
	orca, err := call.Orca(ctx)
	if err != nil {
		return nil, err
	}
	result := guideResult{Name: cmp.Or(in.Name, orcaclient.GuideCLI)}
	if result.References, err = orca.References(ctx, result.Name); err != nil {
		return nil, err
	}
	if result.Markdown, err = orca.Guide(ctx, result.Name, in.Reference); err == nil && in.Section != "" {
		result.Markdown, err = orcaclient.Section(result.Markdown, in.Section)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (r guideResult) Text() string { return r.Markdown }

type rolesResult struct {
	Roles []roles.Role `json:"roles"`
}

func listRoles(_ context.Context, call *Call, _ *struct{}) (Result, error) {
	return rolesResult{roles.List(call.UserHome(), call.Checkout)}, nil
}

func (r rolesResult) Text() string {
	rows := [][]string{{"ROLE", "ACCESS", "SOURCE", "FOR"}}
	for _, role := range r.Roles {
		about := cmp.Or(role.Unusable, strings.Join(role.Notes, "; "), textfile.OneLine(role.Description, 80))
		rows = append(rows, []string{role.Name, specialists.Access(role.Write), role.Source, textfile.OneLine(about, 0)})
	}
	return textfile.Table(rows)
}

type runnerRow struct {
	runners.Traits
	Path    string            `json:"path,omitempty"` // empty when it is not installed
	Problem string            `json:"problem,omitempty"`
	Tiers   map[string]string `json:"tiers,omitempty"`
}

type runnersResult struct {
	Runners []runnerRow `json:"runners"`
}

func listRunners(_ context.Context, call *Call, _ *struct{}) (Result, error) {
	rows, err := runnerRows(call.Coordinator)
	if err != nil {
		return nil, err
	}
	return runnersResult{rows}, nil
}

func runnerRows(c *specialists.Coordinator) (rows []runnerRow, err error) {
	names, err := c.RunnerNames()
	if err != nil {
		return nil, err
	}
	configured, _ := c.Config() // RunnerNames has read it
	for _, name := range names {
		row := runnerRow{Traits: runners.Traits{Name: name}, Tiers: configured.Tiers(name)}
		runner, err := c.Runner(name)
		if err == nil {
			row.Traits = runner.Traits()
			row.Path, err = runners.LookPath(row.Executable, c.Caller.Env)
		}
		if err != nil {
			row.Problem = problem.From(err).Code
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (r runnersResult) Text() string {
	return strings.Join(describe(r.Runners, func(row runnerRow) string {
		tried := ""
		if !row.Tried {
			tried = "not tried on the real program"
		}
		return fields(row.Name, cmp.Or(row.Path, strings.ReplaceAll(row.Problem, "_", " ")),
			"  prompt by", row.Channel, "  model read", row.Model, "  access held by", row.Guard, "  note", tried)
	}), "")
}

func trust(_ context.Context, call *Call, _ *struct{}) (Result, error) {
	configured, err := call.Config()
	if err != nil {
		return nil, err
	}
	if configured.Trusted() {
		return said{"this project has no commands that wait for trust", false}, nil
	}
	if err := call.RequirePerson("trust"); err != nil {
		return nil, err
	}
	return said{"trusted, until they change:\n" + strings.Join(configured.ProjectCommands(), "\n"), true}, configured.Trust()
}
