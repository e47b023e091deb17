package specialists

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/surface/process"
)

// LaunchID is what `host` is given: a specialist's id and the number of one of its launches.
func (d *Dossier) LaunchID() string { return d.ID + "." + strconv.Itoa(d.Launch.Number) }

// unopened reports whether the launch still lacks a tab, or for a task a host.
func (d *Dossier) unopened() bool {
	return d.Launch.Tab == nil && d.Launch.Claim == nil && d.Launch.Exit == nil
}

// open carries out a recorded launch. Whoever repeats it continues the same one.
func (c *Coordinator) open(ctx context.Context, folder Folder) error {
	release, err := receipts.Lease{Path: folder.path(".opening")}.Await(ctx)
	if err != nil {
		return folder.unsettled(err)
	}
	defer release()
	d, err := folder.Read()
	if err != nil || !d.unopened() {
		return folder.unsettled(err)
	}
	triedBefore := d.Launch.Opening != nil
	if d.Place.headless() {
		err = c.Detach(d.Place.Checkout, c.TaskEnvironment(), "host", d.LaunchID())
	} else if d.Place.Proxied() {
		err = c.Detach(d.Place.Checkout, c.Caller.Env, "host", d.LaunchID())
	} else {
		err = c.openTab(ctx, d)
	}
	if err == nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	cause := problem.From(err)
	if triedBefore || cause.Kind == problem.KindUnknown {
		return problem.Unknown("launch_unknown", "it is not known whether the tab of %s opened: %w", d.Name, err).Then("recover", d.Last().Key)
	}
	// The failure is certain, so the launch ends here and its name is free.
	if _, endErr := d.EndLaunch(cause, (*Dossier).unopened); endErr != nil {
		return folder.unsettled(err)
	}
	kept := *cause
	kept.Message += ". The brief is kept in " + d.TextPath(d.Last().Number, BriefText)
	return &kept
}

func (c *Coordinator) openTab(ctx context.Context, d *Dossier) error {
	orca, err := c.Orca(ctx)
	if err != nil {
		return err
	}
	if d.Place.awaitsWorktree() {
		if err := makeWorktree(ctx, orca, d); err != nil {
			return err
		}
	}
	command, err := hostCommand(d.Place.Shell, c.Self, "host", "--home", c.Journal.Home, d.LaunchID())
	if err != nil {
		return err
	}
	log, transport := d.LaunchLog(d.Launch.Number), string(orca.Transport())
	if earlier := d.Launch.Opening; earlier != nil && (!earlier.Repeatable || earlier.Transport != transport) {
		return findTab(ctx, orca, d)
	}
	// Intent reaches the disk first: after a crash, recovery knows that this tab may exist.
	if err := log.Append(Launch{Opening: &Opening{At: receipts.Now(), Transport: transport, Repeatable: orca.CreateIsRepeatable()}}); err != nil {
		return err
	}
	tab, err := orca.CreateTerminal(ctx, orcaclient.CreateTerminalRequest{
		RequestID: "orca-delegate-" + d.LaunchID(), Worktree: "id:" + d.Place.Workspace, Title: d.Name, Command: command,
	})
	if err != nil {
		return err
	}
	if !strings.HasPrefix(tab.Handle, "term_") || tab.WorktreeID != d.Place.Workspace {
		return problem.Failed("surface_wrong", "Orca opened %s in %s, which is not the terminal that was asked for in %s",
			tab.Handle, tab.WorktreeID, d.Place.Workspace).Then("doctor")
	}
	if err := log.Append(Launch{Tab: &Tab{At: receipts.Now(), Terminal: tab.Handle, Visible: tab.Surface == "visible"}}); err != nil {
		return problem.Unknown("journal_unusable", "%w", err)
	}
	return nil
}

// findTab looks for a tab that cannot be asked for again, by the launch id in the command that it shows.
func findTab(ctx context.Context, orca *orcaclient.Client, d *Dossier) error {
	list, err := orca.ListTerminals(ctx, "id:"+d.Place.Workspace)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.Terminals, func(t orcaclient.Terminal) bool {
		return strings.Contains(strings.Join(strings.Fields(t.Preview), ""), d.LaunchID())
	})
	if i < 0 {
		return fmt.Errorf("the first request got no answer, and this transport cannot repeat it safely; "+
			"to give it up, run `orca-delegate recover %s --abandon`", d.Last().Key)
	}
	return d.LaunchLog(d.Launch.Number).Append(Launch{Tab: &Tab{At: receipts.Now(), Terminal: list.Terminals[i].Handle}})
}

// Detach starts a command of this program that outlives its caller.
func (c *Coordinator) Detach(dir string, env []string, command string, args ...string) error {
	child := exec.Command(c.Self, slices.Concat([]string{command, "--home", c.Journal.Home}, args)...)
	child.Dir, child.Env = dir, env
	process.Detach(child)
	if err := child.Start(); err != nil {
		return problem.Failed("spawn_failed", "cannot start %s %s: %w", c.Self, command, err).Then("doctor")
	}
	go func() { _ = child.Wait() }() // a long-lived caller would collect zombies
	return nil
}

// TaskEnvironment is the caller's, less what would let a task pass for its caller's pane or conversation.
func (c *Coordinator) TaskEnvironment() []string {
	env := slices.DeleteFunc(slices.Clone(c.Caller.Env), func(entry string) bool {
		return strings.HasPrefix(entry, "ORCA_") && !strings.HasPrefix(entry, "ORCA_DELEGATE_") || entry == "TERM_PROGRAM=Orca"
	})
	for _, agent := range conversationVariables {
		env = process.Unsetenv(env, agent[1])
	}
	return env
}

// spawnTimes keeps a waiting loop from starting a second drive while the first is still coming up.
type spawnTimes struct {
	last sync.Map
}

func (s *spawnTimes) due(name string) bool {
	if last, found := s.last.Load(name); found && time.Since(last.(time.Time)) < time.Second {
		return false
	}
	s.last.Store(name, time.Now())
	return true
}

// Revive starts `drive` with these arguments unless the lease says that one runs.
func (c *Coordinator) Revive(lease receipts.Lease, args ...string) error {
	return c.revive(c.Caller.Env, lease, args...)
}

func (c *Coordinator) revive(env []string, lease receipts.Lease, args ...string) error {
	if lease.Taken() {
		c.spawned.last.Delete(lease.Path)
		return nil
	}
	if !c.spawned.due(lease.Path) {
		return nil
	}
	return c.Detach(c.Checkout, env, "drive", args...)
}

// reviveDrive starts the drive that a specialist's supervised work needs. Outside Orca there is none to reach.
func (c *Coordinator) reviveDrive(d *Dossier) error {
	if err := c.reviveProxy(d); err != nil {
		return err
	}
	for _, a := range d.Current {
		if a.NeedsDrive() && c.Getenv("ORCA_TERMINAL_HANDLE") != "" {
			return c.revive(c.environmentFor(d), MailboxOf(c.Journal, a.Terms.Supervisor).Lease(), "--pane", a.Terms.Supervisor)
		}
	}
	return nil
}
