package surface

import (
	"context"
	"fmt"
	"slices"

	"orca-delegate/surface/process"
)

// lineage is the line of processes that should lead to a tab: the caller's, or its tmux client's.
type lineage struct {
	chain []process.Process
	tmux  bool
	root  int    // where in chain the tab's root process is; -1 if Orca started none of them
	pane  string // the pane that Orca started the root in; empty if the system hides it
}

// Pane returns the key of the pane that the caller really runs in, or "" if its ancestors lead to none.
// It asks nothing of Orca, so it names an owner but allows no launch.
func Pane(caller Caller) string {
	if caller.hint() == "" || caller.inChat() {
		return ""
	}
	line, err := walk(context.Background(), caller)
	if err != nil {
		return ""
	}
	// macOS hides its own shells' variables; the next process down has inherited them.
	for _, ancestor := range slices.Backward(line.chain[:line.root+1]) {
		if pane := paneOf(ancestor); pane != "" {
			return pane
		}
	}
	return ""
}

// walk tries the caller's own ancestors first: a tab inherits TMUX from an Orca started under tmux.
func walk(ctx context.Context, caller Caller) (lineage, error) {
	line, err := lineageOf(caller, caller.PID)
	socket := tmuxSocket(caller, line.chain)
	if err != nil || line.root >= 0 || socket == "" {
		return line, err
	}
	client, err := soleClient(ctx, socket, caller.getenv("TMUX_PANE"))
	if err != nil {
		return line, err
	}
	line, err = lineageOf(caller, client)
	line.tmux = true
	return line, err
}

func lineageOf(caller Caller, pid int) (lineage, error) {
	chain, err := process.Ancestors(pid)
	if err != nil {
		return lineage{}, fmt.Errorf("cannot read the ancestors of %w", err)
	}
	opensTab := caller.tabOpener()
	for i, child := range chain[:len(chain)-1] {
		parent := chain[i+1]
		if !opensTab(parent, child) {
			continue
		}
		pane := paneOf(child)
		if pane != "" && pane == paneOf(parent) {
			break // inherited, so this child is no tab: Orca itself was started in that pane
		}
		return lineage{chain: chain, root: i, pane: pane}, nil
	}
	return lineage{chain: chain, root: -1}, nil
}

// paneOf returns the pane key that a process was started with; a later export does not change it.
func paneOf(p process.Process) string {
	env, _ := process.Environment(p.PID) // unreadable is the same as absent
	return process.Getenv(env, paneVariable)
}

// subject names the first process of the line, for messages.
func (l lineage) subject() string {
	if l.tmux {
		return "the tmux client"
	}
	return "this process"
}

// shell returns the name of the tab's shell, or "" if its root has become another program.
func (l lineage) shell() string {
	root := l.root
	if l.chain[root].Name == "login" && root > 0 { // macOS
		root--
	}
	switch name := l.chain[root].Name; name {
	case "bash", "zsh", "fish", "sh", "dash", "ksh", "tcsh", "nu", "pwsh", "powershell", "cmd":
		return name
	}
	return ""
}

func indexOfPID(chain []process.Process, pid int) int {
	return slices.IndexFunc(chain, func(p process.Process) bool { return p.PID == pid })
}
