package specialists

import (
	"context"
	"slices"
	"strings"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/surface"
)

// Ticket names a recorded assignment.
type Ticket struct {
	Folder
	Number   int
	Replayed bool
}

// Start gives a brief to a new specialist, and returns at the request's endpoint.
// A receipt comes with an error too, once the request is in the journal.
func (c *Coordinator) Start(ctx context.Context, r Request) (*Receipt, error) {
	ticket, err := c.RecordStart(ctx, r)
	if err != nil {
		return nil, err
	}
	return c.Follow(ctx, *ticket, r)
}

// RecordStart checks a request for a new specialist and journals it. Nothing else is done yet.
func (c *Coordinator) RecordStart(ctx context.Context, r Request) (*Ticket, error) {
	if err := r.tidy(); err != nil {
		return nil, err
	}
	s, err := c.newSpecialist(r)
	if err != nil {
		return nil, err
	}
	op := c.newOperation(r, s.Charter, true)
	if ticket, err := c.earlier(op); ticket != nil || err != nil {
		return ticket, c.ifNobodyToWake(r, err)
	}
	if s.Depth, err = c.depth(); err != nil {
		return nil, err
	}
	proof := surface.Proof{Verdict: surface.Outside}
	if r.Target == "" || r.Target == string(surface.Orca) {
		proof = c.Prove(ctx)
	}
	if s.Place, err = c.place(ctx, op, proof); err != nil {
		return nil, err
	}
	s.ID, s.Created = c.newID(r.Name), receipts.Now()
	op.Write = s.Charter.Write
	draft, err := c.prepare(ctx, op, s, s.Settings, proof)
	if err != nil {
		return nil, err
	}

	unlock, ticket, err := c.lockUnlessRepeated(op)
	if unlock == nil {
		return ticket, err
	}
	defer unlock()
	switch holder, err := c.own(r.Name); {
	case err != nil:
		return nil, err
	case holder == nil, holder.State() == Exited:
	case r.Again && holder.Charter.hash() == s.Charter.hash():
		return c.enqueue(op, holder, draft)
	default:
		return nil, problem.Ask(problem.Coordinator, "name_taken",
			"you already have a specialist %q, which is %s. Send it the brief, or choose another name for a fresh one",
			holder.Name, holder.State()).Then("send", holder.Name, "--file", "-")
	}
	if err := c.admit(op, s); err != nil {
		return nil, err
	}
	handedOn, err := c.checkHandoff(op, s)
	if err != nil {
		return nil, err
	}
	if err := c.openBoard(r); err != nil {
		return nil, err
	}
	folder := FolderOf(c.Journal, s.ID)
	draft.Number, draft.Launch = 1, 1
	err = receipts.InFolder(folder.Dir, func(held receipts.Held) error {
		if err := folder.SpecialistLog().AppendHeld(held, s); err != nil {
			return err
		}
		return c.commit(held, s.ID, draft)
	})
	if err != nil {
		return nil, err
	}
	if r.Project != "" && r.Errand == "" {
		_, err = c.adoptProject(r.Project)
	}
	if err == nil {
		err = handedOn.Acknowledge()
	}
	return &Ticket{Folder: folder, Number: 1}, folder.unsettled(err)
}

// depth is how deep a new specialist would be nested. It refuses a caller that may not start one.
func (c *Coordinator) depth() (int, error) {
	parent, err := c.load(c.Getenv(SpecialistVariable))
	if parent == nil {
		return 1, err
	}
	if !parent.Charter.Delegates {
		return 0, problem.Failed("delegation_not_allowed",
			"you are the specialist %s, whose charter does not allow starting specialists. Do the work yourself, or propose that change in your report", parent.Name)
	}
	configured, err := c.Config()
	if err == nil && parent.Depth >= configured.Limits.Depth {
		err = problem.Failed("depth_limit", "specialists nest at most %d deep (limits.depth); do the work yourself", configured.Limits.Depth)
	}
	return parent.Depth + 1, err
}

// place decides where a new specialist runs.
func (c *Coordinator) place(ctx context.Context, op operation, proof surface.Proof) (Place, error) {
	if op.On != "" {
		return c.remotePlace(ctx, op, proof)
	}
	choice, err := surface.Choose(proof, op.Target, op.Workspace)
	if err != nil {
		return Place{}, err
	}
	place := Place{Surface: choice.Surface, Checkout: c.Checkout, Workspace: proof.Worktree, Chosen: choice.Chosen, Shell: proof.Shell}
	if place.headless() {
		place.Workspace = ""
		if op.Worktree != "" || op.Supervise {
			return place, problem.Input("needs_tab", "--worktree and --supervise need an Orca tab; leave them out, or leave out --target task")
		}
		return place, nil
	}
	orca, err := c.Orca(ctx)
	if err != nil {
		return place, err
	}
	if err := orca.Require(orcaclient.Terminals); err != nil {
		return place, err
	}
	place.Transport = c.Getenv(orcaclient.TransportVariable)
	if choice.Chosen {
		workspace, err := orca.ShowWorktree(ctx, c.selector(choice.Workspace))
		if err != nil {
			return place, err
		}
		if workspace.ID != proof.Worktree && !surface.ByPerson(c.Caller) {
			if err := c.needApproval("workspace_chosen", op.key, "Start %s in the Orca workspace %s, where this coordinator is not proven to run?", op.Name, workspace.Path); err != nil {
				return place, err
			}
		}
		place.Workspace, place.Checkout = workspace.ID, surface.Checkout(workspace.Path)
	}
	if op.Worktree != "" {
		place.Worktree, err = planWorktree(ctx, op.Worktree, place.Checkout)
	}
	return place, err
}

func isSelector(workspace string) bool {
	kind, _, found := strings.Cut(workspace, ":")
	return found && slices.Contains([]string{"id", "path", "branch", "name", "issue"}, kind)
}

// selector lets a workspace be given as a plain path.
func (c *Coordinator) selector(workspace string) string {
	if isSelector(workspace) {
		return workspace
	}
	if workspace == "current" {
		return "path:" + c.Checkout
	}
	return "path:" + c.Abs(workspace)
}
