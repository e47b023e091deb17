package specialists

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/specialists/projects"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
)

func (c *Coordinator) projectPointer(checkout, project string) receipts.Pointer {
	return c.Journal.Pointer("project", checkout, project)
}

// ProjectOwner returns the coordinator that last adopted a project in starter's checkout, or else starter.
func (c *Coordinator) ProjectOwner(project string, starter Owner) Owner {
	if project != "" {
		stored, _ := c.projectPointer(starter.Checkout, project).Get()
		_ = json.Unmarshal([]byte(stored), &starter) // with none stored, it stays the starter
	}
	return starter
}

// leadProject moves the wake-ups of a project's errands to the caller.
func (c *Coordinator) leadProject(project string) error {
	owner, err := json.Marshal(c.Owner())
	if err == nil {
		err = c.projectPointer(c.Checkout, project).Set(string(owner))
	}
	if err != nil {
		return err
	}
	// Listeners watch that folder, and look again when it changes.
	return receipts.WriteFile(c.Journal.Path(errandFolder, ".adopted"), nil)
}

// JoinProject adopts a project, which need not have a lane yet.
func (c *Coordinator) JoinProject(project string) error {
	unlock, err := c.Journal.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	_, err = c.adoptProject(project)
	return err
}

// EditBoard changes the board of a project in the caller's checkout.
func (c *Coordinator) EditBoard(project string, edit func(*projects.Board)) error {
	return editBoard(c.Journal.Path(), c.Checkout, project, edit)
}

func editBoard(journalDir, checkout, project string, edit func(*projects.Board)) error {
	return projects.Update(filepath.Join(journalDir, "boards", receipts.Hash(checkout, project)), checkout, project, edit)
}

// openBoard makes sure, before a lane starts, that its board can be written, and notes whose reports it gets.
func (c *Coordinator) openBoard(r Request) error {
	if r.Project == "" {
		return nil
	}
	return c.EditBoard(r.Project, func(board *projects.Board) {
		for _, from := range r.From {
			board.HandOff(from, r.Name)
		}
	})
}

// UpdateBoard brings a specialist's line on its project's board up to date. It does nothing outside a project.
func (d *Dossier) UpdateBoard() error {
	if d.Project == "" {
		return nil
	}
	var readErr error
	err := editBoard(filepath.Dir(filepath.Dir(d.Dir)), d.Owner.Checkout, d.Project, func(board *projects.Board) {
		var now *Dossier // read under the board's lock, so that an older state never replaces a newer one
		if now, readErr = d.Read(); readErr == nil {
			board.SetLane(now.lane())
		}
	})
	return cmp.Or(err, readErr)
}

func (d *Dossier) lane() projects.Lane {
	lane := projects.Lane{ID: d.ID, Name: d.Name, State: projects.Running}
	if d.Next() != nil {
		if state := d.State(); state == WaitingForAnswer || state == WaitingForPerson {
			lane.State = projects.Awaiting
		}
		return lane
	}
	report, _ := d.Report(d.Last()) // the ending is known without it
	lane.Summary = report.Summary
	switch ending := d.Last().Settled.Ending; {
	case ending == runners.Cancelled || ending == runners.UserInterrupted:
		lane.State = "interrupted"
	case ending != runners.Completed:
		lane.State = string(ending)
	case slices.Contains([]string{reports.Blocked, reports.NeedsContext}, report.Status):
		lane.State = projects.Awaiting
	default:
		lane.State = projects.Done
	}
	return lane
}
