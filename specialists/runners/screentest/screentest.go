//go:build unix

// Package screentest gives an agent under test a terminal, and shows the test what a person would see on it.
package screentest

import (
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/charmbracelet/x/xpty"
)

const (
	columns, rows = 120, 40
	patience      = time.Minute
)

// Queries says what becomes of a program's questions to its terminal.
type Queries int

// The kinds of terminal.
const (
	Answered   Queries = iota
	Unanswered         // as in an Orca without a window
)

// Screen is a PTY with an emulator behind it.
type Screen struct {
	t        testing.TB
	pty      *xpty.UnixPty
	painting sync.Mutex
	emulator *vt.Emulator
}

// Open returns a screen that ends with the test.
func Open(t testing.TB, queries Queries) *Screen {
	t.Helper()
	pty, err := xpty.NewUnixPty(columns, rows)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pty.Close() })
	s := &Screen{t: t, pty: pty, emulator: vt.NewEmulator(columns, rows)}
	replies := io.Discard // the emulator blocks until its reply is taken
	if queries == Answered {
		replies = pty
	}
	go func() { _, _ = io.Copy(replies, s.emulator) }()
	go s.paint()
	return s
}

func (s *Screen) paint() {
	for chunk := make([]byte, 32<<10); ; {
		count, err := s.pty.Read(chunk)
		if err != nil {
			return
		}
		s.painting.Lock()
		_, _ = s.emulator.Write(chunk[:count])
		s.painting.Unlock()
	}
}

// Terminal is the program's end of the PTY.
func (s *Screen) Terminal() *os.File { return s.pty.Slave() }

// String is the text on display.
func (s *Screen) String() string {
	s.painting.Lock()
	defer s.painting.Unlock()
	return s.emulator.String()
}

// Press is the person at the keyboard.
func (s *Screen) Press(keys string) {
	s.t.Helper()
	if _, err := io.WriteString(s.pty, keys); err != nil {
		s.t.Fatal(err)
	}
}

// WaitFor returns once a text is on display.
func (s *Screen) WaitFor(text string) {
	s.t.Helper()
	if !eventually(func() bool { return strings.Contains(s.String(), text) }) {
		s.t.Fatalf("the screen never showed %q:\n%s", text, s)
	}
}

// PressUntil repeats a key for a dialog that ignores keys when it has only just opened. Codex keeps a dialog
// back until no key has been pressed for a second, so the presses are far apart.
func (s *Screen) PressUntil(keys string, done func() bool) {
	s.t.Helper()
	var pressed time.Time
	if !eventually(func() bool {
		if done() {
			return true
		}
		if time.Since(pressed) > 3*time.Second {
			pressed = time.Now()
			s.Press(keys)
		}
		return false
	}) {
		s.t.Fatalf("%q had no effect:\n%s", keys, s)
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
