package specialists

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
)

// Closed is what a close did, and what it kept.
type Closed struct {
	Specialist string   `json:"specialist"`
	Cancelled  bool     `json:"cancelled,omitempty"` // it was still at work
	TabClosed  bool     `json:"tab_closed"`
	Removed    string   `json:"removed_worktree,omitempty"`
	Kept       string   `json:"kept_worktree,omitempty"`
	KeptFor    string   `json:"kept_because,omitempty"`
	Unsaved    []string `json:"unsaved,omitempty"`
}

// Close ends a specialist and closes its pane. A worktree that was made for it goes too, unless it holds unsaved
// work and discard is false. Reports stay. It is safe to repeat.
func (c *Coordinator) Close(ctx context.Context, name string, discard bool) (*Closed, error) {
	d, err := c.findOwnOrByPerson(name)
	if err != nil {
		return nil, err
	}
	if d.hostDied {
		return nil, d.lostContact()
	}
	if d.Place.ownsTab() || discard {
		question := fmt.Sprintf("Close the tab of %s?", d.Name)
		if d.Next() != nil {
			question = fmt.Sprintf("Cancel the work of %s and close its tab?", d.Name)
		}
		if discard {
			question = fmt.Sprintf("Close %s and remove its worktree, with any unsaved work and other terminals in it?", d.Name)
		}
		if err := c.Confirm("close_tab", d.closeSubject(), "%s", question); err != nil {
			return nil, err
		}
	}
	return c.close(ctx, d, discard)
}

// CloseIdle closes each of the caller's specialists that is idle, except those that an open plan may still need.
// An agent needs one approval for them all. One that fails does not keep the others open.
func (c *Coordinator) CloseIdle(ctx context.Context) (closed []*Closed, failure error) {
	idle, err := c.Roster()
	if err != nil {
		return nil, err
	}
	idle = slices.DeleteFunc(idle, func(d *Dossier) bool { return !c.spare(d) })
	var names, subjects []string
	for _, d := range idle {
		if d.Place.ownsTab() {
			names, subjects = append(names, d.Name), append(subjects, d.closeSubject())
		}
	}
	if len(names) > 0 {
		if err := c.Confirm("close_tab", strings.Join(subjects, " "), "Close the tabs of %s?", strings.Join(names, ", ")); err != nil {
			return nil, err
		}
	}
	for _, seen := range idle {
		d, err := seen.Load() // closing takes time, in which one may have been given work
		if err == nil && c.spare(d) && d.closeSubject() == seen.closeSubject() {
			var result *Closed
			if result, err = c.close(ctx, d, false); result != nil {
				closed = append(closed, result)
			}
		}
		failure = cmp.Or(failure, err)
	}
	return closed, failure
}

func (c *Coordinator) spare(d *Dossier) bool {
	return c.owns(d) && d.State() == Idle && !c.inOpenPlan(d)
}

func (c *Coordinator) inOpenPlan(d *Dossier) bool {
	return slices.ContainsFunc(d.Current, func(a *Assignment) bool { return c.errandOpen(a.Terms.Errand) })
}

// IdleInPlans names the idle specialists of the caller's that CloseIdle leaves.
func (c *Coordinator) IdleInPlans() (names []string, err error) {
	roster, err := c.Roster()
	for _, d := range roster {
		if c.owns(d) && d.State() == Idle && c.inOpenPlan(d) {
			names = append(names, d.Name)
		}
	}
	return names, err
}

// closeSubject makes an approval lapse when the specialist gets more work.
func (d *Dossier) closeSubject() string { return d.ID + strconv.Itoa(d.Last().Number) }

func (c *Coordinator) close(ctx context.Context, d *Dossier, discard bool) (*Closed, error) {
	result := &Closed{Specialist: d.Name, Cancelled: d.Next() != nil}
	d, err := c.end(ctx, d)
	if err != nil {
		return nil, err
	}
	if d.Place.Remote != nil {
		err = c.closeRemote(ctx, d)
		result.TabClosed = err == nil
		return result, err
	}
	if d.Terminal() == "" || d.Place.Adopted != nil { // an adopted tab stays the user's
		return result, nil
	}
	orca, err := c.Orca(ctx)
	if err != nil {
		return result, err
	}
	if err := c.closePane(ctx, orca, d); err != nil {
		return result, err
	}
	result.TabClosed = true
	if made := d.Place.Worktree; made != nil && made.Request != "" && made.Path != "" {
		err = c.removeWorktree(ctx, orca, d, discard, result)
	}
	return result, err
}

// end stops the agent, so that its ending is recorded before its tab goes.
func (c *Coordinator) end(ctx context.Context, d *Dossier) (*Dossier, error) {
	if d.Closed.IsZero() {
		if err := d.SpecialistLog().Append(Specialist{Closed: receipts.Now()}); err != nil {
			return nil, err
		}
	}
	if _, err := c.cancel(ctx, d); err != nil && problem.From(err).Kind != problem.KindPending {
		return nil, err
	}
	d, ended, err := d.await(ctx, actPatience, func(d *Dossier) bool { return d.Launch.Exit != nil })
	if err == nil && !ended {
		err = problem.Unknown("close_unconfirmed", "%s was told to end and has not; its tab stays open", d.Name).Then("close", d.Name)
	}
	return d, err
}

func (c *Coordinator) closePane(ctx context.Context, orca *orcaclient.Client, d *Dossier) error {
	terminal, err := d.FindTerminal(ctx, orca)
	switch {
	case orcaclient.IsGone(err):
		return nil
	case err != nil:
		return err
	case orcaclient.SamePane(terminal.PaneKey(), c.Owner().Pane):
		return problem.Failed("close_own_pane", "%s has ended, and its pane stays open because this command runs in it", d.Name)
	}
	if err = orca.ClosePane(ctx, terminal.Handle); orcaclient.OutcomeOf(err) == orcaclient.Unknown {
		return problem.Unknown("close_unconfirmed", "Orca did not confirm that the pane of %s closed (%w); it is safe to repeat", d.Name, err).Then("close", d.Name)
	}
	return err
}
