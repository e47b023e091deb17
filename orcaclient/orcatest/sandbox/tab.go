package sandbox

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest/wire"
)

// Tab is one terminal of a box.
type Tab struct {
	Handle string
	Env    []string // what a command in the tab inherits; only for a tab from NewTab

	box   *Box
	agent string // the socket of the process that starts commands in the tab
}

// Tab returns a terminal that somebody else opened. It can be read, typed into and closed.
func (b *Box) Tab(handle string) *Tab { return &Tab{Handle: handle, box: b} }

// NewTab opens a shell in a worktree. The shell stays free to type into while commands run in the tab.
func (b *Box) NewTab(worktreeID string) (*Tab, error) {
	agent := filepath.Join(b.dir, uuid.NewString()[:8]+".sock")
	created, err := b.Call("terminal.create", wire.Object{
		"worktree": "id:" + worktreeID, "command": inBackground(Quote(b.options.Program, "tab-agent", agent)),
	})
	if err != nil {
		return nil, fmt.Errorf("open a tab: %w", err)
	}
	tab := &Tab{Handle: created.Object("terminal").Text("handle"), box: b, agent: agent}
	var conn net.Conn
	if !Poll(func() bool { conn, err = net.Dial("unix", agent); return err == nil }) {
		screen, _ := tab.Screen()
		return nil, fmt.Errorf("the tab's shell did not run its command; it shows:\n%s", screen)
	}
	defer func() { _ = conn.Close() }()
	var greeting event
	err = errors.Join(gob.NewEncoder(conn).Encode(job{}), gob.NewDecoder(conn).Decode(&greeting))
	tab.Env = greeting.Env
	return tab, err
}

// Type sends keys as they are; "\r" is Enter.
func (t *Tab) Type(keys string) error {
	_, err := t.box.Call("terminal.send", wire.Object{"terminal": t.Handle, "text": keys})
	return err
}

// Screen returns the text on display.
func (t *Tab) Screen() (string, error) {
	read, err := t.box.Call("terminal.read", wire.Object{"terminal": t.Handle, "screen": true})
	var screen strings.Builder
	for _, line := range read.Object("terminal").List("tail") {
		fmt.Fprintln(&screen, line)
	}
	return screen.String(), err
}

// Close closes the tab, which hangs up on its processes.
func (t *Tab) Close() error {
	_, err := t.box.Call("terminal.closeTab", wire.Object{"terminal": t.Handle})
	return err
}

// Command is a program to run in a tab, with no shell between. Its streams are pipes, not the tab's terminal.
type Command struct {
	Args           []string
	Env            []string  // added to the tab's; a name with no "=" removes that variable
	Dir            string    // empty means the tab's worktree
	Stdin          io.Reader // nil means none
	Stdout, Stderr io.Writer // nil discards
}

// Exit says how a command ended. Its times leave out the trip to the tab.
type Exit struct {
	Code           int // 128 plus the signal, if one ended it
	Started, Ended time.Time
}

// Process is a command that runs as a descendant of its tab's shell.
type Process struct {
	PID int

	done chan struct{}
	exit Exit
	err  error
}

// Start starts a command in the tab. Several may run at once.
func (t *Tab) Start(command Command) (*Process, error) {
	if t.agent == "" || len(command.Args) == 0 {
		return nil, errors.New("a command needs arguments, and a tab from NewTab")
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: t.agent})
	if err != nil {
		return nil, fmt.Errorf("the tab is gone: %w", err)
	}
	events := gob.NewDecoder(bufio.NewReader(conn))
	var started event
	err = errors.Join(gob.NewEncoder(conn).Encode(job{command.Args, command.Env, command.Dir, command.Stdin != nil}), events.Decode(&started))
	if err == nil && started.Failure != "" {
		err = &StartError{started.Failure}
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	if command.Stdin != nil {
		go func() {
			_, _ = io.Copy(conn, command.Stdin) // A command need not read all of its input.
			_ = conn.CloseWrite()
		}()
	}
	p := &Process{PID: started.PID, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer func() { _ = conn.Close() }()
		p.exit, p.err = collect(events, command)
	}()
	return p, nil
}

// StartError says that the tab is there, but could not run the program.
type StartError struct{ reason string }

func (e *StartError) Error() string { return e.reason }

func collect(events *gob.Decoder, command Command) (Exit, error) {
	for {
		var e event
		if err := events.Decode(&e); err != nil {
			return Exit{}, fmt.Errorf("the tab closed before %s ended: %w", command.Args[0], err)
		}
		if e.Exit != nil {
			return *e.Exit, nil
		}
		stream := command.Stdout
		if e.IsStderr {
			stream = command.Stderr
		}
		if stream != nil {
			if _, err := stream.Write(e.Output); err != nil {
				return Exit{}, err
			}
		}
	}
}

// Run runs a command in the tab to its end.
func (t *Tab) Run(command Command) (Exit, error) {
	p, err := t.Start(command)
	if err != nil {
		return Exit{}, err
	}
	return p.Wait()
}

// Done is closed once the command has ended and all its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

// Signal signals the command alone, unless it has ended.
func (p *Process) Signal(signal os.Signal) {
	select {
	case <-p.done:
	default:
		if process, err := os.FindProcess(p.PID); err == nil {
			_ = process.Signal(signal) // It may end at any moment.
			_ = process.Release()
		}
	}
}
