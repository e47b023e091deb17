package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

const maxFileBytes = 1 << 20

// file is one configuration file. The published schema is generated from it.
type file struct {
	Schema  string                       `yaml:"$schema" json:"$schema,omitempty" jsonschema:"Where an editor finds this schema."`
	Orca    string                       `yaml:"orca" json:"orca,omitempty" jsonschema:"The command line that runs Orca. Only in the user's file."`
	Runner  string                       `yaml:"runner" json:"runner,omitempty" jsonschema:"The default runner."`
	Model   string                       `yaml:"model" json:"model,omitempty" jsonschema:"The default runner's model, or a tier."`
	Effort  string                       `yaml:"effort" json:"effort,omitempty" jsonschema:"The default runner's reasoning effort."`
	Tiers   map[string]map[string]string `yaml:"tiers" json:"tiers,omitempty" jsonschema:"For each runner, its models from t1 (strongest) to t4 (fastest)."`
	Routes  map[string]string            `yaml:"routes" json:"routes,omitempty" jsonschema:"The role for each kind of task."`
	Phases  map[string]string            `yaml:"phases" json:"phases,omitempty" jsonschema:"The runner for each phase of a plan."`
	Runners map[string]Runner            `yaml:"runners" json:"runners,omitempty" jsonschema:"Other agent programs, by name."`
	Checks  map[string]Check             `yaml:"checks" json:"checks,omitempty" jsonschema:"What judges a turn when it ends, by name."`
	Limits  struct {
		Depth       *int `yaml:"depth" json:"depth,omitempty" jsonschema:"How deep specialists may nest. The default is 2."`
		Concurrency *int `yaml:"concurrency" json:"concurrency,omitempty" jsonschema:"How many assignments may run at once. The default is 64."`
	} `yaml:"limits" json:"limits,omitzero" jsonschema:"A project can only lower these."`

	path, text string
}

// Runner describes an agent program by its command lines.
type Runner struct {
	Start          string `yaml:"start" json:"start,omitempty" jsonschema:"Starts it in a tab."`
	Resume         string `yaml:"resume" json:"resume,omitempty" jsonschema:"Continues a conversation in a tab."`
	Headless       string `yaml:"headless" json:"headless,omitempty" jsonschema:"Runs one turn with no terminal."`
	HeadlessResume string `yaml:"headless_resume" json:"headless_resume,omitempty" jsonschema:"Continues a conversation with no terminal."`
	ModelArgs      string `yaml:"model_args" json:"model_args,omitempty" jsonschema:"Arguments that choose a model."`
	EffortArgs     string `yaml:"effort_args" json:"effort_args,omitempty" jsonschema:"Arguments that choose a reasoning effort."`
	ReadOnlyArgs   string `yaml:"read_only_args" json:"read_only_args,omitempty" jsonschema:"Arguments that keep it from writing."`
}

// Check is a command or a judge that looks at a turn's work.
type Check struct {
	Name      string        `yaml:"-" json:"name,omitempty"`
	Command   string        `yaml:"command" json:"command,omitempty" jsonschema:"A command line, run without a shell. Exit status 0 passes."`
	Judge     string        `yaml:"judge" json:"judge,omitempty" jsonschema:"A role that judges read-only, in place of a command."`
	Mandatory bool          `yaml:"mandatory" json:"mandatory,omitempty" jsonschema:"Run it even when it is not asked for."`
	FixRounds *int          `yaml:"fix_rounds" json:"fix_rounds,omitempty" jsonschema:"How often a failure goes back to the specialist. The default is 2."`
	Timeout   time.Duration `yaml:"timeout" json:"timeout,omitempty" jsonschema:"Such as 90s. The default is 10m."`
}

// Rounds is how often a failure of this check goes back to the specialist.
func (c Check) Rounds() int {
	if c.FixRounds == nil {
		return defaultFixRounds
	}
	return *c.FixRounds
}

// commandLine is a command line and the keys that lead to it.
type commandLine struct {
	at   []string
	line string
}

// readFile returns an empty file for a missing one.
func readFile(path string) (file, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return file{path: path}, nil
	}
	if err != nil {
		return file{}, err
	}
	read := file{path: path, text: text}
	if err := textfile.DecodeYAML(path, text, &read); err != nil {
		return file{}, err
	}
	return read, cmp.Or(read.checkWords(), read.checkCommands(), read.checkChecks(), read.checkLimits())
}

// commandLines lists, in a fixed order, everything that the file can make us run, Orca aside.
func (f file) commandLines() []commandLine {
	var lines []commandLine
	for _, name := range sortedKeys(f.Runners) {
		runner := f.Runners[name]
		for _, field := range [][2]string{
			{"start", runner.Start},
			{"resume", runner.Resume},
			{"headless", runner.Headless},
			{"headless_resume", runner.HeadlessResume},
			{"model_args", runner.ModelArgs},
			{"effort_args", runner.EffortArgs},
			{"read_only_args", runner.ReadOnlyArgs},
		} {
			lines = append(lines, commandLine{[]string{"runners", name, field[0]}, field[1]})
		}
	}
	for _, name := range sortedKeys(f.Checks) {
		lines = append(lines, commandLine{[]string{"checks", name, "command"}, f.Checks[name].Command})
	}
	return slices.DeleteFunc(lines, func(command commandLine) bool { return command.line == "" })
}

func (f file) checkWords() error {
	var mistakes []error
	// These reach a runner's argv untrusted, so none may read as a flag.
	word := func(value string, at ...string) {
		if strings.HasPrefix(value, "-") || value != textfile.OneLine(value, 0) {
			mistakes = append(mistakes, f.mistake(at, "%q is not a name", value))
		}
	}
	oneOf := func(valid []string, at ...string) {
		if key := at[len(at)-1]; !slices.Contains(valid, key) {
			mistakes = append(mistakes, f.mistake(at, "the keys here are %s%s", strings.Join(valid, ", "), problem.Suggest(key, valid)))
		}
	}
	word(f.Runner, "runner")
	word(f.Model, "model")
	word(f.Effort, "effort")
	for _, runner := range sortedKeys(f.Tiers) {
		for _, tier := range sortedKeys(f.Tiers[runner]) {
			oneOf(tierNames, "tiers", runner, tier)
			word(f.Tiers[runner][tier], "tiers", runner, tier)
		}
	}
	for _, phase := range sortedKeys(f.Phases) {
		oneOf(phaseNames, "phases", phase)
	}
	return cmp.Or(mistakes...)
}

func (f file) checkCommands() error {
	for _, name := range sortedKeys(f.Runners) {
		if runner := f.Runners[name]; runner.Start == "" && runner.Headless == "" {
			return f.mistake([]string{"runners", name}, "give start, headless or both")
		}
	}
	for _, command := range f.commandLines() {
		if _, err := textfile.Words(command.line); err != nil {
			return f.mistake(command.at, "%v", err)
		}
	}
	return nil
}

func (f file) checkChecks() error {
	for _, name := range sortedKeys(f.Checks) {
		switch check := f.Checks[name]; {
		case strings.Contains(name, ":"):
			return f.mistake([]string{"checks", name}, "a check's name cannot hold a colon")
		case (check.Command == "") == (check.Judge == ""):
			return f.mistake([]string{"checks", name}, "give either command or judge")
		case check.Rounds() < 0 || check.Rounds() > maxFixRounds:
			return f.mistake([]string{"checks", name, "fix_rounds"}, "must be from 0 to %d", maxFixRounds)
		case check.Timeout < 0:
			return f.mistake([]string{"checks", name, "timeout"}, "cannot be negative")
		}
	}
	return nil
}

func (f file) checkLimits() error {
	atLeastOne := func(name string, limit *int) error {
		if limit != nil && *limit < 1 {
			return f.mistake([]string{"limits", name}, "must be at least 1")
		}
		return nil
	}
	return cmp.Or(atLeastOne("depth", f.Limits.Depth), atLeastOne("concurrency", f.Limits.Concurrency))
}

func (f file) mistake(at []string, format string, args ...any) error {
	return textfile.Mistake(f.path, f.text, at, "%s: %s", strings.Join(at, "."), fmt.Sprintf(format, args...))
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
