// Package supervise gives assignments their place in Orca's orchestration: a Run, a Task and a Dispatch each,
// and the Run's mailbox. All of it is done by one drive process for each coordinating pane, from what the journal
// asks for, so a drive that is killed is simply started again.
package supervise

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
)

// giveUpAfter is how long a drive outlives its contact with the pane. The next call that finds open work starts another.
const giveUpAfter = 2 * time.Minute

// failurePatience is how long Orca may answer a dispatch with errors before the assignment fails with the last one.
const failurePatience = 15 * time.Second

type drive struct {
	c       *specialists.Coordinator
	pane    string
	mailbox specialists.Mailbox
	reader  *reader // nil until the pane has a Run
	contact time.Time

	failingSince map[string]time.Time // by assignment
	seenInLeft   map[string]int64     // the last message that was read, by Run that the pane has left
}

// Drive serves a pane's supervised work until none is open. It returns at once if another drive does that.
func Drive(ctx context.Context, c *specialists.Coordinator, pane string) error {
	dr := &drive{
		c: c, pane: pane, mailbox: specialists.MailboxOf(c.Journal, pane), contact: time.Now(),
		failingSince: map[string]time.Time{}, seenInLeft: map[string]int64{},
	}
	for {
		release, err := dr.mailbox.Lease().Take()
		if release == nil {
			return err
		}
		err = c.WatchRoster(ctx, dr.serves, func(open []*specialists.Dossier) (bool, error) { return dr.step(ctx, open) })
		if dr.reader != nil {
			dr.reader.finish(ctx)
			dr.reader = nil
		}
		release()
		if err != nil {
			return err
		}
		// A caller that recorded work while the lease was still held started no drive of its own.
		if roster, err := c.Roster(); err != nil || !slices.ContainsFunc(roster, dr.serves) {
			return err
		}
	}
}

func (dr *drive) wants(a *specialists.Assignment) bool {
	return a.Terms.Supervisor == dr.pane && a.NeedsDrive()
}

func (dr *drive) serves(d *specialists.Dossier) bool { return slices.ContainsFunc(d.Current, dr.wants) }

func (dr *drive) step(ctx context.Context, open []*specialists.Dossier) (goOn bool, err error) {
	var failure error
	for _, d := range open {
		for _, a := range d.Current {
			if dr.wants(a) {
				failure = errors.Join(failure, dr.advance(ctx, d, a))
			}
		}
	}
	if failure == nil && (dr.reader == nil || dr.reader.inContact()) {
		dr.contact = time.Now()
	} else if failure != nil {
		slog.Debug("supervision is delayed", "error", failure)
		// A write that fails still wakes the watcher, so on a full disk this would spin.
		select {
		case <-ctx.Done():
		case <-time.After(retryPause):
		}
	}
	if time.Since(dr.contact) > giveUpAfter {
		return false, errors.Join(errors.New("the coordinator's pane is out of reach"), failure)
	}
	return len(open) > 0, nil
}

// reach returns the client and the coordinator's pane as Orca knows it now.
func (dr *drive) reach(ctx context.Context) (*orcaclient.Client, orcaclient.Caller, error) {
	orca, err := dr.c.Orca(ctx)
	if err != nil {
		return nil, orcaclient.Caller{}, err
	}
	terminal, err := orca.ResolvePane(ctx, dr.pane, dr.c.Getenv("ORCA_TERMINAL_HANDLE"))
	return orca, terminal.Caller(), err
}
