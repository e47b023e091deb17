package host

import (
	"os"
	"strconv"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/surface/process"
)

// predecessorPatience is how long the host of an earlier launch gets to finish ending its agent.
const predecessorPatience = 30 * time.Second

// claim makes this process the one host of a launch. It holds the specialist's lease until release is called.
func claim(c *specialists.Coordinator, launchID string) (d *specialists.Dossier, release func(), err error) {
	id, position, _ := strings.Cut(launchID, ".")
	number, _ := strconv.Atoi(position)
	folder := specialists.FolderOf(c.Journal, id)
	claimable := func() error {
		if d, err = folder.Read(); err != nil {
			return problem.Input("launch_unknown", "the journal in %s has no launch %q (%w)", c.Journal.Home, launchID, err).Then("list")
		}
		if d.Launch.Number != number || d.Launch.Claim != nil && !d.Place.Proxied() || d.Launch.Exit != nil {
			return problem.Failed("already_claimed", "this launch of %s was claimed or abandoned before, so nothing was started here", d.Name).Then("show", d.Name)
		}
		return nil
	}
	for deadline := time.Now().Add(predecessorPatience); release == nil; {
		if err := claimable(); err != nil {
			return nil, nil, err
		}
		if time.Now().After(deadline) {
			return nil, nil, problem.Failed("already_claimed", "an earlier host of %s still runs, so nothing was started here", d.Name).Then("show", d.Name)
		}
		if release, err = folder.HostLease().Take(); err != nil {
			return nil, nil, err
		}
	}
	err = receipts.InFolder(folder.Dir, func(held receipts.Held) error {
		if err := claimable(); err != nil {
			return err
		}
		self, err := process.Identify(os.Getpid())
		if err != nil {
			return err
		}
		if err := receipts.MakeFolder(folder.StateDir()); err != nil {
			return err
		}
		if err := folder.PublishActivity(specialists.Activity{}); err != nil { // an earlier host's would count again
			return err
		}
		d.Launch.Claim = &specialists.Claim{At: receipts.Now(), Host: self, Terminal: c.Getenv("ORCA_TERMINAL_HANDLE"), Pane: c.Getenv("ORCA_PANE_KEY")}
		if d.Place.Proxied() { // those are its coordinator's
			d.Launch.Claim.Terminal, d.Launch.Claim.Pane = "", ""
		}
		return folder.LaunchLog(number).AppendHeld(held, specialists.Launch{Claim: d.Launch.Claim})
	})
	if err != nil {
		release()
	}
	return d, release, err
}
