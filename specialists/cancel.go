package specialists

import (
	"context"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
)

// Cancelled is what a cancellation did.
type Cancelled struct {
	Specialist  string `json:"specialist"`
	Assignments []int  `json:"assignments"`
	Changed     bool   `json:"changed"`
}

// Cancel stops a specialist's turn, withdraws what is queued, and frees it after an unreported ending. It stays alive.
func (c *Coordinator) Cancel(ctx context.Context, name string) (*Cancelled, error) {
	d, err := c.findOwnOrByPerson(name)
	if err != nil {
		return nil, err
	}
	return c.cancel(ctx, d)
}

func (c *Coordinator) cancel(ctx context.Context, d *Dossier) (*Cancelled, error) {
	result := &Cancelled{Specialist: d.Name, Assignments: []int{}}
	cause := problem.Failed(string(runners.Cancelled), "the owner cancelled it")
	freeing := d.Next() != nil && d.Next().Release == nil && d.Current[0].Unreported()
	for i := len(d.Current) - 1; i >= 0; i-- { // newest first, or the host would begin the next one
		a := d.Current[i]
		if !a.Unreported() && (!a.Open() || freeing) {
			continue
		}
		result.Assignments, result.Changed = append(result.Assignments, a.Number), true
		withdrawn, err := d.withdraw(a, cause)
		if err == nil && !withdrawn {
			err = d.AssignmentLog(a.Number).Append(Assignment{Cancel: &Cancel{At: receipts.Now(), Reason: cause.Message}})
		}
		if err != nil {
			return nil, err
		}
	}
	if err := c.reviveProxy(d); err != nil {
		return nil, err
	}
	d, stopped, err := d.await(ctx, actPatience, func(d *Dossier) bool {
		return d.hostDied || d.Running() == nil || d.Running().Cancel == nil
	})
	switch {
	case err != nil:
		return nil, err
	case d.hostDied:
		return result, d.lostContact()
	case !stopped:
		return result, stillPending("the turn of "+d.Name+" was told to stop and has not yet", d.Name)
	}
	return result, c.reviveDrive(d)
}

// withdraw ends an assignment whose brief was not released. A launch that is left with nothing to do ends with it.
func (d *Dossier) withdraw(a *Assignment, cause *problem.Problem) (bool, error) {
	refused, err := d.Refuse(a.Number, runners.Cancelled, cause)
	if refused && err == nil {
		_, err = d.EndLaunch(cause, func(now *Dossier) bool {
			return now.Next() == nil && (now.Launch.Claim == nil || now.Conversation.ID == "" && a.Number == 1)
		})
	}
	return refused, err
}
