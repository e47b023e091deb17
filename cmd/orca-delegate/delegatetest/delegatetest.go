// Package delegatetest runs the real orca-delegate binary in a tab of a private Orca, against a scripted model.
//
//	world := delegatetest.New(t, delegatetest.Options{})
//	out := world.OK(t, "start", "scout", "Map the code", "--wait")
//	if out.String("report.text") != "echo: Map the code" { … }
//
// The agent is the scripted stand-in for Pi unless Runners names real ones; ORCA_DELEGATE_TEST_PI=real uses
// real Pi everywhere. Package orcatest says how to use real Orca.
package delegatetest

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

// Options describe a world. Of the Orca options, Home and ScriptedPi are filled in here.
type Options struct {
	orcatest.Options
	Script  func(modeltest.Request) modeltest.Reply // nil means the world's Director
	Runners []string                                // the real runners that the test needs
}

// World is an Orca, a model, and the coordinator's tab.
type World struct {
	*orcatest.Box
	Caller
	Model    *modeltest.Model
	Director *Director
	Journal  string // orca-delegate's home
}

// Caller runs commands from one place.
type Caller struct {
	Terminal *orcatest.Tab
	Binary   string
	command  orcatest.Command
}

// Echo answers "echo: " and the last user message.
func Echo(r modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "echo: " + r.LastUser} }

// New starts a world that ends with the test.
func New(t testing.TB, options Options) *World {
	t.Helper()
	director := &Director{}
	if options.Script == nil {
		options.Script = director.Script
	}
	if os.Getenv("ORCA_DELEGATE_TEST_PI") == "real" {
		options.Runners = append(options.Runners, "pi")
	}
	w := &World{Model: modeltest.Start(t, options.Script), Director: director}
	w.Binary = orcatest.Build(t, "orca-delegate/cmd/orca-delegate")
	box := options.Options
	box.Home, box.ScriptedPi = cmp.Or(box.Home, t.TempDir()), !slices.Contains(options.Runners, "pi")
	box.Env = append(w.Model.Configure(t, box.Home), box.Env...)
	box.Path = append(box.Path, filepath.Dir(w.Binary))
	for _, runner := range options.Runners {
		box.Path = append(box.Path, modeltest.Require(t, runner)...)
	}
	w.Box = orcatest.Start(t, box)
	w.Journal, w.Terminal = filepath.Join(w.Home, ".orca-delegate"), w.NewTab(t)
	return w
}

// In is the same caller in another tab.
func (c Caller) In(tab *orcatest.Tab) Caller { c.Terminal = tab; return c }

// With adds variables; a name with no "=" removes one.
func (c Caller) With(env ...string) Caller {
	c.command.Env = slices.Concat(c.command.Env, env)
	return c
}

// AsAgent is a caller whose commands come from the shell tool of a Pi with this conversation.
func (c Caller) AsAgent(conversation string) Caller {
	return c.With("PI_CODING_AGENT=true", "PI_SESSION_ID="+conversation)
}

// Stdin gives its commands standard input.
func (c Caller) Stdin(text string) Caller { c.command.Stdin = text; return c }

// Dir runs its commands in another folder.
func (c Caller) Dir(dir string) Caller { c.command.Dir = dir; return c }

// Begin starts a command with --json; pass its Result to Parse.
func (c Caller) Begin(t testing.TB, args ...string) *orcatest.Process {
	t.Helper()
	c.command.Args = slices.Concat([]string{c.Binary, "--json"}, args)
	return c.Terminal.Start(t, c.command)
}

// Plain runs a command as it is given.
func (c Caller) Plain(t testing.TB, args ...string) orcatest.Result {
	t.Helper()
	c.command.Args = append([]string{c.Binary}, args...)
	return c.Terminal.Run(t, c.command)
}

// Run runs a command with --json.
func (c Caller) Run(t testing.TB, args ...string) Output {
	t.Helper()
	return Parse(t, c.Begin(t, args...).Wait(t))
}

// OK runs a command that must succeed.
func (c Caller) OK(t testing.TB, args ...string) Output {
	t.Helper()
	return c.Fails(t, 0, "", args...)
}

// Fails runs a command that must end with this exit code and this problem.
func (c Caller) Fails(t testing.TB, exit int, code string, args ...string) Output {
	t.Helper()
	out := c.Run(t, args...)
	if out.Exit != exit || out.String("code") != code || out.Get("ok") != (exit == 0) {
		t.Fatalf("%.200q: want exit %d and code %q, got exit %d:\n%.3000s%s", args, exit, code, out.Exit, out.Stdout, out.Stderr)
	}
	return out
}

// AwaitState waits until a specialist is in a state, and returns what show says then.
func (c Caller) AwaitState(t testing.TB, name, state string) (shown Output) {
	t.Helper()
	orcatest.Eventually(t, name+" is "+state, func() bool {
		shown = c.Run(t, "show", name)
		return shown.String("state") == state
	})
	return shown
}

// Prompts returns each user message that began a turn, in the order that the model got them.
func (w *World) Prompts() (prompts []string) {
	for _, request := range w.Model.Requests() {
		if len(request.ToolResults) == 0 {
			prompts = append(prompts, request.LastUser)
		}
	}
	return prompts
}

// WriteFile puts a file in the workspace, or at an absolute path, and returns its path.
func (w *World) WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.Workspace, name)
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return name
}

// Output is a command's result and its JSON object.
type Output struct {
	orcatest.Result
	object any
}

// Parse decodes the one object that a command printed.
func Parse(t testing.TB, result orcatest.Result) Output {
	t.Helper()
	out := Output{Result: result}
	if err := json.Unmarshal([]byte(result.Stdout), &out.object); err != nil {
		t.Fatalf("exit %d, and not one JSON object: %v\n%.2000s%s", result.Exit, err, result.Stdout, result.Stderr)
	}
	return out
}

// Get follows a path such as "reports.0.text"; "#" is a list's length. What is not there is nil.
func (o Output) Get(path string) any {
	value := o.object
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		switch index, err := strconv.Atoi(step); {
		case step == "#":
			value = float64(len(list))
		case err == nil && index < len(list):
			value = list[index]
		default:
			value = object[step]
		}
	}
	return value
}

// String is Get for text. A value of another type comes as JSON.
func (o Output) String(path string) string {
	value := o.Get(path)
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

// Int is Get for a number.
func (o Output) Int(path string) int {
	number, _ := o.Get(path).(float64)
	return int(number)
}

// Next is the command that a problem offers, without the program's name.
func (o Output) Next() (args []string) {
	for i := 1; i < o.Int("next.#"); i++ {
		args = append(args, o.String("next."+strconv.Itoa(i)))
	}
	return args
}

// Has checks pairs of a path and its value. A value that begins with "~" need only be contained.
func (o Output) Has(t testing.TB, pairs ...string) Output {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := o.String(pairs[i]), pairs[i+1]
		if part, partial := strings.CutPrefix(want, "~"); got != want && (!partial || !strings.Contains(got, part)) {
			t.Fatalf("%s is %.300q, want %.300q, in:\n%.3000s", pairs[i], got, want, o.Stdout)
		}
	}
	return o
}
