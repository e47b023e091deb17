package simulator

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest/console"
	"orca-delegate/orcaclient/orcatest/wire"
)

// terminal is a pane.
type terminal struct {
	handle, tabID, leafID, ptyID, incarnation string

	worktree *worktree
	console  *console.Console
	title    string // the one that a client gave
	closed   bool
	survivor bool // it is older than this runtime, which knows less about it
}

func (t *terminal) paneKey() string { return t.tabID + ":" + t.leafID }

func (t *terminal) live() bool {
	_, exited := t.console.ExitCode()
	return !exited && !t.closed
}

func (t *terminal) exitCause() object {
	if code, exited := t.console.ExitCode(); exited && !t.closed {
		return object{"kind": "exited", "exitCode": code}
	}
	return object{"kind": "unknown", "reason": "stop_unverified"}
}

func (t *terminal) row(connected bool) object {
	output := t.console.Output()
	row := object{
		"handle": t.handle, "ptyId": t.ptyID, "incarnationId": t.incarnation, "orphaned": false,
		"worktreeId": t.worktree.id(), "worktreePath": t.worktree.path, "branch": t.worktree.branch,
		"tabId": t.tabID, "leafId": t.leafID, "title": nullable(cmp.Or(output.Title, t.title)),
		"connected": connected, "writable": connected, "executionHostId": "local", "lastOutputAt": nil,
		"preview": strings.Join(lastLines(visibleLines(output), 6), "\n"),
	}
	if !output.LastTime.IsZero() {
		row["lastOutputAt"] = output.LastTime.UnixMilli()
	}
	if !connected {
		row["exitCause"] = t.exitCause()
	}
	return row
}

func (r *Runtime) hidden(t *terminal) bool {
	return r.hasFault(func(f *Fault) bool { return f.HideTerminal == t.handle })
}

// seemsLive is what clients are told, which a fault can make untrue.
func (r *Runtime) seemsLive(t *terminal) bool {
	return t.live() || t.closed && r.hasFault(func(f *Fault) bool { return f.KeepListingClosed })
}

func (r *Runtime) liveTerminals(w *worktree) []*terminal {
	return where(r.terminals, func(t *terminal) bool { return t.worktree == w && t.live() })
}

func (r *Runtime) findTerminal(c *call, handle string) (*terminal, error) {
	t := newest(r.terminals, func(t *terminal) bool { return t.handle == handle })
	if t == nil || !c.harness && r.hidden(t) {
		return nil, wire.Bare("terminal_handle_stale")
	}
	return t, nil
}

// onTerminal makes a method of a handler for the terminal that the call names.
func onTerminal(handle func(*Runtime, *call, *terminal) (object, error)) method {
	return method{required: []string{"terminal"}, handle: func(r *Runtime, c *call) (object, error) {
		t, err := r.findTerminal(c, c.Params.Text("terminal"))
		if err != nil {
			return nil, err
		}
		return handle(r, c, t)
	}}
}

func (r *Runtime) createTerminal(c *call) (object, error) {
	w, err := r.findWorktree(c.Params.Text("worktree"))
	if err != nil {
		return nil, err
	}
	handle := "term_" + uuid.NewString()
	if key := c.Params.Text("clientMutationId"); key != "" {
		digest := sha256.Sum256([]byte(strings.Join([]string{"orca.remote-terminal-create.v2", c.client, w.id(), key}, "\x00")))
		handle = fmt.Sprintf("term_%x", digest[:16])
	}
	existing := where(r.liveTerminals(w), func(t *terminal) bool { return t.handle == handle })
	if c.Params.Bool("reconcileExisting") && len(existing) > 0 {
		if len(existing) > 1 {
			return nil, errors.New("terminal_create_identity_conflict")
		}
		return object{"terminal": object{"handle": handle, "ptyId": existing[0].ptyID, "worktreeId": w.id(), "title": "shell", "surface": "background"}}, nil
	}
	t, err := r.openTerminal(w, uuid.NewString(), handle, c.Params)
	if err != nil {
		return nil, err
	}
	created := object{
		"handle": handle, "tabId": t.tabID, "paneKey": t.paneKey(), "ptyId": t.ptyID, "worktreeId": w.id(),
		"title": nullable(t.title), "executionHostId": "local", "hostPlatform": platform(), "surface": "background",
	}
	switch {
	case c.Params.Text("presentation") == "background":
	case r.config.Window:
		created["surface"] = "visible"
	default:
		created["warning"] = fmt.Sprintf("Terminal %s is running, but there is no window to show it in.", handle)
	}
	return object{"terminal": created}, nil
}

func (r *Runtime) splitTerminal(c *call, beside *terminal) (object, error) {
	t, err := r.openTerminal(beside.worktree, beside.tabID, "term_"+uuid.NewString(), c.Params)
	if err != nil {
		return nil, err
	}
	return object{"split": object{"handle": t.handle, "tabId": t.tabID}}, nil
}

func (r *Runtime) openTerminal(w *worktree, tabID, handle string, params object) (*terminal, error) {
	t := &terminal{
		handle: handle, tabID: tabID, leafID: uuid.NewString(), incarnation: uuid.NewString(),
		ptyID: w.id() + "@@" + randomHex(4), worktree: w, title: params.Text("title"),
	}
	var profile string
	if r.config.Profiles {
		profile = filepath.Join(os.Getenv("HOME"), ".bash_profile")
	}
	shell := console.Shell(profile)
	shell.Dir = w.path
	shell.Env = append(shell.Environ(),
		"TERM=xterm-256color", "COLORTERM=truecolor", "PS1=$ ", "HISTFILE="+os.DevNull,
		"TERM_PROGRAM=Orca", "TERM_PROGRAM_VERSION="+r.config.Version.Number(), "ORCA_APP_VERSION="+r.config.Version.Number(),
		"ORCA_USER_DATA_PATH="+r.config.UserData, "ORCA_WORKTREE_ID="+w.id(),
		"ORCA_TERMINAL_HANDLE="+handle, "ORCA_TAB_ID="+t.tabID, "ORCA_PANE_KEY="+t.paneKey(),
	)
	for name, value := range params.Object("env") {
		shell.Env = append(shell.Env, fmt.Sprint(name, "=", value))
	}
	var err error
	if t.console, err = console.Start(shell, params.Text("command"), r.changes.notify); err != nil {
		return nil, err
	}
	r.terminals = append(r.terminals, t)
	go func() {
		<-t.console.Exited()
		r.later(0, func() { r.terminalEnded(t) })
	}()
	return t, nil
}

func (r *Runtime) listTerminals(c *call) (object, error) {
	var only *worktree
	if selector := c.Params.Text("worktree"); selector != "" {
		var err error
		if only, err = r.findWorktree(selector); err != nil {
			return nil, err
		}
	}
	handles := c.Params.List("handles")
	var rows []object
	for _, t := range r.terminals {
		wanted := (only == nil || t.worktree == only) && (handles == nil || slices.Contains(handles, any(t.handle)))
		if wanted && (c.harness && t.live() || !c.harness && r.seemsLive(t) && !r.hidden(t)) {
			rows = append(rows, t.row(true))
		}
	}
	listing := page(c, "terminals", rows)
	listing["hostScope"] = object{"hostIds": []string{"local"}, "omittedHostIds": []string{}}
	return listing, nil
}

func (r *Runtime) resolvePane(c *call) (object, error) {
	// A pane keeps its leaf when it is moved to another tab, so Orca goes by that, and repeats the tab that was asked for.
	tabID, leafID, _ := strings.Cut(c.Params.Text("paneKey"), ":")
	t := newest(r.terminals, func(t *terminal) bool { return t.leafID == leafID })
	if t == nil || r.hidden(t) {
		return nil, errors.New("terminal_not_found")
	}
	if id := c.Params.Text("worktreeId"); id != "" && id != t.worktree.id() {
		return nil, errors.New("terminal_not_found")
	}
	return object{"terminal": object{
		"handle": t.handle, "tabId": tabID, "leafId": leafID, "ptyId": t.ptyID, "connected": r.seemsLive(t),
		"worktreeId": t.worktree.id(), "executionHostId": "local", "hostPlatform": platform(),
	}}, nil
}

func (r *Runtime) showTerminal(_ *call, t *terminal) (object, error) {
	row := t.row(r.seemsLive(t))
	if t.live() {
		row["agentWait"] = t.agentWait()
	}
	return object{"terminal": row}, nil
}

func (r *Runtime) focusTerminal(_ *call, t *terminal) (object, error) {
	if !t.live() {
		return nil, wire.Bare("terminal_exited")
	}
	return object{"focus": object{"handle": t.handle, "tabId": t.tabID, "worktreeId": t.worktree.id(), "navigated": r.config.Window}}, nil
}

func (r *Runtime) renameTerminal(c *call, t *terminal) (object, error) {
	t.title = c.Params.Text("title")
	return object{"rename": object{"handle": t.handle, "tabId": t.tabID, "title": nullable(t.title)}}, nil
}

func (r *Runtime) closeTerminal(c *call, t *terminal) (object, error) {
	wholeTab, closedBefore := c.Method == "terminal.closeTab", t.closed
	others := where(r.liveTerminals(t.worktree), func(other *terminal) bool { return other.tabID == t.tabID && other != t })
	if wholeTab || !r.seemsLive(t) { // Where Orca finds no process to end, it closes the tab.
		for _, other := range others {
			r.hangUp(other)
		}
	}
	r.hangUp(t)
	// Without a window, Orca closes a lone pane and then fails to find its tab.
	if closedBefore || !wholeTab && !r.config.Window && len(others) == 0 {
		return nil, errors.New("tab_not_found")
	}
	closed := object{"handle": t.handle, "tabId": t.tabID, "ptyKilled": !wholeTab}
	if wholeTab {
		closed["closeMode"] = "tab"
	}
	return object{"close": closed}, nil
}

func (r *Runtime) hangUp(t *terminal) {
	t.closed = true
	r.terminalEnded(t)
	r.unlocked(t.console.HangUp)
}
