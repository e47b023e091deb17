package plugin

import (
	"cmp"
	"context"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// assignmentInput is what start and send share.
type assignmentInput struct {
	Name  string `json:"name"`
	Brief string `json:"brief,omitempty"`
	File  string `json:"file,omitempty" jsonschema:"read the brief from this file; - is standard input"`

	Wait      bool   `json:"wait,omitempty" jsonschema:"return with the report"`
	Notify    bool   `json:"notify,omitempty" jsonschema:"return once the turn has started, and wake the calling agent at its end"`
	Supervise bool   `json:"supervise,omitempty" jsonschema:"track it as a Task and a Dispatch in Orca"`
	Timeout   string `json:"timeout,omitempty" jsonschema:"how long to wait (default 90s, with --wait 30m); with --notify, when it is overdue"`
	Key       string `json:"key,omitempty" jsonschema:"name this operation; a repeat gets its first receipt"`
	Again     bool   `json:"again,omitempty" jsonschema:"do it although this brief was done before"`

	Write          []string `json:"write,omitempty" jsonschema:"a glob that it may write; repeat for more"`
	ReadOnly       bool     `json:"read_only,omitempty" jsonschema:"no writing, whatever the role or charter grants"`
	Responsibility string   `json:"responsibility,omitempty" jsonschema:"what it is for"`
	Deliverable    string   `json:"deliverable,omitempty" jsonschema:"what it must produce"`
	Delegates      bool     `json:"delegates,omitempty" jsonschema:"let it start specialists of its own"`
	Model          string   `json:"model,omitempty" jsonschema:"an exact model, or a tier from t1 to t4"`
	Effort         string   `json:"effort,omitempty" jsonschema:"the reasoning effort"`

	From      []string `json:"from,omitempty" split:"," jsonschema:"attach the whole reports of these specialists, or of FILE#CHILD/TURN"`
	Check     []string `json:"check,omitempty" split:"," jsonschema:"run these configured checks when the turn ends"`
	OutputDir string   `json:"output_dir,omitempty" jsonschema:"tell it to save the files that it produces here"`
	TimeLimit string   `json:"time_limit,omitempty" jsonschema:"cancel the turn after this long"`
	CostLimit float64  `json:"cost_limit,omitempty" jsonschema:"cancel the turn once it has cost this many US dollars"`
}

type startInput struct {
	assignmentInput
	Runner    string   `json:"runner,omitempty" jsonschema:"the agent program (default pi)"`
	Role      string   `json:"role,omitempty" jsonschema:"a role, such as scout or implementer"`
	Target    string   `json:"target,omitempty" jsonschema:"orca, task (no tab), native, tmux or zellij"`
	Workspace string   `json:"workspace,omitempty" jsonschema:"an Orca workspace that the user chose, as a path or selector"`
	Worktree  string   `json:"worktree,omitempty" jsonschema:"work in the worktree of this name, made from your commit if need be"`
	On        string   `json:"on,omitempty" jsonschema:"run it, supervised, on this saved Orca environment"`
	Project   string   `json:"project,omitempty" jsonschema:"group it with the other lanes of this project"`
	Fork      bool     `json:"fork,omitempty" jsonschema:"start from a copy of the calling Pi's conversation"`
	Without   []string `json:"without,omitempty" split:"," jsonschema:"start a writer without the reports of these scouts or planners"`
}

type sendInput struct {
	assignmentInput
	Steer  bool `json:"steer,omitempty" jsonschema:"correct the running turn instead of queueing an assignment"`
	Resume bool `json:"resume,omitempty" jsonschema:"if it has exited, start it again from its saved conversation"`
}

func delegatingActions() []Action {
	return []Action{
		define(Action{
			Name: "start", Args: []string{"name", "brief?"}, Summary: "Give a brief to a new specialist",
			Example: "start scout \"Map the auth code\" --wait\nstart builder --file brief.md --write 'store/**' --from scout",
		}, func(ctx context.Context, call *Call, in *startInput) (Result, error) {
			r, err := in.request(call)
			if err != nil {
				return nil, err
			}
			receipt, err := call.Start(ctx, r)
			if !r.Supervise && r.On == "" { // those need a proven tab, whatever the user chooses
				err = call.offerWorkspace(err)
			}
			return receiptOf(receipt, err)
		}),
		define(Action{
			Name: "send", Args: []string{"name", "brief?"}, Summary: "Give the next brief to one of your specialists",
			Example: "send scout \"Now list its tests\" --wait\nsend builder --steer \"Leave the schema alone\"",
		}, func(ctx context.Context, call *Call, in *sendInput) (Result, error) {
			r, err := in.request(call)
			if r.Resume = in.Resume; err != nil {
				return nil, err
			}
			if in.Steer {
				return receiptOf(call.Steer(ctx, r))
			}
			return receiptOf(call.Send(ctx, r))
		}),
	}
}

func (in *startInput) request(call *Call) (specialists.Request, error) {
	r, err := in.assignmentInput.request(call)
	r.Runner, r.Role, r.Project, r.Fork, r.Without = in.Runner, in.Role, in.Project, in.Fork, in.Without
	r.Target, r.Workspace, r.Worktree, r.On = in.Target, in.Workspace, in.Worktree, in.On
	return r, err
}

func (in *assignmentInput) request(call *Call) (specialists.Request, error) {
	r := specialists.Request{
		Name: in.Name, Key: in.Key, Again: in.Again, Supervise: in.Supervise, Write: in.Write,
		Responsibility: in.Responsibility, Deliverable: in.Deliverable, Delegates: in.Delegates, Model: in.Model, Effort: in.Effort,
		From: in.From, Checks: in.Check, OutputDir: in.OutputDir, CostLimit: in.CostLimit, Progress: call.watching(),
	}
	switch {
	case in.Wait && in.Notify:
		return r, problem.Input("usage", "give --wait or --notify, not both")
	case in.ReadOnly && len(in.Write) > 0:
		return r, problem.Input("usage", "give --write or --read-only, not both")
	case in.Wait:
		r.Endpoint = specialists.Wait
	case in.Notify:
		r.Endpoint = specialists.Notify
	}
	if in.ReadOnly {
		r.Write = []string{}
	}
	var briefErr, timeoutErr, limitErr error
	r.Brief, briefErr = call.text(in.Brief, in.File)
	r.Timeout, timeoutErr = parseDuration("--timeout", in.Timeout)
	r.TimeLimit, limitErr = parseDuration("--time-limit", in.TimeLimit)
	return r, cmp.Or(briefErr, timeoutErr, limitErr)
}

// text returns what was given as an argument or in a file.
func (call *Call) text(given, file string) (string, error) {
	switch {
	case file == "":
		return given, nil
	case given != "":
		return "", problem.Input("usage", "give the text as an argument or with --file, not both")
	}
	text, err := call.read(file, 2*specialists.MaxBrief+2) // UTF-16 doubles it
	if problem.Is(err, "too_large") {
		err = problem.Input("brief_too_large", "the text is over the limit of %s; put the material in a file and name that", textfile.Size(specialists.MaxBrief)).Then("help", "files")
	}
	return text, err
}

func (call *Call) read(file string, limit int64) (string, error) {
	if file == "-" && call.Stdin != nil {
		return textfile.ReadFrom(call.Stdin, "standard input", limit)
	}
	return textfile.Read(call.Abs(file), limit)
}
