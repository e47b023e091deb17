package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
	"orca-delegate/specialists/textfile"
)

// planInput is what plan check and plan run share.
type planInput struct {
	File string `json:"file,omitempty" jsonschema:"a plan file, or a built-in plan: feature or scout-then-build"`
	Plan string `json:"plan,omitempty" jsonschema:"the plan itself, as YAML or JSON: name, and steps with id, kind, brief, done_when, needs, write, checks, repairs"`

	Goal   string   `json:"goal,omitempty" jsonschema:"the whole task; a built-in plan needs this or a spec"`
	Spec   string   `json:"spec,omitempty" jsonschema:"a specification file; the .feature files beside it go with it"`
	Risk   string   `json:"risk,omitempty" jsonschema:"high requires independent verification"`
	Skip   []string `json:"skip,omitempty" split:"," jsonschema:"leave out these phases: plan, implement, verify, review, accept"`
	Runner []string `json:"runner,omitempty" split:"," jsonschema:"a phase's runner, as PHASE=RUNNER"`
	Skill  []string `json:"skill,omitempty" jsonschema:"a phase's skill, as PHASE=SKILL"`
	Write  []string `json:"write,omitempty" jsonschema:"a glob that the phase implement may write; repeat for more"`
	Check  []string `json:"check,omitempty" split:"," jsonschema:"configured checks that the phase implement must pass"`
	Task   []string `json:"task,omitempty" jsonschema:"an increment of the phase implement; repeat for more"`

	To          string `json:"to,omitempty" jsonschema:"give every step to this role"`
	Target      string `json:"target,omitempty" jsonschema:"orca, or task for no tabs"`
	Project     string `json:"project,omitempty" jsonschema:"make the steps lanes of this project"`
	Concurrency int    `json:"concurrency,omitempty" jsonschema:"how many steps may run at once (default 4)"`
}

type planRunInput struct {
	planInput
	Notify  bool   `json:"notify,omitempty" jsonschema:"return at once, and wake the calling agent for the result or a question"`
	Timeout string `json:"timeout,omitempty" jsonschema:"how long to wait (default 30m)"`
	Again   bool   `json:"again,omitempty" jsonschema:"run it although it has finished before"`
}

type planWaitInput struct {
	Wait    bool   `json:"wait,omitempty" jsonschema:"return with the result or the next question"`
	Timeout string `json:"timeout,omitempty" jsonschema:"how long to wait (default 30m)"`
}

type planStatusInput struct {
	Run string `json:"run,omitempty" jsonschema:"a run's id or a plan's name; none lists the recent runs"`
	planWaitInput
}

type planAnswerInput struct {
	Run    string `json:"run" jsonschema:"a run's id or a plan's name"`
	Choice string `json:"choice" jsonschema:"accept, retry, replace or stop"`
	Text   string `json:"text,omitempty" jsonschema:"the context for a retry, or the reason"`
	Step   string `json:"step,omitempty" jsonschema:"the step (default the only one that asks)"`
	Runner string `json:"runner,omitempty" jsonschema:"the runner of a replacement"`
	planWaitInput
}

func planActions() []Action {
	return []Action{
		define(Action{
			Name: "plan check", Args: []string{"file?"}, Summary: "Check a plan, and show its waves, routes and packets",
			Example: "plan check plan.yaml\nplan check feature --goal \"Add a cache\"",
		}, func(_ context.Context, call *Call, in *planInput) (Result, error) {
			program, err := in.compile(call)
			if err != nil {
				return nil, err
			}
			return checkedPlanOf(program), nil
		}),
		define(Action{
			Name: "plan run", Args: []string{"file?"}, Summary: "Run a plan, or go on with it",
			Example: "plan run plan.yaml\nplan run feature --goal \"Add a cache\" --runner implement=pi --skip plan",
		}, runPlan),
		define(Action{
			Name: "plan status", Args: []string{"run?"}, Summary: "Show a run of a plan, or list the recent ones",
			Example: "plan status\nplan status add-cache --wait",
		}, planStatus),
		define(Action{
			Name: "plan answer", Args: []string{"run", "choice", "text?"}, Summary: "Answer a plan's question, replace a specialist, or stop the run",
			Example: "plan answer add-cache retry \"The key is in .env\" --wait\nplan answer add-cache replace \"It is stuck\" --step build\nplan answer add-cache stop",
		}, func(ctx context.Context, call *Call, in *planAnswerInput) (Result, error) {
			_, err := parseDuration("--timeout", in.Timeout)
			run, findErr := plans.Find(call.Coordinator, in.Run)
			if err := cmp.Or(err, findErr); err != nil {
				return nil, err
			}
			if err := run.Answer(ctx, in.Step, plans.Answer{Choice: in.Choice, Text: in.Text, Runner: in.Runner}); err != nil {
				return nil, err
			}
			return in.report(ctx, call, run)
		}),
	}
}

func (in *planInput) compile(call *Call) (*plans.Program, error) {
	source, sourceErr := in.source(call)
	runners, runnersErr := byPhase("--runner", in.Runner)
	skills, skillsErr := byPhase("--skill", in.Skill)
	if err := cmp.Or(sourceErr, runnersErr, skillsErr); err != nil {
		return nil, err
	}
	return plans.Compile(call.Coordinator, source, plans.Options{
		Goal: in.Goal, Spec: in.Spec, Risk: in.Risk, To: in.To, Target: in.Target, Project: in.Project, Concurrency: in.Concurrency,
		Skip: in.Skip, Runners: runners, Skills: skills, Write: in.Write, Checks: in.Check, Tasks: in.Task,
	})
}

func (in *planInput) source(call *Call) (plans.Source, error) {
	if (in.File == "") == (in.Plan == "") {
		return plans.Source{}, problem.Input("usage", "give one plan: a file, a built-in one (%s), or its text with --plan",
			strings.Join(plans.BuiltInNames(), ", ")).Then("help", "plan", "run")
	}
	if in.Plan != "" {
		return plans.Source{Path: "plan", Text: in.Plan}, nil
	}
	if source, found := plans.BuiltIn(in.File); found {
		return source, nil
	}
	text, err := call.read(in.File, 2*plans.MaxSize+2) // UTF-16 doubles it
	if errors.Is(err, fs.ErrNotExist) {
		err = problem.Input("plan_missing", "there is no file %.200q, and no built-in plan of that name%s", in.File, problem.Suggest(in.File, plans.BuiltInNames())).Then("help", "plan", "run")
	}
	return plans.Source{Path: in.File, Text: text}, err
}

func byPhase(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		phase, value, _ := strings.Cut(pair, "=")
		if value == "" {
			return nil, problem.Input("usage", "%s takes PHASE=NAME, such as review=%.40s", flag, phase).Then("help", "plan", "run")
		}
		values[phase] = value
	}
	return values, nil
}

func runPlan(ctx context.Context, call *Call, in *planRunInput) (Result, error) {
	_, timeoutErr := parseDuration("--timeout", in.Timeout)
	program, err := in.compile(call)
	if err := cmp.Or(timeoutErr, err); err != nil {
		return nil, err
	}
	run, err := plans.Begin(ctx, call.Coordinator, program, in.Again, in.Notify)
	if err != nil {
		return nil, call.offerTasks(err)
	}
	if !run.Replayed && !in.Notify {
		call.say(checkedPlanOf(program).outline(shownSteps))
	}
	wait := planWaitInput{Wait: !in.Notify, Timeout: in.Timeout}
	if in.Notify && run.Replayed && run.Status().State != plans.Running {
		wait = planWaitInput{Wait: true, Timeout: "0"} // what is already there wakes nobody a second time, so it is given now
	}
	return wait.report(ctx, call, run)
}

func (call *Call) say(line string) {
	if call.Say != nil {
		call.Say(line)
	}
}

func (in planWaitInput) report(ctx context.Context, call *Call, run *plans.Run) (Result, error) {
	timeout, err := parseDuration("--timeout", in.Timeout)
	if err := cmp.Or(err, run.Refresh()); err != nil {
		return nil, err
	}
	result := planResult{Replayed: run.Replayed, waited: in.Wait}
	if in.Wait {
		defer call.followPlan(ctx, run.ID)()
		result.Ack, err = run.Wait(ctx, timeout, call.say)
	}
	result.Status = run.Status()
	return result, err
}

func planStatus(ctx context.Context, call *Call, in *planStatusInput) (Result, error) {
	if in.Run != "" {
		run, err := plans.Find(call.Coordinator, in.Run)
		if err != nil {
			return nil, err
		}
		return in.report(ctx, call, run)
	}
	if in.Wait {
		return nil, problem.Input("usage", "name the run to wait for").Then("plan", "status")
	}
	runs, err := plans.Runs(call.Coordinator)
	list := planList{Runs: []plans.Status{}}
	for _, run := range runs {
		err = cmp.Or(err, run.Refresh())
		list.Runs = append(list.Runs, run.Status())
	}
	return list, err
}

type planResult struct {
	plans.Status
	Replayed        bool `json:"replayed"`
	specialists.Ack `json:"-"`
	waited          bool // then a question comes as the problem
}

func (r planResult) Text() string {
	lines := []string{r.Status.Text()}
	if !r.waited {
		lines = append(lines, r.Notes...)
		for _, step := range r.Steps {
			if step.Question != "" {
				lines = append(lines, ProblemText(&problem.Problem{Message: step.Question, Next: step.Next}))
			}
		}
	}
	return strings.Join(lines, "\n")
}

type planList struct {
	Runs []plans.Status `json:"runs"`
}

func (r planList) Text() string {
	if len(r.Runs) == 0 {
		return "No plan has run in this checkout."
	}
	rows := [][]string{{"RUN", "PLAN", "STATE", "STEPS"}}
	for _, run := range r.Runs {
		rows = append(rows, []string{run.ID, run.Name, string(run.State), fmt.Sprintf("%d of %d", run.Done(), len(run.Steps))})
	}
	return textfile.Table(rows)
}
