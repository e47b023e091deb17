package orca

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/specialists"
)

// present returns the live specialists of every checkout, with those who need someone first.
func present(c *specialists.Coordinator) (waiting, others []*specialists.Dossier, err error) {
	roster, err := c.Roster()
	for _, d := range roster {
		if s := c.Summarize(d); s.NeedsSomeone() {
			waiting = append(waiting, d)
		} else if s.State != specialists.Exited {
			others = append(others, d)
		}
	}
	return waiting, others, err
}

func named(d *specialists.Dossier) string {
	return fmt.Sprintf("%s (%s)", d.Name, filepath.Base(d.Owner.Checkout))
}

func list(c *specialists.Coordinator, orca host) error {
	waiting, others, err := present(c)
	if err != nil {
		return err
	}
	var lines []string
	for _, d := range slices.Concat(waiting, others) {
		lines = append(lines, named(d)+": "+c.Summarize(d).Phase())
	}
	return orca.notify(fmt.Sprintf("Specialists: %d, waiting: %d", len(lines), len(waiting)), strings.Join(lines, "\n"))
}

func attach(ctx context.Context, c *specialists.Coordinator, orca host) error {
	waiting, _, err := present(c)
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		return orca.notify("No specialist needs you", "")
	}
	// A question for a coordinator may yet be answered without the user, and a task has no tab.
	d := waiting[max(0, slices.IndexFunc(waiting, func(d *specialists.Dossier) bool {
		return d.State() != specialists.WaitingForAnswer && d.Terminal() != ""
	}))]
	attached, err := c.Attach(ctx, d.ID)
	if err == nil && !attached.Navigated {
		return orca.notify(named(d)+" needs you", "The view did not move to its tab.")
	}
	return err
}

// openBoard opens a new tab in the workspace in view, which Orca describes only by its name and its terminals.
func openBoard(ctx context.Context, c *specialists.Coordinator, described string) error {
	var inView *struct {
		DisplayName string
		Terminals   []struct{ ID string }
	}
	if json.Unmarshal([]byte(described), &inView) != nil || inView == nil {
		return errors.New("the board shows one workspace; open one first")
	}
	workspace := "name:" + inView.DisplayName
	if len(inView.Terminals) > 0 {
		orca, err := c.Orca(ctx)
		if err != nil {
			return err
		}
		terminal, err := orca.ShowTerminal(ctx, inView.Terminals[0].ID)
		if err != nil {
			return err
		}
		workspace = "id:" + terminal.WorktreeID
	}
	return c.OpenBoard(ctx, workspace)
}
