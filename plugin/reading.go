package plugin

import (
	"context"
	"fmt"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

type nameInput struct {
	Name string `json:"name"`
}

type listInput struct {
	All bool `json:"all,omitempty" jsonschema:"every specialist in the journal, of any checkout and any age"`
}

type waitInput struct {
	Names   []string `json:"names,omitempty"`
	Any     bool     `json:"any,omitempty" jsonschema:"return at the first ending"`
	Timeout string   `json:"timeout,omitempty" jsonschema:"how long to wait (default 30m)"`
}

type reportInput struct {
	Name       string `json:"name"`
	Assignment *int   `json:"assignment,omitempty" jsonschema:"which one, from 1 (default the last)"`
	Out        string `json:"out,omitempty" jsonschema:"also copy the report and its files into this folder"`
}

func readingActions() []Action {
	return []Action{
		define(Action{
			Name: "wait", Args: []string{"names..."}, Summary: "Wait until specialists end, or one needs a decision",
			Example: "wait\nwait scout planner --any --timeout 90s",
		}, wait),
		define(Action{
			Name: "report", Args: []string{"name"}, Summary: "Print a specialist's whole report",
			Example: "report scout\nreport scout --assignment 1 --out notes",
		}, report),
		define(Action{Name: "list", Summary: "List the specialists of this checkout", Example: "list"},
			func(_ context.Context, call *Call, in *listInput) (Result, error) {
				list, err := call.List(in.All)
				return listResult{list}, err
			}),
		define(Action{Name: "show", Args: []string{"name"}, Summary: "Show a specialist's charter and receipts", Example: "show scout"},
			func(_ context.Context, call *Call, in *nameInput) (Result, error) {
				details, err := call.Show(in.Name)
				if err != nil {
					return nil, err
				}
				return showResult{details}, nil
			}),
		define(Action{Name: "peek", Args: []string{"name"}, Summary: "Show a specialist's turn so far", Example: "peek builder"}, peek),
	}
}

func wait(ctx context.Context, call *Call, in *waitInput) (Result, error) {
	timeout, err := parseDuration("--timeout", in.Timeout)
	if err != nil {
		return nil, err
	}
	waited, err := call.Wait(ctx, specialists.WaitRequest{Names: in.Names, Any: in.Any, Timeout: timeout, Progress: call.watching()})
	if waited == nil {
		return nil, err
	}
	return waitResult{waited}, err
}

type waitResult struct{ *specialists.Waited }

func (r waitResult) Text() string {
	var parts []string
	for _, report := range r.Reports {
		parts = append(parts, reportHeading(report)+"\n\n"+reportBody(report))
	}
	for _, mail := range r.Mail {
		parts = append(parts, mailText(mail))
	}
	if len(parts) == 0 && len(r.Pending) == 0 {
		return "nothing is open, and every ending has been delivered"
	}
	return strings.Join(parts, "\n\n")
}

func report(_ context.Context, call *Call, in *reportInput) (Result, error) {
	number := 0 // the last
	if in.Assignment != nil {
		if number = *in.Assignment; number == 0 {
			return nil, problem.Input("assignment_unknown", "assignments count from 1; name none to get the last").Then("report", in.Name)
		}
	}
	delivered, err := call.Report(in.Name, number)
	if err == nil && in.Out != "" {
		delivered.Report, err = delivered.Export(call.Abs(in.Out))
	}
	if err != nil {
		return nil, err
	}
	return reportResult{delivered, in.Out != ""}, nil
}

type reportResult struct {
	*specialists.Delivered
	exported bool
}

func (r reportResult) Text() string {
	if r.exported {
		return fmt.Sprintf("%s\ncopied to %s, with %d files", reportHeading(r.Report), r.Path, len(r.Files))
	}
	return reportBody(r.Report)
}

type listResult struct {
	Specialists []specialists.Summary `json:"specialists"`
}

func (r listResult) Text() string {
	if len(r.Specialists) == 0 {
		return "no specialists"
	}
	rows := [][]string{{"NAME", "STATE", "TIME", "MODEL", "COST", "ACCESS", "NOTE"}}
	for _, s := range r.Specialists {
		rows = append(rows, []string{s.Name, string(s.State), Elapsed(s.Seconds), s.Runner + " " + s.Model, Cost(s.Usage.Cost), s.Access, Note(s)})
	}
	return textfile.Table(rows)
}

type showResult struct{ *specialists.Details }

func (r showResult) Text() string {
	text := fields(
		"name", r.Name, "id", r.ID, "state", string(r.State), "question", r.Question, "exit", r.Exit, "owner", r.Owner,
		"runner", r.Runner, "model", r.Model, "effort", r.Effort, "role", r.Role, "responsibility", r.Charter.Responsibility,
		"deliverable", r.Charter.Deliverable, "access", r.Access, "project", r.Project, "checkout", r.Checkout,
		"terminal", r.Terminal, "conversation", r.Conversation.ID, "worker", r.Worker,
	)
	for _, receipt := range r.Receipts {
		text += fmt.Sprintf("\nassignment %d, key %s: %s\n", receipt.Assignment, receipt.Key, receipt.Status)
		var rows [][]string
		for _, step := range receipt.Steps {
			rows = append(rows, []string{"  " + step.At.Local().Format("15:04:05.000"), string(step.Stage), step.Evidence})
		}
		text += textfile.Table(rows)
		if len(receipt.Checks) > 0 {
			verdicts := describe(receipt.Checks, func(c specialists.CheckResult) string { return c.Name + " " + c.Result })
			text += fmt.Sprintf("  checks: %s; fix rounds: %d\n", strings.Join(verdicts, ", "), receipt.FixRounds)
		}
	}
	return text
}

type peekResult struct {
	specialists.Summary
	Partial string   `json:"text"`
	Running []string `json:"tools"`
}

func peek(_ context.Context, call *Call, in *nameInput) (Result, error) {
	summary, err := call.Peek(in.Name)
	if err != nil {
		return nil, err
	}
	return peekResult{summary, summary.Text, append([]string{}, summary.Tools...)}, nil
}

func (r peekResult) Text() string {
	return fields("name", r.Name, "state", string(r.State), "ending", string(r.Ending), "time", Elapsed(r.Seconds), "cost", Cost(r.Usage.Cost),
		"question", r.Question, "running", strings.Join(r.Running, ", ")) + r.Partial
}
