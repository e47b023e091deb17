package specialists

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/surface"
)

// promptGrace is how long after our own tab has started its shell an older one may still be printing its prompt.
const promptGrace = 2 * time.Second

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
	made, err := findWorktree(ctx, orca, repo, planned.Name)
	switch {
	case err != nil:
		return err
	case made.Main:
		return problem.Input("worktree_is_main", "%q is Orca's name for the main checkout, %s, so it would be no worktree of its own; "+
			"choose another name, or leave out --worktree", planned.Name, made.Path)
	case made.ID != "":
		planned.Base = made.Head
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
		if list, _ := orca.ListTerminals(ctx, "id:"+made.ID); len(list.Terminals) == 1 { // unknown, it counts as somebody's
			planned.Shell = list.Terminals[0].PaneKey()
		}
	}
	planned.Path = surface.Checkout(made.Path)
	d.Place.Checkout, d.Place.Workspace = planned.Path, made.ID
	return d.SpecialistLog().Append(Specialist{Place: d.Place})
}

// findWorktree returns the zero Worktree when the repository has none of that name. Orca's names span all repositories.
func findWorktree(ctx context.Context, orca *orcaclient.Client, repo, name string) (orcaclient.Worktree, error) {
	only, err := orca.ShowWorktree(ctx, "name:"+name)
	named, code := []orcaclient.Worktree{only}, orcaclient.CodeOf(err)
	switch code {
	case "selector_not_found":
		return orcaclient.Worktree{}, nil
	case "selector_ambiguous":
		named, err = orca.ListWorktrees(ctx)
	}
	named = slices.DeleteFunc(named, func(w orcaclient.Worktree) bool { return w.RepoID != repo || w.DisplayName != name })
	if err != nil || len(named) == 0 {
		return orcaclient.Worktree{}, err
	}
	if len(named) > 1 {
		return orcaclient.Worktree{}, problem.Input(code, "%d worktrees of this repository are called %q; rename one in Orca, or choose another name", len(named), name)
	}
	return named[0], nil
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

// unusedShell reports whether a terminal is the one that Orca opened with the worktree, and has been silent since.
func (d *Dossier) unusedShell(t orcaclient.Terminal) bool {
	if !orcaclient.SamePane(d.Place.Worktree.Shell, t.PaneKey()) {
		return false
	}
	first, err := d.LaunchLog(1).Read()
	return err == nil && first.Claim != nil && t.LastOutputAt != 0 && time.UnixMilli(t.LastOutputAt).Before(first.Claim.At.Add(promptGrace))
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
		return t.Connected && !d.unusedShell(t) && (d.Launch.Claim == nil || !orcaclient.SamePane(t.PaneKey(), d.Launch.Claim.Pane))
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
