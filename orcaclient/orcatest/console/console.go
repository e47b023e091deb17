// Package console runs a shell in a real PTY and keeps what a person would see of it.
package console

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/charmbracelet/x/xpty"
)

const (
	columns, rows = 120, 40
	keptLines     = 2000
	longestLine   = 64 << 10
	promptWait    = 2 * time.Second // after this, a silent shell gets its command typed ahead
	hangUpGrace   = 2 * time.Second
)

// Console is one running shell.
type Console struct {
	pty     xpty.Pty
	shell   *exec.Cmd
	changed func()
	spoke   chan struct{}
	typable chan struct{}
	exited  chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	output Output
	raw    []byte // the line still being written
}

// Output is what a console has printed.
type Output struct {
	Title    string
	Lines    []string // the newest complete lines, without escape sequences
	Dropped  int      // how many lines came before Lines
	Partial  string
	LastTime time.Time
}

// Start runs shell and types command at its first prompt. It calls changed after all output and at the exit.
func Start(shell *exec.Cmd, command string, changed func()) (*Console, error) {
	pty, err := xpty.NewPty(columns, rows)
	if err != nil {
		return nil, err
	}
	if err := startSession(pty, shell); err != nil {
		_ = pty.Close()
		return nil, err
	}
	c := &Console{
		pty: pty, shell: shell, changed: changed, screen: vt.NewEmulator(columns, rows),
		spoke: make(chan struct{}), typable: make(chan struct{}), exited: make(chan struct{}),
	}
	c.screen.SetScrollbackSize(1)
	c.screen.SetCallbacks(vt.Callbacks{Title: func(title string) { c.output.Title = title }})
	go c.answerQueries()
	go c.record()
	go c.typeAtPrompt(command)
	go func() {
		_ = xpty.WaitProcess(context.Background(), shell) // ExitCode has the outcome.
		close(c.exited)
		_ = pty.Close()
		changed()
	}()
	return c, nil
}

func (c *Console) typeAtPrompt(command string) {
	defer close(c.typable)
	select {
	case <-c.spoke:
	case <-time.After(promptWait):
	}
	if command != "" {
		_, _ = io.WriteString(c.pty, command+"\r") // A shell that has gone shows as an exit.
	}
}

// answerQueries passes the emulator's replies on, and drops those that a program does not
// read, since the emulator blocks until its reply is taken.
func (c *Console) answerQueries() {
	replies := make(chan []byte, 64)
	defer close(replies)
	go func() {
		for reply := range replies {
			_, _ = c.pty.Write(reply)
		}
	}()
	buffer := make([]byte, 4096)
	for {
		n, err := c.screen.Read(buffer)
		if err != nil {
			return
		}
		select {
		case replies <- bytes.Clone(buffer[:n]):
		default:
		}
	}
}

func (c *Console) record() {
	spoke := sync.OnceFunc(func() { close(c.spoke) })
	buffer := make([]byte, 32<<10)
	for {
		n, err := c.pty.Read(buffer)
		if err != nil {
			if replies, ok := c.screen.InputPipe().(io.Closer); ok {
				_ = replies.Close()
			}
			return
		}
		c.absorb(buffer[:n])
		spoke()
		c.changed()
	}
}

func (c *Console) absorb(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = c.screen.Write(data)
	c.output.LastTime = time.Now()
	for piece := range bytes.Lines(data) {
		c.raw = append(c.raw, piece...)
		if piece[len(piece)-1] == '\n' || len(c.raw) > longestLine {
			c.output.Lines = append(c.output.Lines, plain(c.raw))
			c.raw = c.raw[:0]
		}
	}
	if excess := len(c.output.Lines) - keptLines; excess > 0 {
		c.output.Lines = c.output.Lines[excess:]
		c.output.Dropped += excess
	}
}

// plain returns what stays visible of a line after its last carriage return.
func plain(raw []byte) string {
	text := strings.TrimRight(ansi.Strip(string(raw)), "\r\n ")
	return text[strings.LastIndexByte(text, '\r')+1:]
}

// Output returns a snapshot of the output.
func (c *Console) Output() Output {
	c.mu.Lock()
	defer c.mu.Unlock()
	output := c.output
	output.Lines = slices.Clip(output.Lines)
	output.Partial = plain(c.raw)
	return output
}

// Screen returns the rows on display.
func (c *Console) Screen() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Split(strings.TrimRight(c.screen.String(), "\n"), "\n")
}

// Type sends keys, after the start-up command.
func (c *Console) Type(keys string) error {
	<-c.typable
	_, err := io.WriteString(c.pty, keys)
	return err
}

// PID returns the shell's process id.
func (c *Console) PID() int { return c.shell.Process.Pid }

// Exited is closed when the shell has exited.
func (c *Console) Exited() <-chan struct{} { return c.exited }

// ExitCode returns the shell's exit code, and whether it has exited.
func (c *Console) ExitCode() (int, bool) {
	select {
	case <-c.exited:
		return c.shell.ProcessState.ExitCode(), true
	default:
		return 0, false
	}
}

// HangUp ends the shell and its jobs as closing a terminal does, and waits for the shell.
func (c *Console) HangUp() {
	hangUp(c.shell.Process)
	select {
	case <-c.exited:
	case <-time.After(hangUpGrace):
		_ = c.shell.Process.Kill()
		<-c.exited
	}
}
