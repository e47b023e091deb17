package surface

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"orca-delegate/orcaclient"
)

// Verdict says whether the caller runs in a live Orca terminal.
type Verdict string

// The verdicts.
const (
	Inside    Verdict = "inside"
	Outside   Verdict = "outside"
	Ambiguous Verdict = "ambiguous"
)

// Proof is a verdict and what it rests on. Only an Inside proof names a tab.
type Proof struct {
	Verdict  Verdict  `json:"verdict"`
	Evidence []string `json:"evidence"`
	Missing  string   `json:"missing,omitempty"` // the link that an Ambiguous proof lacks
	Checkout string   `json:"checkout"`
	Pane     string   `json:"pane,omitempty"`     // the pane's key, which outlives a restart of Orca
	Terminal string   `json:"terminal,omitempty"` // its handle, which may not
	Worktree string   `json:"worktree,omitempty"` // the id of its workspace
	Shell    string   `json:"shell,omitempty"`    // the tab's shell, such as "zsh" or "pwsh"
}

// Prove establishes whether the caller runs in a live Orca tab of its checkout.
// It calls connect at most once, and never when nothing hints at Orca.
func Prove(ctx context.Context, caller Caller, connect func() (*orcaclient.Client, error)) Proof {
	proof := Proof{Verdict: Outside, Checkout: Checkout(caller.Dir)}
	hint := caller.hint()
	if hint == "" {
		proof.note("no variable of an Orca terminal is set")
		return proof
	}
	proof.note("%s hints at Orca", hint)
	if err := proof.establish(ctx, caller, connect); err != nil {
		return proof.lacking(err)
	}
	return proof
}

// Refresh resolves a journaled proof's pane again, for a process that works on its starter's behalf and has
// no tab among its own ancestors. The result has the pane's present handle, or is Ambiguous; keep the
// original to try again. Any proof but an Inside one comes back as it is.
func (p Proof) Refresh(ctx context.Context, orca *orcaclient.Client) Proof {
	if p.Verdict != Inside {
		return p
	}
	terminal, err := liveTerminal(ctx, orca, p.Pane, p.Terminal)
	if err != nil {
		return p.lacking(err)
	}
	if terminal.WorktreeID != p.Worktree {
		return p.lacking(fmt.Errorf("the pane has moved to the workspace %s", terminal.WorktreeID))
	}
	if terminal.Handle != p.Terminal {
		p.Terminal = terminal.Handle
		p.note("the pane is now the live terminal %s", terminal.Handle)
	}
	return p
}

func (p *Proof) note(format string, args ...any) {
	// Copies of a proof must not share their evidence.
	p.Evidence = append(slices.Clip(p.Evidence), fmt.Sprintf(format, args...))
}

func (p Proof) lacking(link error) Proof {
	return Proof{Verdict: Ambiguous, Evidence: p.Evidence, Missing: link.Error(), Checkout: p.Checkout}
}

// establish follows the links from the caller to its workspace, and returns the first that is missing.
func (p *Proof) establish(ctx context.Context, caller Caller, connect func() (*orcaclient.Client, error)) error {
	if caller.inChat() {
		return errors.New("this is an Orca chat session, which has no terminal")
	}
	line, err := walk(ctx, caller)
	if err != nil {
		return err
	}
	if line.tmux {
		p.note("this tmux session has one client, pid %d", line.chain[0].PID)
	}
	named := caller.getenv(paneVariable)
	pane := cmp.Or(line.pane, named)
	if named == "" {
		return errors.New(paneVariable + " is not set")
	}
	if pane != named && !line.tmux {
		return fmt.Errorf("the variables name the pane %s, but this process runs in the pane %s", named, pane)
	}

	orca, err := connect()
	if err != nil {
		return fmt.Errorf("cannot reach Orca: %w", err)
	}
	handle := caller.getenv("ORCA_TERMINAL_HANDLE")
	if pane != named {
		// Whatever runs here still speaks to Orca as the server's first tab, which is harmless only once that is gone.
		if _, err := liveTerminal(ctx, orca, named, handle); !errors.Is(err, errNoTerminal) {
			return cmp.Or(err, fmt.Errorf("this tmux server was started in another tab, the pane %s, and still carries its variables", named))
		}
	}
	terminal, err := liveTerminal(ctx, orca, pane, handle)
	if err != nil {
		return err
	}
	p.note("the pane %s is the live terminal %s", pane, terminal.Handle)
	if !caller.host().runs(terminal.HostID) {
		return fmt.Errorf("the terminal runs on the host %q, but this process has the variables of a %s tab", terminal.HostID, caller.host())
	}

	if line.pane == "" {
		if line.root, err = reportedRoot(ctx, orca, caller, line, terminal); err != nil {
			return err
		}
	}
	root := line.chain[line.root]
	p.note("%s descends from that terminal's root process, %s (pid %d)", line.subject(), root.Name, root.PID)

	folder, err := workspaceFolder(ctx, caller, terminal.WorktreeID)
	if err != nil {
		return err
	}
	if !within(folder, caller.Dir) {
		return fmt.Errorf("the tab's workspace is %s, but this checkout is %s", folder, p.Checkout)
	}
	p.note("its workspace is this checkout, %s", folder)

	p.Verdict, p.Checkout = Inside, Checkout(folder)
	p.Pane, p.Terminal, p.Worktree = pane, terminal.Handle, terminal.WorktreeID
	if p.Shell = line.shell(); p.Shell == "" && caller.getenv("SHELL") != "" {
		p.Shell = filepath.Base(caller.getenv("SHELL"))
	}
	return nil
}

var errNoTerminal = errors.New("has no live terminal")

func liveTerminal(ctx context.Context, orca *orcaclient.Client, pane, handle string) (orcaclient.Terminal, error) {
	terminal, err := orca.ResolvePane(ctx, pane, handle)
	if orcaclient.IsGone(err) || err == nil && !terminal.Connected {
		return terminal, fmt.Errorf("the pane %s %w", pane, errNoTerminal)
	}
	if err != nil {
		return terminal, fmt.Errorf("cannot ask Orca for the pane: %w", err)
	}
	return terminal, nil
}

// reportedRoot asks Orca for the terminal's root process where the walk could not tell, and finds it in
// the line. Orca's pids mean something only on its own machine.
func reportedRoot(ctx context.Context, orca *orcaclient.Client, caller Caller, line lineage, terminal orcaclient.Terminal) (int, error) {
	unrelated := fmt.Errorf("%s does not descend from that terminal: it is detached, or its variables were copied", line.subject())
	if caller.host() != localHost {
		return 0, unrelated
	}
	sessions, err := orca.Sessions(ctx)
	if err != nil {
		return 0, fmt.Errorf("cannot ask Orca for the terminal's root process: %w", err)
	}
	for _, session := range sessions {
		if session.ID != terminal.PtyID {
			continue
		}
		if root := indexOfPID(line.chain, session.PID); root >= 0 {
			return root, nil
		}
		return 0, unrelated
	}
	return 0, fmt.Errorf("nothing ties %s to that terminal, and Orca does not report the terminal's root process", line.subject())
}
