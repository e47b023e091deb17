package plans

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/config"
	"orca-delegate/specialists/scope"
)

// Options are what a request adds to a plan. Each outranks the plan's own word.
type Options struct {
	Goal, Spec, Risk     string
	To                   string // the role of every step
	Target, Project      string
	Skip                 []string          // phases
	Runners, Skills      map[string]string // by phase
	Write, Checks, Tasks []string          // of the phase implement
	Concurrency          int               `json:"-"` // no part of a run's identity
}

// Program is a plan with everything resolved. A run keeps its own, so nothing changes under it.
type Program struct {
	Identity    string   `json:"identity"` // the same for the same plan and options in the same checkout
	Name        string   `json:"name"`
	Checkout    string   `json:"checkout"`
	Goal        string   `json:"goal,omitempty"`
	Spec        []string `json:"spec,omitempty"`
	Exclusions  string   `json:"exclusions,omitempty"`
	MergePolicy string   `json:"merge_policy,omitempty"`
	Independent string   `json:"independent,omitempty"` // why independent verification is required from the start
	Target      string   `json:"target,omitempty"`
	Project     string   `json:"project,omitempty"`
	Concurrency int      `json:"concurrency"`
	Notes       []string `json:"notes"` // what is stated before the launch
	Jobs        []*Job   `json:"jobs"`  // each after all that it needs
}

// Job is a step with its role, agent, scope and skill resolved.
type Job struct {
	Step
	Wave    int    `json:"wave"`
	Seat    string `json:"seat"`              // jobs with the same seat go to the same specialist
	Judges  bool   `json:"judges,omitempty"`  // it must give a verdict
	Private bool   `json:"private,omitempty"` // its verdict goes to the user, and to no writer
	Note    string `json:"note,omitempty"`    // the checkpoint note that it writes or reads
	Target  string `json:"target,omitempty"`  // the increment that the note is about

	position int // in the file
}

func (j *Job) writes() bool { return len(j.Write) > 0 }

// Route says in words who does the job.
func (j *Job) Route() string {
	if j.By != "" {
		return "the " + j.By
	}
	route := j.Role + " on " + j.Runner
	if j.Model != "" || j.Effort != "" {
		route += " (" + specialists.Settings{Model: j.Model, Effort: j.Effort}.String() + ")"
	}
	return route
}

type compiler struct {
	Source
	c          *specialists.Coordinator
	configured config.Config
	plan       Plan
	options    Options
	described  map[string]specialists.Specialist // roles are files, and most steps share one
}

// Compile checks a plan and resolves it. It needs no Orca and changes nothing.
func Compile(c *specialists.Coordinator, source Source, options Options) (*Program, error) {
	k := &compiler{Source: source, c: c, options: options, described: map[string]specialists.Specialist{}}
	var err error
	if k.plan, err = source.parse(); err != nil {
		return nil, err
	}
	k.plan.Goal, k.plan.Spec, k.plan.Risk = cmp.Or(options.Goal, k.plan.Goal), cmp.Or(options.Spec, k.plan.Spec), cmp.Or(options.Risk, k.plan.Risk)
	if k.configured, err = c.Config(); err != nil {
		return nil, err
	}
	if err := cmp.Or(k.checkOptions(), source.validate(k.plan)); err != nil {
		return nil, err
	}
	content, err := json.Marshal([]any{k.plan, options})
	if err != nil {
		return nil, err
	}
	p := &Program{
		Identity: receipts.Hash(c.Checkout, string(content)), Name: k.plan.Name, Checkout: c.Checkout, Goal: k.plan.Goal,
		Exclusions: k.plan.Exclusions, MergePolicy: k.plan.MergePolicy, Target: options.Target, Project: options.Project,
		Concurrency: min(cmp.Or(options.Concurrency, k.plan.Concurrency, defaultConcurrency), k.configured.Limits.Concurrency),
	}
	for _, stage := range []func(*Program) error{k.findSpec, k.resolveSteps, k.requireIndependence, k.pair} {
		if err := stage(p); err != nil {
			return nil, err
		}
	}
	if p.Jobs, err = source.order(p.Jobs); err != nil {
		return nil, err
	}
	return p, source.checkOrder(p.Jobs)
}

func (k *compiler) checkOptions() error {
	o := k.options
	wrong := wrongWord("risk", o.Risk)
	for _, phase := range slices.Concat(o.Skip, slices.Sorted(maps.Keys(o.Runners)), slices.Sorted(maps.Keys(o.Skills))) {
		wrong = cmp.Or(wrong, wrongWord("phase", cmp.Or(phase, " ")))
	}
	builds := slices.ContainsFunc(k.plan.Steps, func(s Step) bool { return s.Phase == phaseBuild })
	switch {
	case wrong != "":
	case o.Concurrency < 0:
		wrong = "--concurrency must be at least 1"
	case k.BuiltIn && strings.TrimSpace(k.plan.Goal) == "" && k.plan.Spec == "":
		wrong = "the plan " + k.Path + " needs --goal, or --spec with a file"
	case !builds && len(o.Write)+len(o.Checks)+len(o.Tasks) > 0:
		wrong = "--write, --check and --task are for the phase implement, and no step has it; set them on the steps"
	case o.Project != "":
		return specialists.CheckName("project", o.Project)
	default:
		return nil
	}
	return problem.Input("usage", "%s", wrong).Then("help", "plan", "run")
}

func (k *compiler) findSpec(p *Program) error {
	if k.plan.Spec == "" {
		return nil
	}
	spec := k.c.Abs(k.plan.Spec)
	if info, err := os.Stat(spec); err != nil || info.IsDir() {
		if k.options.Spec != "" {
			return problem.Input("spec_missing", "there is no file %s; give --spec the path of the specification", spec)
		}
		return k.mistake([]string{"spec"}, "there is no file %s", spec)
	}
	p.Spec = []string{spec}
	beside, err := os.ReadDir(filepath.Dir(spec))
	for _, entry := range beside {
		if path := filepath.Join(filepath.Dir(spec), entry.Name()); filepath.Ext(path) == ".feature" && path != spec {
			p.Spec = append(p.Spec, path)
		}
	}
	return err
}

func (k *compiler) resolveSteps(p *Program) (err error) {
	for i, step := range k.plan.Steps {
		p.Jobs = append(p.Jobs, &Job{Step: step, Seat: step.ID, Judges: step.Repairs != "" && step.By == "", position: i})
	}
	if p.Jobs, err = k.order(p.Jobs); err != nil {
		return err
	}
	if p.Jobs = leaveOut(p.Jobs, k.options.Skip); len(p.Jobs) == 0 {
		return problem.Input("usage", "--skip leaves no step to run")
	}
	for _, job := range p.Jobs {
		if job.Phase == phaseBuild {
			job.Checks = slices.Concat(job.Checks, k.options.Checks)
			if len(k.options.Write) > 0 {
				job.Write = k.options.Write
			}
			if len(k.options.Tasks) > 0 {
				job.Tasks = k.options.Tasks
			}
		}
		if key, err := k.resolve(job, k.options.To); err != nil {
			if cause := problem.From(err); cause.Kind == problem.KindInput && !k.BuiltIn {
				return k.mistake(stepAt(job.position, key), "step %s: %s", job.ID, cause.Message)
			}
			return err
		}
	}
	return nil
}

// resolve fills in a job. An error comes with the key that is at fault.
func (k *compiler) resolve(job *Job, role string) (key string, err error) {
	if job.Write != nil {
		if job.Write, err = scope.Parse(job.Write); err != nil {
			return "write", err
		}
		job.Write = append([]string{}, job.Write...) // empty is read-only, and nil the role's
	}
	if job.Skill, err = k.findSkill(cmp.Or(k.options.Skills[job.Phase], job.Skill)); err != nil || job.By != "" {
		return "skill", err
	}
	if len(job.Checks) > 0 {
		// Trust is asked for when the plan is run.
		if _, err := k.configured.Checks(job.Checks); err != nil && problem.From(err).Kind != problem.KindQuestion {
			return "checks", err
		}
	}
	if job.Role = cmp.Or(role, job.Role); job.Role == "" {
		if job.Kind == "" {
			return "kind", problem.Input("no_route", "it has no kind, such as search, implementation or review, and no role")
		}
		if job.Role, err = k.configured.Route(job.Kind); err != nil {
			return "kind", err
		}
	}
	runner := cmp.Or(k.options.Runners[job.Phase], job.Runner, k.configured.Phases[job.Phase], k.plan.Runners[job.Phase])
	if job.Runner != "" && runner != job.Runner {
		job.Model, job.Effort = "", "" // they were meant for another runner
	}
	request := specialists.Request{Role: job.Role, Runner: runner, Model: job.Model, Effort: job.Effort, Write: job.Write[:min(1, len(job.Write))]}
	if job.Judges {
		request.Write = []string{}
	}
	alike := fmt.Sprintf("%q %q %q %q %t %d", job.Role, runner, job.Model, job.Effort, request.Write == nil, len(request.Write))
	s, known := k.described[alike]
	if !known {
		if s, err = k.c.Describe(request); err != nil {
			return "role", err
		}
		if _, err = k.c.Runner(s.Runner); err != nil {
			return "runner", err
		}
		k.described[alike] = s
	}
	if job.Agent = (Agent{s.Runner, s.Settings.Model, s.Settings.Effort}); job.Write == nil {
		job.Write = s.Charter.Write
	}
	if job.On != "" && (len(job.Write)+len(job.Checks) > 0 || job.Judges) {
		return "on", problem.Input("remote_limit", "a plan's changes, checks and verdicts are about this checkout, so a step on another machine can only read")
	}
	return "", nil
}

// findSkill returns the absolute path of a skill's file.
func (k *compiler) findSkill(skill string) (string, error) {
	if skill == "" {
		return "", nil
	}
	candidates := []string{k.c.Abs(skill), filepath.Join(k.c.Abs(skill), "SKILL.md")}
	for _, root := range []string{k.c.Checkout, k.c.UserHome()} {
		for _, agent := range []string{".agents", ".pi", ".pi/agent", ".claude", ".codex"} {
			candidates = append(candidates, filepath.Join(root, agent, "skills", skill, "SKILL.md"))
		}
	}
	for _, path := range candidates {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
	}
	return "", problem.Input("skill_missing", "no skill %q in the project's or the user's skills folders; give the path of its SKILL.md", skill)
}

func (k *compiler) requireIndependence(p *Program) error {
	verifies := slices.ContainsFunc(p.Jobs, func(job *Job) bool { return job.Judges && (job.Phase == phaseVerify || job.Role == "verifier") })
	switch {
	case k.plan.Risk == "high":
		p.Independent = "the risk is high"
	case k.options.Runners[phaseVerify] != "" || k.configured.Phases[phaseVerify] != "":
		p.Independent = "a verifier is named"
	}
	switch {
	case !verifies && k.plan.Risk == "high":
		return problem.Input("verification_required", "the risk is high, so the plan needs a step of kind verification that repairs the writer, and it cannot be skipped")
	case verifies && p.Independent != "":
		p.Notes = append(p.Notes, "verification: independent, because "+p.Independent)
	case slices.ContainsFunc(p.Jobs, func(job *Job) bool { return job.When != "" }):
		p.Notes = append(p.Notes, "verification: self, and independent if the evidence turns out weak")
	}
	return nil
}
