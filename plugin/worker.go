package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/host"
	"orca-delegate/specialists/runners"
)

type finishInput struct {
	Status  string   `json:"status" jsonschema:"done, done_with_concerns, blocked, needs_context or failed"`
	Verdict string   `json:"verdict,omitempty" jsonschema:"only if you judge work: pass, fail or incomplete; at a checkpoint, clear or block"`
	Summary string   `json:"summary,omitempty"`
	File    []string `json:"file,omitempty" jsonschema:"files or folders to attach to the report"`
}

type askInput struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty" split:"," jsonschema:"the answers to choose from"`
	Timeout  string   `json:"timeout,omitempty" jsonschema:"how long to wait (default 10m); asking again resumes it"`
}

func workerActions() []Action {
	return []Action{
		define(Action{
			Name: "finish", Args: []string{"summary?"}, Summary: "As a specialist: give your status and attach files, before your final answer",
			Example: "finish --status done --file notes/auth.md \"Mapped all 12 call sites\"",
		}, func(_ context.Context, call *Call, in *finishInput) (Result, error) {
			skipped, err := call.Finish(specialists.Finish{Status: in.Status, Verdict: in.Verdict, Summary: in.Summary, Files: in.File})
			if err != nil {
				return nil, err
			}
			message := "Recorded. Now give your whole report as your final answer."
			if len(skipped) > 0 {
				message += " Not attached: " + strings.Join(describe(skipped, skippedText), "; ")
			}
			return said{message, true}, nil
		}),
		define(Action{
			Name: "ask", Args: []string{"question"}, Summary: "As a specialist: ask your coordinator, and wait for the answer",
			Example: "ask \"Keep the old API?\" --options yes,no",
		}, func(ctx context.Context, call *Call, in *askInput) (Result, error) {
			timeout, err := parseDuration("--timeout", in.Timeout)
			if err != nil {
				return nil, err
			}
			answer, err := call.Ask(ctx, specialists.Question{Text: in.Question, Options: in.Options}, timeout)
			if err != nil {
				return nil, err
			}
			return askResult{answer}, nil
		}),
	}
}

type askResult struct{ *specialists.Answer }

func (r askResult) Text() string {
	if r.Blocker {
		return "This work was handed off, so nobody is listening. Your question is recorded as a blocker; do what you can without the answer, and end your turn."
	}
	return r.Answer.Answer
}

// WorkerTools are the specialist's own actions, for its host to offer to the model.
func WorkerTools() (host.Tools, error) {
	actions := workerActions()
	tools := host.Tools{Call: func(ctx context.Context, c *specialists.Coordinator, name string, input json.RawMessage) (string, error) {
		i := slices.IndexFunc(actions, func(a Action) bool { return a.Name == name })
		if i < 0 {
			return "", errors.New("no tool " + name)
		}
		result, err := actions[i].RunJSON(ctx, &Call{Coordinator: c}, input)
		if err != nil {
			return "", errors.New(problem.From(err).Message)
		}
		return result.Text(), Acknowledge(result)
	}}
	for _, action := range actions {
		schema, err := action.Schema()
		if err != nil {
			return tools, err
		}
		encoded, err := json.Marshal(schema)
		if err != nil {
			return tools, err
		}
		tools.List = append(tools.List, runners.Tool{Name: action.Name, Description: action.Summary, Schema: encoded})
	}
	return tools, nil
}
