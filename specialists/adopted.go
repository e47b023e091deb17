package specialists

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/adopted"
	"orca-delegate/surface"
)

// AdoptTerminal makes a specialist of the agent in a tab that we did not open. It types nothing.
// An empty name means the agent program's.
func (c *Coordinator) AdoptTerminal(ctx context.Context, handle, name string) (*Dossier, error) {
	orca, err := c.Orca(ctx)
	if err != nil {
		return nil, err
	}
	terminal, err := orca.ShowTerminal(ctx, handle)
	if err != nil {
		return nil, err
	}
	if d, err := c.adoptedBefore(terminal, name); d != nil || err != nil {
		return d, err
	}
	place, err := c.placeOfAgent(ctx, orca, terminal)
	if err != nil {
		return nil, err
	}
	name = cmp.Or(name, place.Adopted.Program)
	if err := CheckName("specialist", name); err != nil {
		return nil, err
	}
	depth, err := c.depth()
	if err != nil {
		return nil, err
	}
	unlock, err := c.Journal.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if d, err := c.adoptedBefore(terminal, name); d != nil || err != nil {
		return d, err
	}
	if holder, err := c.own(name); err != nil || holder != nil && holder.State() != Exited {
		return nil, cmp.Or[error](err, problem.Input("name_taken", "you already have a specialist %q; give the tab another name", name).Then("show", name))
	}
	if err := c.Confirm("adopt_terminal", place.Adopted.Pane+c.Owner().ID(),
		"Let this coordinator type briefs into the %s that runs in %s, in %s?", place.Adopted.Program, handle, place.Checkout); err != nil {
		return nil, err
	}
	return c.recordAdoption(Specialist{
		ID: c.newID(name), Name: name, Created: receipts.Now(), Owner: c.Owner(), Depth: depth, Runner: place.Adopted.Program, Place: place,
	})
}

// placeOfAgent goes by the program in front: Orca still recognises an agent that has exited.
func (c *Coordinator) placeOfAgent(ctx context.Context, orca *orcaclient.Client, terminal orcaclient.Terminal) (Place, error) {
	handle := terminal.Handle
	if pane := terminal.PaneKey(); orcaclient.SamePane(pane, c.Owner().Pane) || orcaclient.SamePane(pane, c.Getenv("ORCA_PANE_KEY")) {
		return Place{}, problem.Input("adopt_own_pane", "%s is the tab that this command runs in; name another one", handle)
	}
	if orca.Transport() == orcaclient.CLI || !slices.Contains([]string{"", "local"}, terminal.HostID) {
		return Place{}, problem.Failed("adopted_limit", "a tab can be adopted only on Orca's own machine and over its socket: "+
			"elsewhere nothing shows which program would get the keys, or no file is shared. Start a specialist instead").Then("help", "start")
	}
	program, programErr := orca.Foreground(ctx, handle)
	status, statusErr := orca.AgentStatus(ctx, handle)
	if err := cmp.Or(programErr, statusErr, orca.Require(orcaclient.ScreenReads)); err != nil {
		return Place{}, err
	}
	if program == "" || program == "orca-delegate" || !status.Running {
		return Place{}, problem.Failed("no_agent", "no agent is running in %s, which has %s in front; start one there, or start a specialist", handle, cmp.Or(program, "a shell"))
	}
	return Place{
		Surface: surface.Orca, Checkout: surface.Checkout(cmp.Or(terminal.WorktreePath, c.Checkout)), Workspace: terminal.WorktreeID, Chosen: true,
		Adopted: &adopted.Tab{Pane: terminal.PaneKey(), Terminal: handle, Program: program},
	}, nil
}

// adoptedBefore returns the specialist that a repeated call made. It refuses the tab of any other.
func (c *Coordinator) adoptedBefore(terminal orcaclient.Terminal, name string) (*Dossier, error) {
	pane, handle := terminal.PaneKey(), terminal.Handle
	history, err := c.History()
	for _, d := range history {
		here := d.Terminal() == handle || d.Launch.Claim != nil && orcaclient.SamePane(d.Launch.Claim.Pane, pane) ||
			d.Place.Adopted != nil && orcaclient.SamePane(d.Place.Adopted.Pane, pane)
		switch {
		case !here || d.State() == Exited:
		case d.Place.Adopted != nil && c.owns(d) && d.Name == cmp.Or(name, d.Name):
			return d, nil
		default:
			return nil, problem.Input("already_specialist", "%s is the tab of the specialist %s; adopt that by its name", handle, d.Name).Then("adopt", d.ID)
		}
	}
	return nil, err
}

// recordAdoption journals the adoption as a first assignment that has no brief and is already over.
func (c *Coordinator) recordAdoption(s Specialist) (*Dossier, error) {
	const evidence = "the tab was adopted; it has had no brief yet"
	folder := FolderOf(c.Journal, s.ID)
	first := Assignment{
		Number: 1, Launch: 1, Recorded: s.Created, Terms: Terms{Endpoint: Handoff, Aside: true},
		Settled: &Settlement{At: s.Created, Ending: runners.Completed, Evidence: evidence},
	}
	err := receipts.InFolder(folder.Dir, func(held receipts.Held) error {
		_, err := reports.Save(folder.ReportDir(1), reports.Draft{Report: reports.Report{Specialist: s.Name, Assignment: 1, Summary: evidence}})
		if err = errors.Join(err, folder.SpecialistLog().AppendHeld(held, s), receipts.Mark(c.Journal.Path(rosterFolder, s.ID)),
			folder.LaunchLog(1).AppendHeld(held, Launch{Exit: &Exit{At: s.Created, Reason: Rested}})); err != nil {
			return err
		}
		return folder.AssignmentLog(1).AppendHeld(held, first)
	})
	if err = cmp.Or(err, folder.teller(&first, toldEnding)()); err != nil {
		return nil, err
	}
	return folder.Read()
}

// allowNudge is recovery's one step for a line that was typed and not taken.
func (d *Dossier) allowNudge(a *Assignment) error {
	if d.Place.Adopted == nil || a.Release == nil || a.Started != nil {
		return nil
	}
	prompt, err := d.Prompt(a)
	if err != nil {
		return err
	}
	return adopted.AllowNudge(d.StateDir(), prompt.ID)
}
