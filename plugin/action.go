// Package plugin is the table of actions: each one's name, input, output and help.
// The command line, Pi's tools and the MCP server are all derived from it.
package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

// Action is one thing that a caller can ask for.
type Action struct {
	Name    string // one word, or two for an action in a group, such as "brief new"
	Summary string
	Example string // arguments after the program's name, a line for each example
	// Args names the input's fields that the command line takes by position. "?" marks an optional one, "..." a list.
	Args []string

	input reflect.Type
	run   func(context.Context, *Call, any) (Result, error)
}

// Result is an action's output. It encodes as one JSON object. An action that fails may still have one.
// One that has the method Acknowledge wants it called once the result has reached the caller.
type Result interface {
	Text() string
}

// Call is the setting in which an action runs.
type Call struct {
	*specialists.Coordinator
	Unopened error                       // why Coordinator is nil, which only Doctor allows
	Typed    []string                    // the command line without the program; nil for a tool's call
	Stdin    io.Reader                   // nil where there is none
	Say      func(line string)           // if set, shows a line at once, ahead of the result
	Progress func([]specialists.Summary) // if set, sees the specialists that a call is waiting for

	Hosts func(*specialists.Coordinator) []Installation // if set, Doctor checks them
}

// define ties an action to its input: a struct whose json tags name the fields and whose jsonschema tags describe them.
// A list with the tag split:"," is also taken comma-separated on the command line.
func define[In any](action Action, run func(context.Context, *Call, *In) (Result, error)) Action {
	action.input = reflect.TypeFor[In]()
	action.run = func(ctx context.Context, call *Call, input any) (Result, error) { return run(ctx, call, input.(*In)) }
	return action
}

// Actions returns the table, in the order in which help shows it.
func Actions() []Action {
	return slices.Concat(delegatingActions(), readingActions(), managingActions(), briefActions(), planActions(), workerActions(), settingActions())
}

// NewInput returns a pointer to an empty input.
func (a Action) NewInput() any { return reflect.New(a.input).Interface() }

// Schema describes the input.
func (a Action) Schema() (*jsonschema.Schema, error) { return jsonschema.ForType(a.input, nil) }

// Run performs the action on an input from NewInput. A problem that knows no better next step offers the action's help.
func (a Action) Run(ctx context.Context, call *Call, input any) (Result, error) {
	result, err := a.run(ctx, call, input)
	if err != nil && problem.From(err).Next == nil {
		explained := *problem.From(err)
		err = explained.Then(append([]string{"help"}, strings.Fields(a.Name)...)...)
	}
	return result, err
}

// RunJSON performs the action on a tool's arguments.
func (a Action) RunJSON(ctx context.Context, call *Call, arguments json.RawMessage) (Result, error) {
	input := a.NewInput()
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(input); err != nil && len(arguments) > 0 {
		return nil, problem.Input("usage", "the arguments do not fit %s: %w", a.Name, err)
	}
	return a.Run(ctx, call, input)
}

// Acknowledge records that a result has reached its caller, if the result cares.
func Acknowledge(result Result) error {
	if wants, ok := result.(interface{ Acknowledge() error }); ok {
		return wants.Acknowledge()
	}
	return nil
}

// parseDuration takes "90s", "5m" or "30d", and a bare number as seconds. Empty is zero.
func parseDuration(name, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	written := text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		written += "s"
	} else if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil {
		written = strconv.FormatFloat(days*24, 'f', -1, 64) + "h"
	}
	duration, err := time.ParseDuration(written)
	if err != nil || duration < 0 {
		return 0, problem.Input("usage", "%s takes a time such as 90s or 5m, not %q", name, text)
	}
	return max(duration, time.Nanosecond), nil // zero would mean the default
}

// watching adapts Progress to a wait.
func (call *Call) watching() func([]*specialists.Dossier) {
	if call.Progress == nil {
		return nil
	}
	return func(dossiers []*specialists.Dossier) { call.Progress(call.summaries(dossiers)) }
}

func (call *Call) summaries(dossiers []*specialists.Dossier) []specialists.Summary {
	summaries := make([]specialists.Summary, len(dossiers))
	for i, d := range dossiers {
		summaries[i] = call.Summarize(d)
	}
	return summaries
}
