package specialists

import (
	"context"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
)

// actPatience is how long a call waits to see the host act on a correction, a cancellation or a close.
const actPatience = 15 * time.Second

// await reloads a specialist until done holds. At the timeout it returns the dossier with false.
func (f Folder) await(ctx context.Context, timeout time.Duration, done func(*Dossier) bool) (*Dossier, bool, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	watcher := receipts.Watch(f.Dir)
	defer watcher.Close()
	for {
		d, err := f.Load()
		if err != nil || done(d) {
			return d, err == nil, err
		}
		if watcher.Wait(ctx, deathPoll) != nil {
			return d, false, nil
		}
	}
}

// awaitAssignment is await for one assignment.
func (f Folder) awaitAssignment(ctx context.Context, number int, timeout time.Duration, done func(*Assignment) bool) (d *Dossier, a *Assignment, err error) {
	var readErr error
	d, _, err = f.await(ctx, timeout, func(d *Dossier) bool {
		a, readErr = d.Assignment(number)
		return readErr != nil || done(a)
	})
	if err == nil {
		err = readErr
	}
	return d, a, err
}

// Steer corrects a specialist's running turn. The same correction of the same turn is delivered once.
func (c *Coordinator) Steer(ctx context.Context, r Request) (*Receipt, error) {
	if err := r.tidy(); err != nil {
		return nil, err
	}
	d, err := c.FindOwn(r.Name)
	if err != nil {
		return nil, err
	}
	running := d.Running()
	switch runner, err := c.RunnerOf(d.Specialist); {
	case err != nil:
		return nil, err
	case d.hostDied:
		return nil, d.lostContact()
	case running == nil:
		return nil, problem.Failed("not_running", "%s has no turn to correct; send the text as its next brief", d.Name).Then("send", d.Name, "--file", "-")
	case d.Place.Detached() || !runner.Traits().Steers:
		return nil, problem.Input("cannot_steer", "%s cannot be steered mid-turn; send without --steer to queue the text, or cancel first", d.Name).Then("send", d.Name, "--file", "-")
	}
	id := "steer-" + receipts.Hash(r.Key, r.Brief)[:10]
	if err := receipts.WriteFile(d.TextPath(running.Number, id), []byte(r.Brief)); err != nil {
		return nil, err
	}
	ticket := Ticket{Folder: d.Folder, Number: running.Number}
	_, err = d.AssignmentLog(running.Number).Update(func(a Assignment) (*Assignment, error) {
		if _, ticket.Replayed = a.Steers[id]; ticket.Replayed {
			return nil, nil
		}
		return &Assignment{Steers: map[string]Steer{id: {At: receipts.Now()}}}, nil
	})
	if err != nil {
		return nil, err
	}
	// The agent takes a correction at its next step, which may be minutes away, so the handover is what is waited for.
	d, a, err := d.awaitAssignment(ctx, running.Number, actPatience, func(a *Assignment) bool { return !a.Open() || a.Steers[id].Handed || a.Steers[id].Refusal != "" })
	if err != nil {
		return nil, err
	}
	receipt := c.brief(d, a, ticket)
	switch steer := a.Steers[id]; {
	case steer.Refusal != "" || !steer.Handed && !a.Open():
		return receipt, problem.Failed("not_running", "the turn of %s did not take the correction; send it as the next brief", d.Name).Then("send", d.Name, "--file", "-")
	case !steer.Handed:
		return receipt, stillPending("the correction is recorded and not yet handed over", d.Name)
	case r.Endpoint == Wait:
		return c.Follow(ctx, ticket, r)
	case steer.Seen:
		receipt.Status = "steered"
	default:
		receipt.Status = "correction accepted; the agent takes it at its next step"
	}
	return receipt, nil
}
