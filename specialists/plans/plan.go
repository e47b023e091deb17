// Package plans runs steps that depend on each other, with gates and repair loops, on one engine.
//
// A [Plan] is compiled to a [Program]. A [Run] of it is a journal of events: the machine folds them into what may
// happen next and touches nothing, and [Drive] carries that out. So any process can be killed at any point.
package plans

import (
	"embed"
	"path/filepath"
	"strings"
	"time"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// The limits of a plan.
const (
	MaxSize  = 4 << 20
	MaxSteps = 5000 // counting those that checkpoints add
	maxID    = 40
	maxText  = 256 << 10 // of a step's words and the goal together, which leaves room in a brief for reports

	defaultConcurrency = 4
)

// Plan is a plan file.
type Plan struct {
	Name         string            `yaml:"name" json:"name" jsonschema:"what the plan is called"`
	Goal         string            `yaml:"goal" json:"goal,omitempty" jsonschema:"the whole task, which every step is told"`
	Spec         string            `yaml:"spec" json:"spec,omitempty" jsonschema:"a specification file; the .feature files beside it go with it"`
	Exclusions   string            `yaml:"exclusions" json:"exclusions,omitempty" jsonschema:"what no step may do"`
	MergePolicy  string            `yaml:"merge_policy" json:"merge_policy,omitempty" jsonschema:"how the work will be integrated; it grants no right to merge"`
	Risk         string            `yaml:"risk" json:"risk,omitempty" jsonschema:"high requires independent verification"`
	PairedVerify string            `yaml:"paired_verify" json:"paired_verify,omitempty" jsonschema:"checkpoint has each task of a writer graded before the next"`
	Verifier     Agent             `yaml:"verifier" json:"verifier,omitzero" jsonschema:"who grades checkpoints"`
	Runners      map[string]string `yaml:"runners" json:"runners,omitempty" jsonschema:"each phase's runner, unless the request or the configuration names one"`
	Concurrency  int               `yaml:"concurrency" json:"concurrency,omitempty" jsonschema:"how many steps may run at once (default 4)"`
	Steps        []Step            `yaml:"steps" json:"steps"`
}

// Agent says what runs a step. Empty fields are resolved as they are for any specialist.
type Agent struct {
	Runner string `yaml:"runner" json:"runner,omitempty"`
	Model  string `yaml:"model" json:"model,omitempty"`
	Effort string `yaml:"effort" json:"effort,omitempty"`
}

// Step is one piece of work in a plan.
type Step struct {
	ID        string   `yaml:"id" json:"id"`
	Kind      string   `yaml:"kind" json:"kind,omitempty" jsonschema:"routes it to a role: search, implementation, review, debug, refactor, test, docs, planning or verification"`
	Role      string   `yaml:"role" json:"role,omitempty" jsonschema:"a role, in place of the kind's"`
	Phase     string   `yaml:"phase" json:"phase,omitempty" jsonschema:"the phase by which it gets a runner, or is left out"`
	Brief     string   `yaml:"brief" json:"brief"`
	DoneWhen  string   `yaml:"done_when" json:"done_when" jsonschema:"what its report must give evidence of"`
	Needs     []string `yaml:"needs" json:"needs,omitempty" jsonschema:"the steps that must be accepted first, and whose reports it gets"`
	Write     []string `yaml:"write" json:"write,omitempty" jsonschema:"the globs that it may write (default the role's)"`
	Checks    []string `yaml:"checks" json:"checks,omitempty" jsonschema:"configured checks that must pass"`
	Repairs   string   `yaml:"repairs" json:"repairs,omitempty" jsonschema:"the step that it gives a verdict on, and that fixes what it finds"`
	Tasks     []string `yaml:"tasks" json:"tasks,omitempty" jsonschema:"its increments, in order; with checkpoints each is graded"`
	Skill     string   `yaml:"skill" json:"skill,omitempty" jsonschema:"a skill's name, or the path of its SKILL.md"`
	Gate      string   `yaml:"gate" json:"gate,omitempty" jsonschema:"coordinator makes a passed gate wait for the coordinator's word"`
	By        string   `yaml:"by" json:"by,omitempty" jsonschema:"the coordinator or a person does it, and no specialist"`
	When      string   `yaml:"when" json:"when,omitempty" jsonschema:"independent runs it only where independent verification is required"`
	Covers    bool     `yaml:"covers" json:"covers,omitempty" jsonschema:"draft its brief from every finding of its inputs, and check the coverage"`
	On        string   `yaml:"on" json:"on,omitempty" jsonschema:"a saved Orca environment to run it on; for a step that only reads"`
	Agent     `yaml:",inline"`
	TimeLimit time.Duration `yaml:"time_limit" json:"time_limit,omitempty" jsonschema:"cancel an attempt after this long, and ask"`
}

// The words of a plan that the engine acts on.
const (
	byCoordinator = "coordinator"
	byPerson      = "person"
	modeOff       = "off"
	modeGraded    = "checkpoint"
	modeAsync     = "async"
	phaseBuild    = "implement"
	phaseVerify   = "verify"
)

// choices lists the valid words for a key that has few.
func choices(key string) []string {
	return map[string][]string{
		"phase": {"plan", phaseBuild, phaseVerify, "review", "accept"}, "gate": {"auto", byCoordinator},
		"by": {byCoordinator, byPerson}, "when": {"independent"}, "risk": {"normal", "high"}, "paired_verify": {modeOff, modeGraded, modeAsync},
	}[key]
}

//go:embed builtin/*.yaml
var builtIn embed.FS

// Source is the text of a plan, and what to call it in a message.
type Source struct {
	Path, Text string
	BuiltIn    bool
}

// BuiltIn returns the plan that ships under a name.
func BuiltIn(name string) (Source, bool) {
	text, err := builtIn.ReadFile("builtin/" + name + ".yaml")
	return Source{name, string(text), true}, err == nil
}

// BuiltInNames lists the plans that ship with the program.
func BuiltInNames() (names []string) {
	entries, _ := builtIn.ReadDir("builtin") // it is embedded
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())))
	}
	return names
}

func (s Source) parse() (plan Plan, err error) {
	if len(s.Text) > MaxSize {
		return plan, problem.Input("too_large", "%s is over the limit of %s; split the plan", s.Path, textfile.Size(MaxSize))
	}
	err = textfile.DecodeYAML(s.Path, s.Text, &plan)
	return plan, err
}

func (s Source) mistake(at []string, format string, args ...any) error {
	return textfile.Mistake(s.Path, s.Text, at, format, args...).Then("help", "plan", "check")
}
