package orcatest

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"orca-delegate/orcaclient/orcatest/sandbox"
)

// longestRun ends a test whose command hangs, with the output so far.
const longestRun = 3 * sandbox.Patience

// Tab is one terminal.
type Tab struct {
	Handle string
	Env    []string // what a command in the tab inherits; nil for a tab from Box.Tab

	tab *sandbox.Tab
}

// NewTab opens a shell in the workspace.
func (b *Box) NewTab(t testing.TB) *Tab {
	t.Helper()
	return b.openTab(t, b.WorktreeID)
}

// NewTabIn adds another checkout or folder to Orca, and opens a shell there.
func (b *Box) NewTabIn(t testing.TB, dir string) *Tab {
	t.Helper()
	id, err := b.box.AddWorkspace(dir)
	must(t, err)
	return b.openTab(t, id)
}

func (b *Box) openTab(t testing.TB, worktreeID string) *Tab {
	t.Helper()
	tab, err := b.box.NewTab(worktreeID)
	must(t, err)
	return &Tab{Handle: tab.Handle, Env: slices.Clip(tab.Env), tab: tab}
}

// Tab returns a terminal that the code under test opened. It can do all but run commands.
func (b *Box) Tab(handle string) *Tab { return &Tab{Handle: handle, tab: b.box.Tab(handle)} }

// Getenv returns one variable of Env.
func (tab *Tab) Getenv(name string) string {
	for _, variable := range tab.Env {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// Type sends keys as a person would; "\r" is Enter.
func (tab *Tab) Type(t testing.TB, keys string) { t.Helper(); must(t, tab.tab.Type(keys)) }

// Close closes the tab as a person would.
func (tab *Tab) Close(t testing.TB) { t.Helper(); must(t, tab.tab.Close()) }

// Screen returns the text on display.
func (tab *Tab) Screen(t testing.TB) string {
	t.Helper()
	screen, err := tab.tab.Screen()
	must(t, err)
	return screen
}

// WaitForText waits until the screen shows text.
func (tab *Tab) WaitForText(t testing.TB, text string) {
	t.Helper()
	if !sandbox.Poll(func() bool { return strings.Contains(tab.Screen(t), text) }) {
		t.Fatalf("the tab never showed %q:\n%s", text, tab.Screen(t))
	}
}

// Command is a program to run in a tab, with no shell between. Its streams are pipes; to give a
// program the terminal, Type its command line.
type Command struct {
	Args  []string
	Stdin string
	Env   []string // added to the tab's; a name with no "=" removes that variable
	Dir   string   // empty means the tab's worktree
}

// Result is what a command left.
type Result struct {
	Stdout, Stderr string
	Exit           int       // 128 plus the signal, if one ended it
	Started, Ended time.Time // taken beside the command, without the trip to the tab
}

// Process is a running command.
type Process struct {
	PID int

	process        *sandbox.Process
	stdout, stderr output
}

// Run runs a command to its end, as a descendant of the tab's shell.
func (tab *Tab) Run(t testing.TB, command Command) Result {
	t.Helper()
	return tab.Start(t, command).Wait(t)
}

// Start starts a command as a descendant of the tab's shell. Several may run at once.
func (tab *Tab) Start(t testing.TB, command Command) *Process {
	t.Helper()
	p := &Process{}
	request := sandbox.Command{Args: command.Args, Env: command.Env, Dir: command.Dir, Stdout: &p.stdout, Stderr: &p.stderr}
	if command.Stdin != "" {
		request.Stdin = strings.NewReader(command.Stdin)
	}
	var err error
	p.process, err = tab.tab.Start(request)
	must(t, err)
	p.PID = p.process.PID
	return p
}

// Kill is kill -9 of the command alone. It does nothing once the command has ended.
func (p *Process) Kill() { p.Signal(os.Kill) }

// Signal signals the command alone.
func (p *Process) Signal(signal os.Signal) { p.process.Signal(signal) }

// Done is closed when Wait would no longer block.
func (p *Process) Done() <-chan struct{} { return p.process.Done() }

// Output returns what the command has printed so far.
func (p *Process) Output() (stdout, stderr string) { return p.stdout.String(), p.stderr.String() }

// Wait waits for the command to end.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.Done():
	case <-time.After(longestRun):
		t.Fatalf("the command still runs after %s\nstdout: %s\nstderr: %s", longestRun, &p.stdout, &p.stderr)
	}
	exit, err := p.process.Wait()
	must(t, err)
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Exit: exit.Code, Started: exit.Started, Ended: exit.Ended}
}

// output is a buffer that may be read while it is written.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
