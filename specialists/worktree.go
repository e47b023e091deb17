package specialists

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/surface"
)

// planWorktree bases a worktree on the caller's commit, not on the repository's default branch.
func planWorktree(ctx context.Context, name, checkout string) (*Worktree, error) {
	revision, err := reports.Snapshot(ctx, checkout)
	if err == nil && revision.Commit == "" {
		err = problem.Input("worktree_needs_commit", "%s has no commit to base a worktree on; commit first, or leave out --worktree", checkout)
	}
	return &Worktree{Name: name, Base: revision.Commit, Omitted: revision.Dirty}, err
}

// makeWorktree finds the worktree by name before it creates one, so a repeat stays in the same place.
func makeWorktree(ctx context.Context, orca *orcaclient.Client, d *Dossier) error {
	planned := d.Place.Worktree
	repo, _, _ := strings.Cut(d.Place.Workspace, "::")
	made, err := orca.ShowWorktree(ctx, "name:"+planned.Name)
	switch {
	case err == nil && made.RepoID == repo:
		planned.Base = made.Head
	case err != nil && orcaclient.CodeOf(err) != "selector_not_found":
		return err
	default:
		if planned.Request == "" {
			planned.Request = orcaclient.NewRequestID()
			if err := d.SpecialistLog().Append(Specialist{Place: d.Place}); err != nil {
				return err
			}
		}
		made, err = orca.CreateWorktree(ctx, orcaclient.CreateWorktreeRequest{RequestID: planned.Request, Repo: "id:" + repo, Name: planned.Name, Base: planned.Base})
		if err != nil {
			return err
		}
	}
	planned.Path = surface.Checkout(made.Path)
	d.Place.Checkout, d.Place.Workspace = planned.Path, made.ID
	return d.SpecialistLog().Append(Specialist{Place: d.Place})
}

// unsavedWork lists what removing a worktree would lose: changed, untracked and ignored files, and commits
// that no other branch has.
func unsavedWork(ctx context.Context, path string) ([]string, error) {
	git := func(args ...string) ([]string, error) {
		output, err := exec.CommandContext(ctx, "git", append([]string{"-C", path, "-c", "core.fsmonitor=false"}, args...)...).Output()
		return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }), err
	}
	files, err := git("status", "--porcelain", "--ignored", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	branch, err := git("rev-parse", "--abbrev-ref", "HEAD")
	if err != nil {
		return nil, err
	}
	commits, err := git("log", "--format=commit %h %s", "HEAD", "--not", "--exclude="+branch[0], "--branches", "--remotes")
	return append(files, commits...), err
}

// removeWorktree keeps a worktree that anybody else uses, since Orca would close their terminals with it.
func (c *Coordinator) removeWorktree(ctx context.Context, orca *orcaclient.Client, d *Dossier, discard bool, result *Closed) error {
	selector := "id:" + d.Place.Workspace
	if _, err := orca.ShowWorktree(ctx, selector); orcaclient.CodeOf(err) == "selector_not_found" {
		return nil
	}
	result.Kept = d.Place.Checkout
	list, err := orca.ListTerminals(ctx, selector)
	if err != nil {
		return err
	}
	if result.Unsaved, err = unsavedWork(ctx, d.Place.Checkout); err != nil {
		return problem.Failed("worktree_unreadable", "cannot tell whether %s holds unsaved work (%w), so it was kept", d.Place.Checkout, err)
	}
	inUse := slices.ContainsFunc(list.Terminals, func(t orcaclient.Terminal) bool {
		return t.Connected && (d.Launch.Claim == nil || t.PaneKey() != d.Launch.Claim.Pane)
	})
	roster, err := c.Roster()
	switch {
	case err != nil:
		return err
	case c.Checkout == d.Place.Checkout || slices.ContainsFunc(roster, func(other *Dossier) bool {
		return other.ID != d.ID && other.sharesCheckout(d.Specialist) && other.State() != Exited
	}):
		result.KeptFor = "you or another specialist work in it"
	case len(result.Unsaved) > 0 && !discard:
		result.KeptFor = "it holds unsaved work; close with --discard to remove it all the same"
	case (inUse || !list.Complete()) && !discard:
		result.KeptFor = "other terminals are open in it; close with --discard to remove it and them"
	default:
		if err := orca.RemoveWorktree(ctx, selector, discard); err != nil {
			return err
		}
		result.Kept, result.Removed = "", d.Place.Checkout
	}
	return nil
}
