package specialists

import (
	"context"
	"os/exec"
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
