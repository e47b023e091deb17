package specialists

import (
	"slices"

	"orca-delegate/receipts/problem"
)

// Adopt makes the caller the owner of a specialist, so that its follow-ups and wake-ups are the caller's.
func (c *Coordinator) Adopt(name string) (*Dossier, error) {
	unlock, err := c.Journal.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	d, err := c.Find(name)
	if err != nil || c.owns(d) {
		return d, err
	}
	if c.listenerLease(d.Owner).Taken() {
		if err := c.Confirm("owner_alive", d.ID+c.Owner().ID(), "Take %s from its coordinator (%s), which is still running?", d.Name, d.Owner.ID()); err != nil {
			return nil, err
		}
	}
	return d, c.takeOver(d)
}

// AdoptProject makes the caller the owner of every specialist in a project, and returns them.
func (c *Coordinator) AdoptProject(project string) ([]*Dossier, error) {
	unlock, err := c.Journal.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	lanes, err := c.adoptProject(project)
	if err == nil && len(lanes) == 0 {
		err = problem.Input("project_unknown", "no specialist in this checkout belongs to the project %q", project).Then("list", "--all")
	}
	return lanes, err
}

// Lanes returns a project's specialists in this checkout.
func (c *Coordinator) Lanes(project string) ([]*Dossier, error) {
	roster, err := c.Roster()
	return slices.DeleteFunc(roster, func(d *Dossier) bool { return d.Project != project || d.Owner.Checkout != c.Checkout }), err
}

func (c *Coordinator) adoptProject(project string) ([]*Dossier, error) {
	lanes, err := c.Lanes(project)
	if err != nil {
		return nil, err
	}
	for _, d := range lanes {
		if !c.owns(d) {
			if err := c.takeOver(d); err != nil && !problem.Is(err, "name_taken") { // that lane is still reached by its id
				return nil, err
			}
		}
	}
	return lanes, c.leadProject(project)
}

func (c *Coordinator) takeOver(d *Dossier) error {
	switch holder, err := c.own(d.Name); {
	case err != nil:
		return err
	case holder != nil && holder.State() != Exited:
		return problem.Input("name_taken", "you already have a specialist %q; close it before you adopt another of that name", d.Name).Then("show", d.Name)
	}
	d.Owner = c.Owner()
	return d.SpecialistLog().Append(Specialist{Owner: d.Owner})
}
