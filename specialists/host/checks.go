package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"orca-delegate/specialists"
	"orca-delegate/specialists/checks"
	"orca-delegate/specialists/config"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/roles"
	"orca-delegate/specialists/runners"
)

// check runs an assignment's checks. feedback is empty unless a failure has a fix round left.
func (h *host) check(t *turn, d *specialists.Dossier, round int, answer string) (verdicts []checks.Verdict, feedback string) {
	if len(t.terms.Checks) == 0 {
		return nil, ""
	}
	revision, _ := reports.Snapshot(t.work, t.checkout) // outside Git there is none
	rounds := 0
	for _, check := range t.terms.Checks {
		_ = d.PublishProgress(specialists.Progress{Assignment: t.number, Tools: []string{"check " + check.Name}}) // only for show
		var verdict checks.Verdict
		if check.Judge != "" {
			verdict = h.judge(t, d, check, answer)
		} else {
			verdict = checks.Run(t.work, checks.Check{Name: check.Name, Command: check.Command, Timeout: check.Timeout}, t.checkout, h.c.Caller.Env)
		}
		verdict.Round, verdict.Revision = round, revision.String()
		if verdicts = append(verdicts, verdict); !verdict.Passed {
			rounds = max(rounds, check.Rounds())
		}
	}
	if round >= rounds {
		return verdicts, ""
	}
	return verdicts, checks.Feedback(verdicts, round+1, rounds)
}

// judge has a read-only role grade the work, in a conversation of its own. A judge that gives no verdict has not passed it.
func (h *host) judge(t *turn, d *specialists.Dossier, check config.Check, answer string) checks.Verdict {
	verdict := checks.Verdict{Name: check.Name, Judge: check.Judge, ExitStatus: -1}
	ctx, cancel := context.WithTimeout(t.work, check.Timeout)
	defer cancel()
	brief := fmt.Sprintf("Judge whether the work in this checkout does what its brief asks. Change nothing.\n\n"+
		"<brief>\n%s\n</brief>\n\n<answer>\n%s\n</answer>\n\n%s", t.prompt.Brief, answer, reports.StatusInstructions)
	judged, err := h.consult(ctx, d, check.Judge, t.settings, runners.Prompt{ID: t.prompt.ID + "-judge", Brief: brief})
	if err != nil {
		verdict.Error = err.Error()
		return verdict
	}
	verdict.Passed = reports.ReadStatus(judged).Verdict == "pass"
	verdict.Output = reports.Report{Text: judged}.Preview(judgeOutput).Text
	return verdict
}

// judgeOutput is how much of a judge's answer goes with its verdict.
const judgeOutput = 16 << 10

// consult runs one headless, read-only turn in a role, and returns its answer.
func (h *host) consult(ctx context.Context, d *specialists.Dossier, roleName string, settings specialists.Settings, prompt runners.Prompt) (string, error) {
	role, err := roles.Load(h.c.UserHome(), d.Owner.Checkout, roleName)
	if err != nil {
		return "", err
	}
	name := cmp.Or(role.Runner, d.Runner)
	if name != d.Runner {
		settings = specialists.Settings{}
	}
	if role, err = role.For(name); err != nil {
		return "", err
	}
	configured, configErr := h.c.Config()
	model, modelErr := configured.ResolveModel(name, role.Model)
	runner, runnerErr := h.c.Runner(name)
	state, stateErr := os.MkdirTemp(d.StateDir(), "judge-")
	if err := errors.Join(configErr, modelErr, runnerErr, stateErr); err != nil {
		return "", err
	}
	settings = specialists.Settings{Model: model, Effort: role.Effort}.Or(settings)
	return oneTurn(ctx, runner, prompt, runners.Launch{
		Name: roleName, Dir: d.Place.Checkout, StateDir: state, CacheDir: h.c.CacheDir(), Self: h.c.Self, Env: h.c.TaskEnvironment(), Headless: true,
		Model: settings.Model, Effort: settings.Effort, Instructions: role.Instructions, AllowTools: role.AllowTools, DenyTools: role.DenyTools,
	})
}

func oneTurn(ctx context.Context, runner runners.Runner, prompt runners.Prompt, launch runners.Launch) (string, error) {
	events := make(chan runners.Event, 16) // far more than the few that are let through
	session, err := runner.Open(launch, func(event runners.Event) {
		switch event.(type) {
		case runners.Ready, runners.Ended, runners.Exited:
			select {
			case events <- event:
			default:
			}
		}
	})
	if err != nil {
		return "", err
	}
	defer func() { _ = session.Close() }()
	for delivered := false; ; {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case event := <-events:
			switch event := event.(type) {
			case runners.Exited:
				return "", errors.New(event.Reason)
			case runners.Ended:
				if event.Turn.Ending != runners.Completed {
					return "", fmt.Errorf("the judge ended as %s: %s", event.Turn.Ending, event.Turn.Error)
				}
				return event.Turn.Text, nil
			case runners.Ready:
				if event.Refusal != "" {
					return "", errors.New(event.Refusal)
				}
				if !delivered {
					if delivered, err = true, session.Deliver(prompt); err != nil {
						return "", err
					}
				}
			}
		}
	}
}
