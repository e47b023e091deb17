package plans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/config"
	"orca-delegate/specialists/projects"
	"orca-delegate/surface/process"
)

const terminalVariable = "ORCA_TERMINAL_HANDLE"

// Answer records the answer to a step's question, and lets the run go on. An empty id means the only step that asks.
func (r *Run) Answer(ctx context.Context, id string, a Answer) error {
	s, err := r.m.addressee(id, a)
	if err != nil {
		return err
	}
	if !r.c.OwnsErrand(r.errand()) { // or an implementer could accept its own work
		question := fmt.Sprintf("Let %s answer %s in the plan %s, which another coordinator runs?", r.c.Owner().ID(), strings.TrimSpace(a.Choice+" "+id), r.m.Name)
		if err := r.c.Confirm("not_owner", fmt.Sprint(r.ID, len(r.m.decisions)), "%s", question); err != nil {
			return err
		}
	}
	var asked *question
	if s != nil {
		if asked = s.question; s.state == Asking {
			if err := r.allow(ctx, s, a); err != nil {
				return err
			}
		}
	}
	if a.Runner != "" {
		if _, err := r.c.Runner(a.Runner); err != nil {
			return err
		}
	}
	err = r.record(func() (*event, error) {
		if s == nil && (r.m.finished || r.m.stopped) {
			return nil, nil
		}
		if s == nil {
			return &event{Answer: &a}, nil
		}
		if _, err := r.m.addressee(s.ID, a); err != nil || s.question != asked {
			return nil, cmp.Or(err, error(problem.Input("answer_unfit", "step %s has moved on since it asked", s.ID).Then("plan", "status", r.ID)))
		}
		return &event{Step: s.ID, Answer: &a}, nil
	})
	if err == nil && r.m.Project != "" && len(r.m.decisions) > 0 {
		decision := time.Now().Format(time.DateOnly) + ", plan " + r.m.Name + ": " + r.m.decisions[len(r.m.decisions)-1]
		_ = r.c.EditBoard(r.m.Project, func(board *projects.Board) { board.Decide(decision) }) // the journal has it
	}
	return errors.Join(err, r.Refresh())
}

// allow keeps the user's decisions the user's, and frees a specialist whose Dispatch is still active.
func (r *Run) allow(ctx context.Context, s *step, a Answer) error {
	if s.question.Decider == problem.User {
		what, _, _ := strings.Cut(s.question.Message, "\n")
		if err := r.c.Confirm(s.question.Code, r.ID+s.question.ID, "%s\nAnswer it with: %s?", what, strings.TrimSpace(a.Choice+" "+a.Text)); err != nil {
			return err
		}
	}
	if s.question.Code != codeUnreported {
		return nil
	}
	owner, err := r.asOwner()
	if err == nil {
		_, err = owner.Cancel(ctx, s.last.Specialist)
	}
	return err
}

// asOwner returns a coordinator that stands for the run's owner, from whichever process this is.
func (r *Run) asOwner() (*specialists.Coordinator, error) {
	owner, proof, caller := r.c.ProjectOwner(r.m.Project, r.origin.Owner), r.origin.Proof, r.c.Caller
	if owner.Pane != "" && owner.Pane != r.origin.Owner.Pane {
		proof.Pane, proof.Terminal = owner.Pane, "" // it is resolved and checked before each launch
	}
	// The steps' models were settled at the start, so whoever restarts the drive must not lend its own.
	caller.Env = specialists.WithoutCallersModel(caller.Env)
	if r.c.Getenv(specialists.SpecialistVariable) != r.origin.Parent {
		caller.Env = append(process.Unsetenv(caller.Env, specialists.SpecialistVariable), specialists.SpecialistVariable+"="+r.origin.Parent)
	}
	if r.c.Getenv(terminalVariable) == "" { // without one, no drive is started for supervision
		caller.Env = append(caller.Env, terminalVariable+"="+r.origin.Proof.Terminal)
	}
	c, err := specialists.Open(specialists.Options{Caller: caller, Home: r.c.Journal.Home, Self: r.c.Self, Owner: owner, Proof: &proof})
	if err != nil {
		return nil, err
	}
	// A drive can last for hours, and a check that was mended or trusted meanwhile holds for its next attempt.
	c.Config = func() (config.Config, error) { return config.Load(c.Journal.Home, c.Checkout) }
	return c, nil
}
