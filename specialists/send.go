package specialists

import (
	"context"
	"slices"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/surface"
)

// Send gives the next brief to one of the caller's specialists, and returns at the request's endpoint.
func (c *Coordinator) Send(ctx context.Context, r Request) (*Receipt, error) {
	ticket, err := c.RecordSend(ctx, r)
	if err != nil {
		return nil, err
	}
	return c.Follow(ctx, *ticket, r)
}

// Delegate continues the caller's specialist of that name, or starts one if there is none or it was closed.
func (c *Coordinator) Delegate(ctx context.Context, r Request) (*Receipt, error) {
	if err := r.tidy(); err != nil {
		return nil, err
	}
	d, err := c.own(r.Name)
	if err != nil {
		return nil, err
	}
	if d == nil || !d.Closed.IsZero() || d.State() == Exited && d.Conversation.ID == "" {
		return c.Start(ctx, r)
	}
	return c.Send(ctx, r)
}

// RecordSend checks a follow-up and journals it. It makes no call to Orca unless it is supervised or needs a tab.
func (c *Coordinator) RecordSend(ctx context.Context, r Request) (*Ticket, error) {
	if err := r.tidy(); err != nil {
		return nil, err
	}
	d, err := c.FindOwn(r.Name)
	if err != nil {
		return nil, err
	}
	r.Name = d.Name
	if err := d.checkIdentity(r); err != nil {
		return nil, err
	}
	charter, changes := d.Charter.amended(r)
	op := c.newOperation(r, charter, false)
	if ticket, err := c.earlier(op); ticket != nil || err != nil {
		return ticket, c.ifNobodyToWake(r, err)
	}
	if err := d.checkRoutable(r); err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		if err := c.needApproval("charter_change", op.key, "Change the charter of %s to %s?", d.Name, strings.Join(changes, "; ")); err != nil {
			return nil, err
		}
	}
	op.Supervise = r.Supervise || d.Last().Supervised()
	if op.Write == nil {
		op.Write = charter.Write
	}
	var proof surface.Proof
	if op.Supervise || d.State() == Exited && !d.Place.headless() && !d.Place.Chosen {
		proof = c.Prove(ctx)
		if _, err := surface.Choose(proof, string(surface.Orca), ""); err != nil {
			return nil, err
		}
	}
	asked, err := c.askedSettings(r, d.Runner)
	if err != nil {
		return nil, err
	}
	amended := d.Specialist
	amended.Charter = charter
	draft, err := c.prepare(ctx, op, amended, asked, proof)
	if err != nil {
		return nil, err
	}

	unlock, ticket, err := c.lockUnlessRepeated(op)
	if unlock == nil {
		return ticket, err
	}
	defer unlock()
	return c.enqueue(op, d, draft)
}

// checkIdentity refuses a follow-up that describes another specialist than this one.
func (d *Dossier) checkIdentity(r Request) error {
	worktree := ""
	if d.Place.Worktree != nil {
		worktree = d.Place.Worktree.Name
	}
	for _, fixed := range [][3]string{
		{"runner", r.Runner, d.Runner},
		{"role", r.Role, d.Charter.Role},
		{"target", r.Target, string(d.Place.Surface)},
		{"worktree", r.Worktree, worktree},
		{"project", r.Project, d.Project},
		{"machine", r.On, d.Place.environment()},
	} {
		if fixed[1] != "" && !strings.EqualFold(fixed[1], fixed[2]) {
			return problem.Input("identity_fixed", "the %s of %s is %q and cannot change; start a specialist under another name",
				fixed[0], d.Name, fixed[2]).Then("show", d.Name)
		}
	}
	if r.Supervise && d.Place.headless() {
		return problem.Input("needs_tab", "%s is a task with no tab, so Orca cannot supervise it; leave out --supervise", d.Name)
	}
	return nil
}

// checkRoutable allows a follow-up only where the process and the conversation are known to be the specialist's.
func (d *Dossier) checkRoutable(r Request) error {
	switch state := d.State(); {
	case state == Unknown && !d.Place.Proxied(): // a proxy queues it until the agent is in sight again
		return d.lostContact()
	case !d.Closed.IsZero():
		return problem.Failed("specialist_closed", "%s was closed; start a fresh one", d.Name).Then("start", d.Name, "--file", "-")
	case state == Exited && d.Conversation.ID == "":
		return problem.Failed("specialist_exited", "%s has exited (%s) and saved no conversation; start it afresh",
			d.Name, d.Launch.Exit.Reason).Then("start", d.Name, "--file", "-")
	case state == Exited && !r.Resume:
		return problem.Ask(problem.Coordinator, "specialist_exited",
			"%s has exited (%s), so nothing was sent. Repeat the call with --resume to continue its saved conversation, or start a fresh one",
			d.Name, d.Launch.Exit.Reason).Then("send", d.Name, "--resume", "--file", "-")
	case d.Activity.Switched:
		return d.switched()
	case slices.ContainsFunc(d.Current, (*Assignment).Unreported):
		return d.unreported()
	}
	return nil
}

// enqueue adds an assignment to a specialist. The caller holds the journal's lock.
// The folder's lock orders it against the host's exit: either that host sees it, or it calls for a new launch.
func (c *Coordinator) enqueue(op operation, d *Dossier, draft *draft) (*Ticket, error) {
	if err := c.admit(op, d.Specialist); err != nil {
		return nil, err
	}
	err := receipts.InFolder(d.Dir, func(held receipts.Held) error {
		now, err := d.Read()
		if err != nil {
			return err
		}
		if err := now.checkRoutable(op.Request); err != nil {
			return err
		}
		draft.Number, draft.Launch = now.Last().Number+1, now.Launch.Number
		if now.Launch.Exit != nil {
			draft.Launch = draft.Number
			wanted := draft.Wanted().Or(now.Settings)
			draft.Settings = &wanted
		}
		if charter, changes := now.Charter.amended(op.Request); len(changes) > 0 {
			if err := d.SpecialistLog().AppendHeld(held, Specialist{Charter: charter}); err != nil {
				return err
			}
		}
		now.forgetOldHandoffs()
		return c.commit(held, d.ID, draft)
	})
	return &Ticket{Folder: d.Folder, Number: draft.Number}, err
}

// forgetOldHandoffs keeps reads quick for an owner that never waits. The reports stay where they are.
func (d *Dossier) forgetOldHandoffs() {
	for _, a := range d.Current[:max(0, len(d.Current)-keptFinished)] {
		if !a.Open() && a.Terms.Endpoint == Handoff && !a.Supervised() {
			_ = receipts.Unmark(d.duePath(a.Number))
		}
	}
}
