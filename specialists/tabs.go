package specialists

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/surface"
)

// Attached says where attach went.
type Attached struct {
	Specialist string `json:"specialist"`
	Terminal   string `json:"terminal"`
	Navigated  bool   `json:"navigated"` // false when the view did not move
}

// Attach brings a specialist's tab to the front, and does nothing else.
func (c *Coordinator) Attach(ctx context.Context, name string) (*Attached, error) {
	d, err := c.Find(name)
	if err != nil {
		return nil, err
	}
	if d.Terminal() == "" {
		return nil, problem.Failed("no_tab", "%s has no tab", d.Name).Then("peek", d.Name)
	}
	orca, err := c.orcaOf(ctx, d)
	if err != nil {
		return nil, err
	}
	attached := &Attached{Specialist: d.Name}
	terminal, err := d.FindTerminal(ctx, orca)
	if attached.Terminal = terminal.Handle; err == nil && terminal.Connected {
		attached.Navigated, err = orca.FocusTerminal(ctx, terminal.Handle)
	}
	if err == nil && terminal.Connected && !attached.Navigated { // Orca can call a closed pane connected; its list knows better
		var list orcaclient.TerminalList
		list, err = orca.ListTerminals(ctx, "")
		terminal.Connected = !list.Complete() || slices.ContainsFunc(list.Terminals, func(t orcaclient.Terminal) bool { return t.Handle == terminal.Handle })
	}
	if orcaclient.IsGone(err) || err == nil && !terminal.Connected {
		return nil, problem.Failed("no_tab", "Orca does not show the tab of %s; it may have been closed. Its reports are kept", d.Name).Then("show", d.Name)
	}
	return attached, err
}

// FindTerminal finds the specialist's tab as Orca knows it now: by its pane, which outlives a handle, never by a title.
func (d *Dossier) FindTerminal(ctx context.Context, orca *orcaclient.Client) (orcaclient.Terminal, error) {
	if remote := d.Place.Remote; remote != nil {
		return remote.Agent.Find(ctx, orca)
	}
	if tab := d.Place.Adopted; tab != nil {
		return orca.ResolvePane(ctx, tab.Pane, tab.Terminal)
	}
	if claim := d.Launch.Claim; claim != nil && claim.Pane != "" {
		return orca.ResolvePane(ctx, claim.Pane, claim.Terminal)
	}
	return orca.ShowTerminal(ctx, d.Terminal())
}

// findOwnOrByPerson is FindOwn, except that the user may act on any specialist here.
func (c *Coordinator) findOwnOrByPerson(name string) (*Dossier, error) {
	if surface.ByPerson(c.Caller) {
		return c.Find(name)
	}
	return c.FindOwn(name)
}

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
	if !surface.ByPerson(c.Caller) && (!d.Place.headless() && d.Place.Adopted == nil || discard) {
		question := fmt.Sprintf("Close the tab of %s?", d.Name)
		if d.Next() != nil {
			question = fmt.Sprintf("Cancel the work of %s and close its tab?", d.Name)
		}
		if discard {
			question = fmt.Sprintf("Close %s and remove its worktree, with any unsaved work and other terminals in it?", d.Name)
		}
		if err := c.needApproval("close_tab", d.ID+strconv.Itoa(d.Last().Number), "%s", question); err != nil {
			return nil, err
		}
	}
	result := &Closed{Specialist: d.Name, Cancelled: d.Next() != nil}
	if d, err = c.end(ctx, d); err != nil {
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
	case terminal.PaneKey() == c.Owner().Pane:
		return problem.Failed("close_own_pane", "%s has ended, and its pane stays open because this command runs in it", d.Name)
	}
	if err = orca.ClosePane(ctx, terminal.Handle); orcaclient.OutcomeOf(err) == orcaclient.Unknown {
		return problem.Unknown("close_unconfirmed", "Orca did not confirm that the pane of %s closed (%w); it is safe to repeat", d.Name, err).Then("close", d.Name)
	}
	return err
}

// removeWorktree keeps a worktree that anybody else uses, since Orca would close their terminals with it.
func (c *Coordinator) removeWorktree(ctx context.Context, orca *orcaclient.Client, d *Dossier, discard bool, result *Closed) error {
	selector := "id:" + d.Place.Workspace
	if _, err := orca.ShowWorktree(ctx, selector); orcaclient.CodeOf(err) == "selector_not_found" {
		return nil
	}
	result.Kept = d.Place.Checkout
	list, err := orca.ListTerminals(ctx, selector)
	if err != nil {
		return err
	}
	if result.Unsaved, err = unsavedWork(ctx, d.Place.Checkout); err != nil {
		return problem.Failed("worktree_unreadable", "cannot tell whether %s holds unsaved work (%w), so it was kept", d.Place.Checkout, err)
	}
	inUse := slices.ContainsFunc(list.Terminals, func(t orcaclient.Terminal) bool {
		return t.Connected && (d.Launch.Claim == nil || t.PaneKey() != d.Launch.Claim.Pane)
	})
	roster, err := c.Roster()
	switch {
	case err != nil:
		return err
	case c.Checkout == d.Place.Checkout || slices.ContainsFunc(roster, func(other *Dossier) bool {
		return other.ID != d.ID && other.sharesCheckout(d.Specialist) && other.State() != Exited
	}):
		result.KeptFor = "you or another specialist work in it"
	case len(result.Unsaved) > 0 && !discard:
		result.KeptFor = "it holds unsaved work; close with --discard to remove it all the same"
	case (inUse || !list.Complete()) && !discard:
		result.KeptFor = "other terminals are open in it; close with --discard to remove it and them"
	default:
		if err := orca.RemoveWorktree(ctx, selector, discard); err != nil {
			return err
		}
		result.Kept, result.Removed = "", d.Place.Checkout
	}
	return nil
}
