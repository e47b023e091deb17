package specialists

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
)

// deathPoll is how soon a waiter notices a host that was killed, which changes no file.
const deathPoll = 300 * time.Millisecond

// tabPatience is how long a tab that Orca did not confirm gets to show itself by its claim.
const tabPatience = 3 * time.Second

// Follow does what is still to be done for a recorded assignment, and returns at the request's endpoint.
func (c *Coordinator) Follow(ctx context.Context, ticket Ticket, r Request) (*Receipt, error) {
	patience := StartTimeout
	if r.Endpoint == Wait {
		patience = WaitTimeout
	}
	if r.Endpoint != Notify {
		patience = cmp.Or(r.Timeout, patience)
	}
	deadline := time.Now().Add(patience)
	watcher := receipts.Watch(ticket.Dir)
	defer watcher.Close()
	var doubt error // about the tab; a claim settles it
	for first := true; ; first = false {
		d, err := ticket.Load()
		if err != nil {
			return nil, ticket.unsettled(err)
		}
		a, err := d.Assignment(ticket.Number)
		if err != nil {
			return nil, ticket.unsettled(err)
		}
		if err := c.reviveDrive(d); err != nil {
			return c.brief(d, a, ticket), ticket.unsettled(err)
		}
		if first && d.unopened() {
			if doubt = c.open(ctx, ticket.Folder); doubt != nil && ctx.Err() != nil {
				return c.brief(d, a, ticket), interrupted(ctx.Err(), d.Name)
			} else if doubt != nil && problem.From(doubt).Kind != problem.KindUnknown {
				return nil, doubt
			} else if doubt != nil {
				deadline = time.Now().Add(min(tabPatience, patience))
			}
			continue
		}
		if doubt != nil && !d.unopened() {
			doubt, deadline = nil, time.Now().Add(patience)
		}
		if r.Progress != nil {
			r.Progress([]*Dossier{d})
		}
		late := time.Now().After(deadline)
		if receipt, err := c.arrived(ctx, d, a, ticket, r.Endpoint, late); receipt != nil {
			return receipt, err
		}
		if late {
			return c.brief(d, a, ticket), cmp.Or(doubt, stillPending(d.Name+" is "+d.status(a), d.Name))
		}
		if err := watcher.Wait(ctx, min(deathPoll, time.Until(deadline))); err != nil {
			return c.brief(d, a, ticket), interrupted(err, d.Name)
		}
	}
}

// brief is the receipt without its evidence, which `show` has.
func (c *Coordinator) brief(d *Dossier, a *Assignment, ticket Ticket) *Receipt {
	receipt := c.Receipt(d, a)
	receipt.Replayed, receipt.Steps = ticket.Replayed, nil
	return receipt
}

// arrived returns a receipt once the call has something to say, and nil until then.
func (c *Coordinator) arrived(ctx context.Context, d *Dossier, a *Assignment, ticket Ticket, endpoint Endpoint, late bool) (*Receipt, error) {
	answered := func() error { return d.AssignmentLog(a.Number).Append(Assignment{Answered: receipts.Now()}) }
	concern := d.Concern(a)
	switch {
	case endpoint != Wait && (a.Started != nil || d.queued(a) && concern == nil):
		receipt := c.brief(d, a, ticket)
		receipt.Ack = Ack{answered}
		if a.Started != nil { // the receipt of a handoff is the same however quick the turn was
			receipt.Stage, receipt.Status = receipts.TurnStarted, handedOff
		}
		return receipt, d.checkDelivery(a)
	case !a.Open():
		receipt := c.brief(d, a, ticket)
		report, err := d.Report(a)
		if err != nil {
			return receipt, err
		}
		receipt.Report, receipt.Ack = &report, Ack{answered, d.teller(a, toldEnding)}
		return receipt, d.verdict(a, report)
	case concern != nil && (late || concern.interrupts(a)):
		receipt := c.brief(d, a, ticket)
		receipt.Ack = Ack{d.teller(a, concern.ID)}
		return receipt, c.illustrate(ctx, d, concern)
	}
	return nil, nil
}

// interrupts reports whether a concern ends a wait early. One that a person must answer in the tab does so once:
// after that, waiting for them is all that the owner can do.
func (concern *Concern) interrupts(a *Assignment) bool {
	once := concern.Code == codePerson || concern.Code == runners.Unconfirmed
	return concern.Code != runners.OutOfSight && (!once || !a.told(concern.ID))
}

func (d *Dossier) checkDelivery(a *Assignment) error {
	if a.Started == nil || a.Started.Delivery != runners.Altered {
		return nil
	}
	return problem.Ask(problem.Coordinator, "brief_altered",
		"%s began a turn, but on another text than the brief. Look at it, and cancel the turn if it matters", d.Name).Then("cancel", d.Name)
}

// verdict is nil for an ending that was completed, and otherwise says what happened instead.
func (d *Dossier) verdict(a *Assignment, report reports.Report) error {
	switch {
	case a.Settled.Ending == runners.Completed:
		return nil
	case a.Settled.Ending == runners.Unreported:
		return problem.Failed(report.Ending, "%s ended without a report, so its work is neither done nor failed; its last answer is in %s",
			d.Name, report.Path).Then("cancel", d.Name)
	case a.Release == nil && !a.Terms.Aside:
		return problem.Failed(cmp.Or(a.Settled.Code, report.Ending), "%s never got the brief: %s. The brief is kept in %s",
			d.Name, strings.TrimSuffix(report.Error, "."), d.TextPath(a.Number, BriefText)).Then("show", d.Name)
	}
	return problem.Failed(report.Ending, "%s ended as %s: %s", d.Name, report.Ending, report.Error).Then("report", d.Name, "--assignment", strconv.Itoa(a.Number))
}

// illustrate adds the tab's screen to a concern that only the screen explains.
func (c *Coordinator) illustrate(ctx context.Context, d *Dossier, concern *Concern) error {
	if concern.Code != codeTabStuck {
		return concern.Problem
	}
	command, _ := hostCommand(d.Place.Shell, c.Self, "host", "--home", c.Journal.Home, d.LaunchID())
	concern.Message += "\nThe command: " + strings.TrimSpace(command)
	if orca, err := c.Orca(ctx); err == nil {
		if screen, err := orca.ReadScreen(ctx, d.Terminal()); err == nil {
			concern.Message += "\nThe tab shows:\n" + strings.TrimSpace(screen.Text())
		}
	}
	return concern.Problem
}

func stillPending(what string, names ...string) error {
	return problem.Pending("pending", "%s; the work goes on", what).Then(append([]string{"wait"}, names...)...)
}

func interrupted(cause error, names ...string) error {
	if errors.Is(cause, context.DeadlineExceeded) {
		return stillPending("the time ran out", names...)
	}
	return stillPending("the wait was interrupted", names...)
}

// teller returns the function that records a notice as having reached the owner.
func (f Folder) teller(a *Assignment, what string) func() error {
	return func() error {
		if a.told(what) {
			return nil
		}
		return f.AssignmentLog(a.Number).Append(Assignment{Told: map[string]time.Time{what: receipts.Now()}})
	}
}
