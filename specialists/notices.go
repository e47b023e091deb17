package specialists

import (
	"context"
	"fmt"
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
)

// Notice is something that an owner is woken for. Exactly one of Report, Problem and Mail is set.
type Notice struct {
	ID         string // the same until it is acknowledged, and never used again
	Specialist string
	Report     *reports.Report
	Problem    *problem.Problem
	Mail       *Mail
	Ack
}

// listenerLease is held by the process that can wake an owner.
func (c *Coordinator) listenerLease(owner Owner) receipts.Lease {
	return receipts.Lease{Path: c.Journal.Path("listeners", receipts.Hash(owner.ID()))}
}

// ifNobodyToWake returns err, or else refuses a request to be woken that nobody would hear.
func (c *Coordinator) ifNobodyToWake(r Request, err error) error {
	if err != nil || r.Endpoint != Notify || c.listenerLease(c.Owner()).Taken() {
		return err
	}
	return problem.Input("nobody_to_wake",
		"nothing can wake this caller, so nothing was started. Use wait instead of notify, or hand off and call wait later; "+
			"Pi can be woken once the package is installed").Then("install", "pi")
}

// RequireListener refuses a request to be woken that nobody would hear.
func (c *Coordinator) RequireListener() error {
	return c.ifNobodyToWake(Request{Endpoint: Notify}, nil)
}

// Listen makes the caller one that can be woken, until ctx ends. It shows see the caller's specialists and the
// notices that are due: at once, after each change, and every second while work is open. Only one process
// listens for an owner; a second waits for its turn.
func (c *Coordinator) Listen(ctx context.Context, see func([]*Dossier, []Notice)) error {
	release, err := c.listenerLease(c.Owner()).Await(ctx)
	if err != nil {
		return err
	}
	defer release()
	return c.WatchRoster(ctx, c.owns, func(own []*Dossier) (bool, error) {
		notices, err := c.notices(own)
		if err == nil {
			see(own, notices)
		}
		return true, err
	})
}

// Notices returns what is due at this moment. Those that Listen showed may have been acknowledged since.
func (c *Coordinator) Notices() ([]Notice, error) {
	roster, err := c.Roster()
	if err != nil {
		return nil, err
	}
	return c.notices(slices.DeleteFunc(roster, func(d *Dossier) bool { return !c.owns(d) }))
}

func (c *Coordinator) notices(own []*Dossier) (notices []Notice, err error) {
	if notices, err = c.errandWakeUps(); err != nil {
		return nil, err
	}
	for _, d := range own {
		if err := c.reviveDrive(d); err != nil {
			return nil, err
		}
		for _, a := range d.Current {
			notice, err := d.notice(a)
			if err != nil {
				return nil, err
			}
			if notice != nil {
				notices = append(notices, *notice)
			}
		}
	}
	unread, err := c.unreadMail()
	for _, mail := range unread {
		if mail.urgent() || len(notices) > 0 { // a heartbeat comes along, and wakes nobody by itself
			notices = append(notices, Notice{ID: "mail/" + mail.ID, Mail: &mail, Ack: Ack{c.mailReader(mail)}})
		}
	}
	return notices, err
}

func (d *Dossier) notice(a *Assignment) (*Notice, error) {
	if a.Terms.Endpoint != Notify {
		return nil, nil
	}
	notice, what := &Notice{Specialist: d.Name}, toldEnding
	switch concern := d.Concern(a); {
	case !a.Open():
	case concern != nil && a == d.Next():
		what, notice.Problem = concern.ID, concern.Problem
	case a.Terms.Overdue > 0 && receipts.Since(a.Recorded) > a.Terms.Overdue:
		what, notice.Problem = toldOverdue, problem.Pending("overdue",
			"%s is still %s after %s. It was not prompted; you will be woken when it ends", d.Name, d.status(a), a.Terms.Overdue).Then("peek", d.Name)
	default:
		return nil, nil
	}
	if a.told(what) {
		return nil, nil
	}
	notice.ID, notice.Ack = fmt.Sprintf("%s/%d/%s", d.ID, a.Number, what), Ack{d.teller(a, what)}
	if notice.Problem != nil {
		return notice, nil
	}
	report, err := d.Report(a)
	notice.Report = &report
	return notice, err
}
