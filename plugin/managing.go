package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
	"orca-delegate/specialists/reports"
)

type answerInput struct {
	Name string `json:"name"`
	Text string `json:"text,omitempty"`
	File string `json:"file,omitempty" jsonschema:"read the answer from this file; - is standard input"`
	Wait bool   `json:"wait,omitempty" jsonschema:"then wait for its report"`
}

type approveInput struct {
	Subject string `json:"subject"`
	Model   string `json:"model,omitempty" jsonschema:"for a held brief: run this model instead"`
	Effort  string `json:"effort,omitempty" jsonschema:"for a held brief: run at this effort instead"`
}

type adoptInput struct {
	Name     string `json:"name,omitempty"`
	Project  string `json:"project,omitempty" jsonschema:"adopt every lane of this project"`
	Terminal string `json:"terminal,omitempty" jsonschema:"adopt the agent in this Orca terminal, which we did not start"`
}

type filesInput struct {
	Name  string   `json:"name"`
	Paths []string `json:"paths"`
}

type recoverInput struct {
	Key     string `json:"key,omitempty"`
	Abandon bool   `json:"abandon,omitempty" jsonschema:"fence the operation, so that a new attempt is allowed"`
}

type pruneInput struct {
	OlderThan string `json:"older_than,omitempty" jsonschema:"how long ago it must have ended (default 30d)"`
	DryRun    bool   `json:"dry_run,omitempty" jsonschema:"only name what would go"`
}

func managingActions() []Action {
	return []Action{
		define(Action{Name: "attach", Args: []string{"name"}, Summary: "Bring a specialist's tab to the front", Example: "attach scout"}, attach),
		define(Action{Name: "answer", Args: []string{"name", "text?"}, Summary: "Reply to a specialist's question", Example: "answer builder \"Use the existing cache\""}, answer),
		define(Action{
			Name: "approve", Args: []string{"subject"}, Summary: "Give the user's decision on a question of ours",
			Example: "approve decision-4f1c09a2be\napprove scout --effort high",
		}, func(_ context.Context, call *Call, in *approveInput) (Result, error) {
			message, err := call.Approve(specialists.Approval{Subject: in.Subject, Settings: specialists.Settings{Model: in.Model, Effort: in.Effort}})
			if err != nil {
				return nil, err
			}
			return said{message, true}, nil
		}),
		define(Action{Name: "cancel", Args: []string{"name"}, Summary: "Stop a specialist's turn; it stays alive", Example: "cancel builder"}, cancel),
		define(Action{Name: "close", Args: []string{"name?"}, Summary: "End a specialist and close its tab; its reports stay", Example: "close scout\nclose --idle"}, closeSpecialist),
		define(Action{Name: "adopt", Args: []string{"name?"}, Summary: "Take over a specialist, a project or an agent's tab", Example: "adopt scout\nadopt --project site-redesign\nadopt --terminal term_4f1c reviewer"}, adopt),
		define(Action{Name: "files", Args: []string{"name", "paths..."}, Summary: "Copy files into a specialist's inbox", Example: "files builder spec.md fixtures"}, sendFiles),
		define(Action{
			Name: "recover", Args: []string{"key?"}, Summary: "Settle operations whose outcome is unknown",
			Example: "recover\nrecover op-1f0e3dad99908345 --abandon",
		}, func(ctx context.Context, call *Call, in *recoverInput) (Result, error) {
			found, err := call.Recover(ctx, in.Key, in.Abandon)
			if len(found) == 0 && err != nil {
				return nil, err
			}
			result := recoverResult{Operations: found}
			if in.Key != "" {
				result.Receipt = found[0]
			}
			return result, err
		}),
		define(Action{Name: "prune", Summary: "Delete old specialists that have exited, with their reports", Example: "prune --older-than 90d --dry-run"}, prune),
	}
}

type attachResult struct{ *specialists.Attached }

func attach(ctx context.Context, call *Call, in *nameInput) (Result, error) {
	attached, err := call.Attach(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	return attachResult{attached}, nil
}

func (r attachResult) Text() string {
	if r.Navigated {
		return "now showing " + r.Specialist
	}
	return fmt.Sprintf("%s is in %s, but the view did not move: Orca has no window, or another tab took the focus", r.Specialist, r.Terminal)
}

func answer(ctx context.Context, call *Call, in *answerInput) (Result, error) {
	text, err := call.text(in.Text, in.File)
	if err != nil {
		return nil, err
	}
	changed, shown, err := call.Answer(in.Name, text)
	if shown != nil {
		return unanswered{Ack: shown}, err
	}
	if err != nil {
		return nil, err
	}
	if in.Wait {
		return wait(ctx, call, &waitInput{Names: []string{in.Name}})
	}
	return said{in.Name + " has your answer", changed}, nil
}

// unanswered goes with a question that an answer was not meant for.
type unanswered struct {
	specialists.Ack `json:"-"`
}

func (unanswered) Text() string { return "" }

type cancelResult struct{ *specialists.Cancelled }

func cancel(ctx context.Context, call *Call, in *nameInput) (Result, error) {
	cancelled, err := call.Cancel(ctx, in.Name)
	if cancelled == nil {
		return nil, err
	}
	return cancelResult{cancelled}, err
}

func (r cancelResult) Text() string {
	if !r.Changed {
		return r.Specialist + " had nothing to cancel"
	}
	return r.Specialist + ": cancelled " + strings.Join(describe(slices.Sorted(slices.Values(r.Assignments)), func(n int) string { return fmt.Sprint("#", n) }), ", ")
}

func adopt(ctx context.Context, call *Call, in *adoptInput) (Result, error) {
	if (in.Name+in.Terminal == "") == (in.Project == "") {
		return nil, problem.Input("usage", "name one specialist, terminal or project").Then("help", "adopt")
	}
	adopted := make([]*specialists.Dossier, 1)
	var err error
	if in.Project != "" {
		adopted, err = call.AdoptProject(in.Project)
	} else if in.Terminal != "" {
		adopted[0], err = call.AdoptTerminal(ctx, in.Terminal, in.Name)
	} else {
		adopted[0], err = call.Adopt(in.Name)
	}
	if err != nil {
		return nil, err
	}
	return listResult{call.summaries(adopted)}, nil
}

type filesResult struct {
	Files   []reports.File    `json:"files"`
	Skipped []reports.Skipped `json:"skipped,omitempty"`
}

func sendFiles(_ context.Context, call *Call, in *filesInput) (Result, error) {
	if len(in.Paths) == 0 {
		return nil, problem.Input("usage", "name the files or folders to send").Then("help", "files")
	}
	files, skipped, err := call.SendFiles(in.Name, in.Paths)
	if err != nil {
		return nil, err
	}
	return filesResult{files, skipped}, nil
}

func (r filesResult) Text() string {
	lines := describe(r.Files, func(f reports.File) string { return f.Copy })
	lines = append(lines, describe(r.Skipped, func(s reports.Skipped) string { return "skipped " + skippedText(s) })...)
	return strings.Join(append(lines, "The specialist was not prompted; name the files in its next brief."), "\n")
}

type recoverResult struct {
	*specialists.Receipt                        // when one operation was asked for
	Operations           []*specialists.Receipt `json:"operations"`
}

// Acknowledge does nothing: the call that was lost may still be repeated, and must then replay.
func (recoverResult) Acknowledge() error { return nil }

func (r recoverResult) Text() string {
	if len(r.Operations) == 0 {
		return "no operation is open"
	}
	return strings.Join(describe(r.Operations, func(receipt *specialists.Receipt) string {
		return fmt.Sprintf("%s: %s #%d is %s (%s)", receipt.Key, receipt.Specialist, receipt.Assignment, receipt.Status, receipt.Stage)
	}), "\n")
}

type pruneResult struct {
	Pruned  []string `json:"pruned"`
	Changed bool     `json:"changed"`
}

func prune(_ context.Context, call *Call, in *pruneInput) (Result, error) {
	age, err := parseDuration("--older-than", cmp.Or(in.OlderThan, "30d"))
	if err == nil && !in.DryRun {
		err = call.RequirePerson("prune")
	}
	if err != nil {
		return nil, err
	}
	runs, runsErr := plans.Prune(call.Coordinator, age, in.DryRun)
	dossiers, err := call.Prune(age, in.DryRun)
	pruned := append(describe(dossiers, func(d *specialists.Dossier) string { return d.Name + " (" + d.ID + ")" }), runs...)
	return pruneResult{pruned, len(pruned) > 0 && !in.DryRun}, cmp.Or(runsErr, err)
}

func (r pruneResult) Text() string {
	switch {
	case len(r.Pruned) == 0:
		return "nothing is that old, exited and delivered"
	case r.Changed:
		return "deleted:\n" + strings.Join(r.Pruned, "\n")
	}
	return "would delete:\n" + strings.Join(r.Pruned, "\n")
}
