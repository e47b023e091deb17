// Package generic runs any agent program that is described by its command lines.
//
// Such a program keeps no record that we can read. In a tab its turn is seen through Orca's agent status
// and its report comes from a file; headless, the turn is the process and the report is its output.
package generic

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

// New returns the adapter for a described program.
func New(name string, spec Spec) runners.Runner { return runner{name, spec} }

type runner struct {
	name string
	spec Spec
}

func (r runner) Traits() runners.Traits {
	traits := runners.Traits{Name: r.name, Channel: "command line", Guard: "nothing but its instructions", Model: "never"}
	if argv, err := words(cmp.Or(r.spec.Start, r.spec.Headless)); err == nil {
		traits.Executable = argv[0]
	}
	if r.spec.ReadOnlyArgs != "" {
		traits.Guard = "its own read-only mode; nothing holds a write scope"
	}
	return traits
}

func (r runner) Check(launch runners.Launch) error {
	if restrictions := slices.Concat(launch.AllowTools, launch.DenyTools); len(restrictions) > 0 {
		return turns.Unenforceable(r.name, strings.Join(restrictions, ", "))
	}
	start, resume := r.spec.lines(launch.Headless)
	if flaw := r.flaw(launch, start, resume); flaw != "" {
		return problem.Input("runner_unsuitable", "the runner %s %s; change its description or choose another runner", r.name, flaw).Then("runners")
	}
	traits := r.Traits()
	for _, line := range []string{cmp.Or(resume, start), start} {
		argv, err := r.argv(line, launch)
		if err != nil {
			return problem.Input("runner_unsuitable", "the runner %s has an unusable command line: %w", r.name, err).Then("runners")
		}
		traits.Executable = argv[0]
	}
	return turns.Check(traits, launch)
}

// flaw says what the description lacks for a launch.
func (r runner) flaw(launch runners.Launch, start, resume string) string {
	lines := []string{start, cmp.Or(resume, start)}
	for _, choice := range [][3]string{{"model", launch.Model, r.spec.ModelArgs}, {"effort", launch.Effort, r.spec.EffortArgs}} {
		name, value, args := choice[0], choice[1], choice[2]
		for _, line := range lines {
			if value != "" && start != "" && !strings.Contains(line+args, "{"+name+"}") {
				return "has no place for the " + name
			} else if value == "" && strings.Contains(line, "{"+name+"}") {
				return "needs --" + name
			}
		}
	}
	switch {
	case start == "" && launch.Headless:
		return "has no headless command line"
	case start == "":
		return "has no command line for a tab"
	case !launch.Headless && (!takesBrief(lines[0]) || !takesBrief(lines[1])):
		return "has no {brief} or {brief_file} in a command line for a tab, and nothing is typed into one"
	case strings.Contains(resume, "{session}") && !strings.Contains(start, "{session}"):
		return "resumes a {session} that it is not given at the start"
	case launch.Resume.ID != "" && resume == "":
		return "cannot continue a conversation"
	default:
		return ""
	}
}

// argv is a line's words, with the options that a launch calls for and the placeholders still in them.
func (r runner) argv(line string, launch runners.Launch) ([]string, error) {
	var options []string
	if launch.Model != "" {
		options = append(options, r.spec.ModelArgs)
	}
	if launch.Effort != "" {
		options = append(options, r.spec.EffortArgs)
	}
	if len(launch.Write) == 0 {
		options = append(options, r.spec.ReadOnlyArgs)
	}
	return words(line, options...)
}

func (r runner) Open(launch runners.Launch, observe func(runners.Event)) (runners.Session, error) {
	a := &agent{runner: r, launch: launch, resumes: launch.Resume.ID != ""}
	session, err := turns.Open(r, launch, observe, func(session *turns.Session) turns.Agent {
		a.session = session
		return a
	})
	if err != nil {
		return nil, err
	}
	return headed{session, a}, nil
}

// Salvage finds only a report file, which does not say how its turn ended.
func (runner) Salvage(conversation runners.Conversation, _ int64, prompt runners.Prompt) (runners.Turn, bool) {
	if conversation.Transcript == "" {
		return runners.Turn{}, false
	}
	text, found := readReport(reportPath(conversation.Transcript, prompt.ID))
	return runners.Turn{Text: text}, found
}

func reportPath(folder, promptID string) string { return filepath.Join(folder, promptID+".md") }
