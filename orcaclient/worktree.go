package orcaclient

import (
	"context"
	"time"
)

// checkoutTime allows for a fetch, a large checkout and setup hooks.
const checkoutTime = 5 * time.Minute

// Worktree is one of Orca's workspaces.
type Worktree struct {
	ID          string `json:"id"`
	RepoID      string `json:"repoId"`
	HostID      string `json:"hostId"`
	Path        string `json:"path"`
	Branch      string `json:"branch"` // a full ref
	Head        string `json:"head"`
	DisplayName string `json:"displayName"`
	Main        bool   `json:"isMainWorktree"`
}

// ShowWorktree finds a workspace by a selector: id:, path: (its exact root), branch: or name:.
func (c *Client) ShowWorktree(ctx context.Context, selector string) (Worktree, error) {
	return askFor[Worktree](ctx, c, "worktree", call{
		method: "worktree.show", command: "worktree show", fields: []field{need("worktree", "worktree", selector)},
	})
}

// CreateWorktreeRequest makes a checkout without switching to it.
type CreateWorktreeRequest struct {
	RequestID string // Orca remembers it for a minute, and the executable cannot pass it; later, look by name first
	Repo      string // a selector such as "id:…"
	Name      string
	Base      string // a branch or commit; empty means the repository's default
	Setup     string // run, skip or inherit; empty means the repository's setting
	Parent    string // a selector for the workspace to nest under; empty means none
}

// CreateWorktree makes a workspace. Use the path and branch that it returns; they can differ from the name.
func (c *Client) CreateWorktree(ctx context.Context, r CreateWorktreeRequest) (Worktree, error) {
	return askFor[Worktree](ctx, c, "worktree", call{
		method: "worktree.create", command: "worktree create", effect: keyed, keyedBy: RepeatableWorktree, requestID: r.RequestID,
		fields: []field{
			need("repo", "repo", r.Repo), need("name", "name", r.Name), opt("baseBranch", "base-branch", r.Base),
			opt("setupDecision", "setup", r.Setup), opt("parentWorktree", "parent-worktree", r.Parent),
			opt("noParent", "no-parent", r.Parent == ""), opt("clientMutationId", "", r.RequestID),
		},
	}.waiting(slow, checkoutTime))
}

// RemoveWorktree deletes a workspace and closes its terminals. Without force, Orca keeps one that has unsaved work.
func (c *Client) RemoveWorktree(ctx context.Context, selector string, force bool) error {
	worktree, err := c.ShowWorktree(ctx, selector) // the same id can exist on two hosts
	if err != nil {
		return &Error{Outcome: NotSent, Problem: asError(err).Problem}
	}
	removed, err := askFor[bool](ctx, c, "removed", call{
		method: "worktree.rm", command: "worktree rm", effect: once,
		fields: []field{need("worktree", "worktree", "id:"+worktree.ID), opt("hostId", "", worktree.HostID), opt("force", "force", force)},
	}.waiting(slow, checkoutTime))
	if err == nil && !removed {
		return failed(Refused, "worktree_kept", "Orca kept the worktree %s", worktree.Path)
	}
	return err
}

// ListWorktrees lists the workspaces of every repository.
func (c *Client) ListWorktrees(ctx context.Context) ([]Worktree, error) {
	return askFor[[]Worktree](ctx, c, "worktrees", call{method: "worktree.list", command: "worktree list", fields: []field{opt("limit", "limit", everyRow)}})
}
