package specialists

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/briefs"
	"orca-delegate/specialists/textfile"
	"orca-delegate/surface"
)

// Remote is a specialist's place on another machine. It holds no credential: Orca keeps the pairing.
type Remote struct {
	Environment string `json:"environment"` // as Orca has saved it
	Workspace   string `json:"workspace"`   // that Orca's id for it
	Path        string `json:"path"`
	Worker      Pane   `json:"worker,omitzero"` // the tab that Dispatches go to, once it is known to be ready for them
	Agent       Pane   `json:"agent,omitzero"`
	Bare        bool   `json:"bare,omitempty"` // orca-delegate is not installed there, so the worker is the agent itself
}

// Pane is a tab on the other machine.
type Pane struct {
	Key      string `json:"key"`
	Terminal string `json:"terminal"` // its handle, which a restart of that Orca makes stale
}

// Find returns the tab as its Orca knows it now.
func (p Pane) Find(ctx context.Context, far *orcaclient.Client) (orcaclient.Terminal, error) {
	return far.ResolvePane(ctx, p.Key, p.Terminal)
}

func (p Place) environment() string {
	if p.Remote == nil {
		return ""
	}
	return p.Remote.Environment
}

// remotePlace checks, with no side effect, that both Orcas can carry the work, and finds the workspace over there.
func (c *Coordinator) remotePlace(ctx context.Context, op operation, proof surface.Proof) (Place, error) {
	if op.Target != "" && op.Target != string(surface.Orca) || proof.Verdict == surface.Outside {
		return Place{}, problem.Input("needs_tab", "--on keeps its Run in this Orca, so call it from an Orca tab and leave out --target").Then("surface")
	}
	if _, err := surface.Choose(proof, string(surface.Orca), ""); err != nil {
		return Place{}, err
	}
	home, err := c.Orca(ctx)
	if err != nil {
		return Place{}, err
	}
	if home.Transport() == orcaclient.CLI {
		return Place{}, problem.Failed("remote_limit", "--on needs Orca's socket: its executable cannot show which program would get what Orca types over there")
	}
	far, err := c.PairedOrca(ctx, op.On)
	if err != nil {
		return Place{}, err
	}
	defer far.Close()
	for _, orca := range []*orcaclient.Client{home, far} {
		if err := orca.Require(orcaclient.Federation, orcaclient.FederatedMail, orcaclient.RepeatableCreate); err != nil {
			return Place{}, err
		}
	}
	workspace, err := remoteWorkspace(ctx, far, op, filepath.Base(c.Checkout))
	return Place{Surface: surface.Orca, Checkout: c.Checkout, Remote: &Remote{Environment: op.On, Workspace: workspace.ID, Path: workspace.Path}}, err
}

// remoteWorkspace is the one that the request names, else the only one whose folder is called as the caller's is.
func remoteWorkspace(ctx context.Context, far *orcaclient.Client, op operation, folder string) (orcaclient.Worktree, error) {
	if isSelector(op.Workspace) {
		return far.ShowWorktree(ctx, op.Workspace)
	} else if op.Workspace != "" {
		return far.ShowWorktree(ctx, "path:"+op.Workspace)
	}
	all, err := far.ListWorktrees(ctx)
	if err != nil {
		return orcaclient.Worktree{}, err
	}
	var paths []string
	matches := slices.DeleteFunc(all, func(w orcaclient.Worktree) bool {
		paths = append(paths, w.Path)
		return path.Base(strings.ReplaceAll(w.Path, `\`, "/")) != folder
	})
	if len(matches) != 1 {
		return orcaclient.Worktree{}, problem.Ask(problem.User, "workspace_ambiguous", "%s has %d workspaces called %s. Repeat the call with --workspace and one of: %s",
			op.On, len(matches), folder, textfile.OneLine(strings.Join(paths, ", "), 2000)).Then("help", "start")
	}
	return matches[0], nil
}

// WholeAttachments holds even long reports inline, since no path of ours means anything on another machine.
func WholeAttachments(sources []briefs.Source) string {
	parts := []string{briefs.Attachments(sources)}
	for _, source := range sources {
		if len(source.Text) > briefs.MaxInline {
			parts = append(parts, fmt.Sprintf("%s is on another machine, so here is its text.\n<report %s>\n%s\n</report %[2]s>", source.Path, source.Digest, source.Text))
		}
	}
	return textfile.Paragraphs(parts...)
}

// RemoteMailDir is where drive leaves what a remote worker sent about an assignment.
func (f Folder) RemoteMailDir(number int) string {
	return filepath.Join(f.StateDir(), "mail", strconv.Itoa(number))
}

// closeRemote closes the tabs that were opened for a specialist on another machine.
func (c *Coordinator) closeRemote(ctx context.Context, d *Dossier) error {
	far, err := c.orcaOf(ctx, d)
	if err != nil {
		return err
	}
	defer far.Close()
	for _, pane := range slices.Compact([]Pane{d.Place.Remote.Agent, d.Place.Remote.Worker}) {
		if pane.Key == "" {
			continue
		}
		terminal, err := pane.Find(ctx, far)
		if err == nil {
			err = far.ClosePane(ctx, terminal.Handle)
		}
		if err != nil && !orcaclient.IsGone(err) {
			return problem.Unknown("close_unconfirmed", "%s did not confirm that the tab of %s closed (%w); it is safe to repeat", d.Place.Remote.Environment, d.Name, err).Then("close", d.Name)
		}
	}
	return nil
}

// TaskSpec is what Orca types into a remote agent that has no orca-delegate beside it.
func (d *Dossier) TaskSpec(a *Assignment) (string, error) {
	prompt, err := d.Prompt(a)
	charter := d.Charter
	charter.Write = a.Terms.Write
	return textfile.Paragraphs(strings.Join(charter.lines(), "\n"), charter.Instructions,
		"Nothing but your worker_done comes back, so put your whole report in its --body, up to 60 KB.", prompt.Text()), err
}
