package specialists

import (
	"context"
	"slices"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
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

// OpenBoard runs the board in a new tab of the workspace that a selector names, and brings that tab to the front.
func (c *Coordinator) OpenBoard(ctx context.Context, workspace string) error {
	command, err := hostCommand("", c.Self, "board", "--home", c.Journal.Home)
	if err != nil {
		return err
	}
	orca, err := c.Orca(ctx)
	if err != nil {
		return err
	}
	tab, err := orca.CreateTerminal(ctx, orcaclient.CreateTerminalRequest{
		RequestID: orcaclient.NewRequestID(), Worktree: workspace, Title: "Specialists", Command: command,
	})
	if err == nil {
		_, err = orca.FocusTerminal(ctx, tab.Handle)
	}
	return err
}
