package specialists

import (
	"context"
	"strconv"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/adopted"
)

// Proxied reports whether the agent is no child of its host: it is in an adopted tab, or on another machine.
// Such a host runs detached while work is open. Its death says nothing of the agent, so another takes its place.
func (p Place) Proxied() bool { return p.Adopted != nil || p.Remote != nil }

// RunnerOf returns the adapter for a specialist's agent.
func (c *Coordinator) RunnerOf(s Specialist) (runners.Runner, error) {
	if s.Place.Adopted != nil {
		return adopted.New(*s.Place.Adopted, c.Orca), nil
	}
	return c.Runner(s.Runner)
}

// checkProxied refuses what needs the agent to be our host's child.
func (s Specialist) checkProxied(r Request) error {
	switch {
	case s.Place.Adopted != nil && (r.Supervise || len(r.Checks) > 0 || r.CostLimit > 0):
		return problem.Input("adopted_limit", "we did not start %s, so it takes no --supervise, --check or --cost-limit; leave them out, or start a specialist", s.Name)
	case s.Place.Remote != nil && (r.Fork || r.Worktree != "" || len(r.Checks) > 0 || r.OutputDir != ""):
		return problem.Input("remote_limit", "--fork, --worktree, --check and --output-dir work on this machine only; leave them out for %s", s.Name)
	}
	return nil
}

// reviveProxy replaces a proxy's host that was killed.
func (c *Coordinator) reviveProxy(d *Dossier) error {
	if !d.proxyDied || !c.spawned.due(d.Dir) {
		return nil
	}
	return c.Detach(d.Place.Checkout, c.Caller.Env, "host", d.LaunchID())
}

// orcaOf returns the client for the Orca that has a specialist's tab.
func (c *Coordinator) orcaOf(ctx context.Context, d *Dossier) (*orcaclient.Client, error) {
	if d.Place.Remote != nil {
		return c.PairedOrca(ctx, d.Place.Remote.Environment)
	}
	return c.Orca(ctx)
}

func (d *Dossier) unsure(a *Assignment) *Concern {
	doubt := d.Activity.Unsure
	return &Concern{doubt.Code + "-" + strconv.FormatInt(d.Activity.Doubted.UnixMicro(), 36), problem.Unknown(doubt.Code,
		"the state of %s is not known: %s. Nothing was replaced, and it is still followed; cancel it to give up", d.Name, doubt.Reason).Then("recover", a.Key)}
}

// abandonUnseen ends a specialist that may never come into sight again. Its agent may live, so the user decides.
func (c *Coordinator) abandonUnseen(d *Dossier, a *Assignment) error {
	if d.Activity.Unsure.Code == "" || a.Release == nil {
		return nil
	}
	if err := c.Confirm("abandon_unseen", d.ID+a.Key, "Give up on %s, whose agent may have its brief and still be at work?", d.Name); err != nil {
		return err
	}
	_, err := d.EndLaunch(problem.Failed(codeAbandoned, "it was given up while its state was unknown; its agent may still run"), nil)
	if err == nil {
		d.Launch, err = d.LaunchLog(d.Launch.Number).Read()
	}
	return err
}

// describeProxy makes a receipt claim no more than a proxy can know.
func (d *Dossier) describeProxy(r *Receipt, runner runners.Runner) {
	remote := d.Place.Remote
	if d.Place.Adopted != nil {
		r.Place, r.Channel = "adopted", runner.Traits().Channel
		r.Unverified = append(r.Unverified, "access")
	} else if remote != nil {
		r.Place, r.Channel = "on "+remote.Environment+", in "+remote.Path, "Orca's federation, then the runner's "+runner.Traits().Channel
	}
	if remote != nil && remote.Bare {
		r.Channel = "worker-start, which typed it; orca-delegate is not installed there"
		r.Access = Access(d.Charter.Write) + " (instructions only)"
		r.Unverified = append(r.Unverified, "access", "delivery", "report")
	}
}
