package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

const (
	delegateTool = specialists.DelegateTool
	actionTool   = specialists.ActionTool
	helpAction   = "help"
)

// Toolbox is the table of actions as one host's model sees it.
type Toolbox struct {
	Direct   []string      // the actions that get a tool of their own
	Hidden   []string      // the fields of delegate that mean nothing on this host
	Wakes    bool          // whether the host can be woken
	Patience time.Duration // how long one call may block; zero means no limit
}

// Tool is what a model is told about one tool.
type Tool struct {
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Schema      *jsonschema.Schema `json:"schema"`
	ReadOnly    bool               `json:"-"`
}

// toolActions leaves out the user's own decisions, and what delegate does with its access and endpoint stated.
func toolActions() []Action {
	return slices.DeleteFunc(Actions(), func(a Action) bool {
		return slices.Contains([]string{"approve", "trust", "prune", "start", "send"}, a.Name)
	})
}

func actionNames(actions []Action) []string {
	return describe(actions, func(a Action) string { return a.Name })
}

func findAction(actions []Action, name string) (Action, bool) {
	if i := slices.IndexFunc(actions, func(a Action) bool { return a.Name == name }); i >= 0 {
		return actions[i], true
	}
	return Action{}, false
}

// Tools returns the tools to offer. Every word here is paid for in each of the model's requests.
func (t Toolbox) Tools() ([]Tool, error) {
	delegate, err := t.describeDelegate()
	if err != nil {
		return nil, err
	}
	tools := []Tool{delegate}
	var others []string
	for _, action := range toolActions() {
		if !slices.Contains(t.Direct, action.Name) {
			others = append(others, action.Name)
			continue
		}
		schema, err := plainSchema(action)
		if err != nil {
			return nil, err
		}
		tools = append(tools, Tool{action.Name, action.Summary, schema, slices.Contains([]string{"list", "peek", "wait"}, action.Name)})
	}
	return append(tools, Tool{
		Name:        actionTool,
		Description: `Manage specialists and run plans. Most actions take args {"name"}; help with {"action"} lists an action's fields.`,
		Schema: &jsonschema.Schema{Type: "object", Required: []string{"action"}, Properties: map[string]*jsonschema.Schema{
			"action": {Type: "string", Description: strings.Join(append(others, helpAction), ", ")},
			"args":   {Type: "object", AdditionalProperties: &jsonschema.Schema{}},
		}},
	}), nil
}

// plainSchema has one type for each field, since some providers refuse a list of types.
func plainSchema(action Action) (*jsonschema.Schema, error) {
	schema, err := action.Schema()
	if err != nil {
		return nil, err
	}
	schema.AdditionalProperties = nil
	for _, field := range schema.Properties {
		if len(field.Types) > 0 {
			field.Type, field.Types = field.Types[len(field.Types)-1], nil
		}
	}
	return schema, nil
}

// Use makes a tool call. Decisions that are the user's go to the dialog, which is nil where the host has none.
func (t Toolbox) Use(ctx context.Context, call *Call, dialog Dialog, tool string, arguments json.RawMessage) Reply {
	defer call.Release()
	action, arguments, err := resolve(tool, arguments)
	if err != nil {
		return t.reply(nil, err)
	}
	if action.Name == "plan run" && t.Wakes {
		arguments = amend(json.RawMessage(`{"notify":true}`), arguments)
	}
	result, err := t.decide(ctx, call, dialog, action, arguments)
	switch {
	case problem.Is(err, "usage"):
		err = problem.Input("usage", "%s\n%s", problem.From(err).Message, usage(action))
	case problem.Is(err, "nobody_to_wake") && !t.Wakes:
		err = problem.Input("nobody_to_wake", "this host cannot be woken, so nothing was started. Use wait instead of notify, or hand off and call wait later")
	}
	return t.reply(result, err)
}

func (t Toolbox) run(ctx context.Context, call *Call, action Action, arguments json.RawMessage) (Result, error) {
	if t.Patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Patience)
		defer cancel()
	}
	return action.RunJSON(ctx, call, arguments)
}

func resolve(tool string, arguments json.RawMessage) (Action, json.RawMessage, error) {
	if tool == delegateTool {
		return delegateAction(), arguments, nil
	}
	if tool == actionTool {
		var named struct {
			Action string
			Args   json.RawMessage
		}
		decoder := json.NewDecoder(strings.NewReader(string(arguments)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&named); err != nil {
			return Action{}, nil, problem.Input("usage", `%s takes {"action": NAME, "args": {FIELDS}}: %w`, actionTool, err)
		}
		tool, arguments = named.Action, named.Args
	}
	action, err := toolAction(tool)
	return action, arguments, err
}

func toolAction(name string) (Action, error) {
	actions := append(toolActions(), delegateAction(), define(Action{Name: helpAction, Summary: "List the actions, or one action's fields"}, help))
	action, found := findAction(actions, strings.ReplaceAll(name, "_", " "))
	switch {
	case found:
		return action, nil
	case name == "approve" || name == "trust":
		return action, problem.Ask(problem.User, "needs_person", "only the user can %s. Repeat the call that needs it, and they are asked", name)
	case name == "start" || name == "send":
		return action, problem.Input("usage", "the tool %s starts and continues specialists", delegateTool)
	}
	names := actionNames(actions)
	return action, problem.Input("usage", "no action %.40q%s. The actions: %s", name, problem.Suggest(name, names), strings.Join(names, ", "))
}

type helpInput struct {
	Action string `json:"action,omitempty"`
}

func help(_ context.Context, _ *Call, in *helpInput) (Result, error) {
	if in.Action == "" {
		return said{Message: strings.Join(describe(toolActions(), func(a Action) string { return a.Name + ": " + a.Summary }), "\n")}, nil
	}
	action, err := toolAction(in.Action)
	if err != nil {
		return nil, err
	}
	return said{Message: usage(action)}, nil
}

// usage lists an action's fields.
func usage(action Action) string {
	text := action.Name + ": " + action.Summary
	schema, err := plainSchema(action)
	if err != nil {
		return text
	}
	for _, name := range schema.PropertyOrder {
		if action.Name == delegateTool && slices.Contains(replacedFields, name) {
			continue
		}
		field := schema.Properties[name]
		kind := field.Type
		if slices.Contains(schema.Required, name) {
			kind += ", required"
		}
		text += strings.TrimRight(fmt.Sprintf("\n- %s (%s) %s", name, kind, field.Description), " ")
	}
	return text
}
