package specialists

import (
	"context"

	"orca-delegate/orcaclient"
)

// NeedsSomeone reports whether the specialist cannot go on until somebody answers or looks.
func (s Summary) NeedsSomeone() bool { return s.Question != "" || s.State == Unknown }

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
