package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// Dialog puts a question to the user, in a form that the model cannot operate. It returns the option that
// they chose, or "" if they chose none, and an error if they could not be asked.
type Dialog func(ctx context.Context, question string, options []string) (string, error)

// The refusal comes first in every dialog, so that an Enter meant for something else approves nothing.
const (
	optionNo      = "No"
	optionYes     = "Yes"
	optionNothing = "Start nothing"
	optionTask    = "As a headless task, with no tab"
	optionNative  = "With this agent's own mechanism"
	optionOrca    = "In an Orca tab of this checkout"
)

// withdrawal is how long a plan, which runs in another process, gets to take back a question that was answered.
const withdrawal = 5 * time.Second

// decision is a question for the user, and what to do with their answer.
type decision struct {
	question string
	options  []string
	// accept acts on any option but the first, and returns the fields to change when the call is repeated.
	accept func(option string) (json.RawMessage, error)
}

// decide runs an action, and again after each decision that it needs and the user gives.
func (t Toolbox) decide(ctx context.Context, call *Call, dialog Dialog, action Action, arguments json.RawMessage) (Result, error) {
	answered := map[string]time.Time{}
	option := ""
	for {
		result, err := t.run(ctx, call, action, arguments)
		if err == nil {
			return result, nil
		}
		p := problem.From(err)
		d := decisionFor(call, action, p)
		at, repeated := answered[p.Message]
		if d == nil || repeated && (time.Since(at) > withdrawal || ctx.Err() != nil) {
			return result, err
		}
		if plan, answering := result.(planResult); answering && action.Name == "plan answer" { // its answer must not be given twice
			action, _ = findAction(Actions(), "plan status")
			arguments = fmt.Appendf(nil, `{"run":%q,"wait":true}`, plan.ID)
		}
		if repeated {
			time.Sleep(withdrawal / 100)
			continue
		}
		if p.Code == "workspace_chosen" && option == optionOrca { // they have just chosen it
			option = optionYes
		} else if option, err = d.put(ctx, dialog, p); err != nil {
			return result, err
		}
		changes, err := d.accept(option)
		if err != nil {
			return result, err
		}
		if answered[p.Message] = time.Now(); changes != nil {
			arguments = amend(arguments, changes)
		}
	}
}

func (d *decision) put(ctx context.Context, dialog Dialog, p *problem.Problem) (option string, err error) {
	if dialog != nil {
		option, err = dialog(ctx, textfile.Printable(d.question), d.options)
	}
	switch {
	case dialog == nil || err != nil:
		how := ""
		if p.Next[1] != "surface" {
			how = " They can agree by running `" + strings.Join(p.Next, " ") + "` in a terminal; then repeat the call."
		}
		return "", problem.Ask(problem.User, p.Code, "%s\nThis is the user's decision, and no dialog could be shown. Tell them; do not decide it yourself.%s", p.Message, how)
	case !slices.Contains(d.options[1:], option):
		return "", problem.Ask(problem.User, "declined", "The user was asked, and did not agree: %s\nDo not repeat the call or work around it.", d.question)
	}
	return option, nil
}

// decisionFor returns nil for a problem that no dialog can settle.
func decisionFor(call *Call, action Action, p *problem.Problem) *decision {
	if p.Decider != problem.User || len(p.Next) < 2 {
		return nil
	}
	switch command := p.Next[1]; {
	case command == "approve" && len(p.Next) > 2:
		return &decision{p.Message, []string{optionNo, optionYes}, func(string) (json.RawMessage, error) {
			_, err := call.Approve(specialists.Approval{Subject: p.Next[2], InDialog: true})
			return nil, err
		}}
	case command == "trust":
		configured, err := call.Config()
		if err != nil {
			return nil
		}
		question := "Let this project's commands run, until they change?\n" + strings.Join(configured.ProjectCommands(), "\n")
		return &decision{question, []string{optionNo, optionYes}, func(string) (json.RawMessage, error) { return nil, configured.Trust() }}
	case command == "surface" && action.Name != "surface" && action.takes("target"):
		return surfaceDecision(action, p)
	}
	return nil
}

func surfaceDecision(action Action, p *problem.Problem) *decision {
	options := []string{optionNothing, optionTask, optionNative}
	if action.takes("workspace") {
		options = append(options, optionOrca)
	}
	return &decision{"Where should the specialist run?\norca-delegate: " + doubtOf(p), options, func(option string) (json.RawMessage, error) {
		switch option {
		case optionTask:
			return json.RawMessage(`{"target":"task"}`), nil
		case optionOrca:
			return json.RawMessage(`{"target":"orca","workspace":"current"}`), nil
		}
		return nil, problem.New(problem.KindNative, "surface_native", "The user chose your own mechanism, so nothing was started: delegate with that.")
	}}
}

// amend lays the fields of changes over those of arguments. Changes that are no object are left for the action to refuse.
func amend(arguments, changes json.RawMessage) json.RawMessage {
	fields := map[string]json.RawMessage{}
	if json.Unmarshal(arguments, &fields) != nil || json.Unmarshal(changes, &fields) != nil {
		return changes
	}
	amended, _ := json.Marshal(fields) // they came from JSON
	return amended
}
