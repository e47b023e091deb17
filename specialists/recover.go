package specialists

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"orca-delegate/receipts/problem"
)

// recoverPatience is how long recovery waits to see a turn start before it reports the work as pending.
const recoverPatience = 30 * time.Second

// unsettled restates an error that came after a request was recorded: it may run yet, so the failure is not certain.
func (f Folder) unsettled(err error) error {
	if err == nil {
		return nil
	}
	return problem.Unknown(problem.From(err).Code, "the request is recorded and may still run, but: %w", err).Then("recover", filepath.Base(f.Dir))
}

// Recover continues operations whose outcome is not known, through the channel that they began on. It types nothing.
// With no key it takes every open one in this checkout. A specialist's name stands for its oldest open operation.
func (c *Coordinator) Recover(ctx context.Context, key string, abandon bool) ([]*Receipt, error) {
	if abandon && key == "" {
		return nil, problem.Input("usage", "--abandon needs the key of one operation").Then("recover")
	}
	list, err := c.recoverable(key)
	if err != nil {
		return nil, err
	}
	found := []*Receipt{}
	var failure error
	for _, one := range list {
		receipt, err := c.recoverOne(ctx, one, abandon)
		if failure = cmp.Or(failure, err); receipt != nil {
			found = append(found, receipt)
		}
	}
	return found, failure
}

func (c *Coordinator) recoverable(key string) (list []assigned, err error) {
	if key == "" {
		roster, err := c.Roster()
		for _, d := range slices.DeleteFunc(roster, func(d *Dossier) bool { return !c.Here(d) || d.Next() == nil }) {
			list = append(list, assigned{d, d.Next()})
		}
		return list, err
	}
	d, a, err := c.ByKey(key)
	if a == nil && err == nil {
		if d, err = c.Find(key); problem.Is(err, "specialist_unknown") {
			return nil, problem.Input("key_unknown", "no operation in this checkout has the key %q, so nothing was done under it", key).Then("list")
		} else if err == nil {
			a = cmp.Or(d.Next(), d.Last())
		}
	}
	return []assigned{{d, a}}, err
}

func (c *Coordinator) recoverOne(ctx context.Context, one assigned, abandon bool) (*Receipt, error) {
	ticket := Ticket{Folder: one.Folder, Number: one.a.Number, Replayed: true}
	switch {
	case one.hostDied && !abandon:
		return c.brief(one.Dossier, one.a, ticket), one.beyondRecovery()
	case !one.a.Open():
		return c.brief(one.Dossier, one.a, ticket), nil
	case abandon:
		if err := c.abandonUnseen(one.Dossier, one.a); err != nil {
			return nil, err
		}
		if err := one.abandon(one.a); err != nil {
			return nil, err
		}
		d, a, err := c.findAssignment(one.ID, one.a.Number)
		if err != nil {
			return nil, err
		}
		return c.brief(d, a, ticket), nil
	}
	if err := one.allowNudge(one.a); err != nil {
		return nil, err
	}
	receipt, err := c.Follow(ctx, ticket, Request{Endpoint: Handoff, Timeout: recoverPatience})
	if receipt != nil {
		receipt.Report = nil // recovery delivers no ending: that is for a wait, or for the repeat of the lost call
	}
	return receipt, err
}

// beyondRecovery is lostContact for a caller that has run recover, and needs another next step than that.
func (d *Dossier) beyondRecovery() *problem.Problem {
	lost := d.lostContact()
	switch agent := d.Launch.Agent; {
	case agent == nil || agent.PID == 0:
		lost.Message += ". Its process is not known; once it has ended, abandon the operation"
		return lost.Then("recover", d.ID, "--abandon")
	case d.Terminal() == "":
		lost.Message += ". It has no tab; its process is " + strconv.Itoa(agent.PID)
		return lost.Then("show", d.Name)
	}
	return lost.Then("attach", d.Name)
}

// abandon fences an operation. Once its brief is released, that needs a dead runner.
func (d *Dossier) abandon(a *Assignment) error {
	cause := problem.Failed(codeAbandoned, "the operation was abandoned")
	ended, err := d.EndLaunch(cause, func(now *Dossier) bool {
		agent := now.Launch.Agent
		return now.Launch.Claim == nil || now.hostDied && (now.Running() == nil || agent == nil || !agent.Alive())
	})
	if ended || err != nil || d.Launch.Exit != nil {
		return err
	}
	if refused, err := d.withdraw(a, cause); refused || err != nil {
		return err
	}
	return problem.Ask(problem.User, "runner_alive", "%s has its brief and its runner lives, so a new attempt would run it twice. "+
		"Cancel the turn, or end the agent in its tab", d.Name).Then("cancel", d.Name)
}
