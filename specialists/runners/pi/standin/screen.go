package standin

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/term"

	"orca-delegate/specialists/runners/pi/wire"
	"orca-delegate/specialists/textfile"
)

const (
	summaryWidth = 100

	controlC  = 0x03
	controlD  = 0x04
	escape    = 0x1b
	backspace = 0x7f
)

// attend serves the adapter, and the keyboard if there is one, until it is told to end.
func (a *agent) attend(keyboard bool) error {
	ctx, quit := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer quit()
	if terminal := int(os.Stdin.Fd()); keyboard && term.IsTerminal(terminal) {
		cooked, err := term.MakeRaw(terminal)
		if err != nil {
			return err
		}
		defer func() { _ = term.Restore(terminal, cooked) }()
		a.print("\x1b]0;Pi (scripted)\a")
	}
	a.show("A scripted stand-in for Pi. Escape interrupts; /new and /quit work.")
	go a.obey()
	go func() {
		defer quit()
		if keyboard {
			a.readKeys(bufio.NewReader(os.Stdin))
		} else {
			_, _ = io.Copy(io.Discard, os.Stdin) // as in Pi, the end of input ends a headless run
		}
	}()
	<-ctx.Done()
	a.mutex.Lock() // for good: nothing more is recorded
	a.interrupt()
	a.tell(wire.Notice{Type: wire.Closed, Text: wire.Quit})
	return nil
}

// readKeys returns when the user quits.
func (a *agent) readKeys(keys io.RuneReader) {
	var draft []rune
	for {
		key, _, err := keys.ReadRune()
		enter := key == '\r' || key == '\n'
		if err != nil || key == controlC || key == controlD || enter && string(draft) == "/quit" {
			return
		}
		a.mutex.Lock()
		switch {
		case key == escape:
			a.interrupt()
		case enter && len(draft) > 0:
			a.enter(string(draft))
			draft = nil
		case key == backspace && len(draft) > 0:
			draft = draft[:len(draft)-1]
			a.print("\b \b")
		case unicode.IsPrint(key):
			draft = append(draft, key)
			a.print(string(key))
		}
		a.mutex.Unlock()
	}
}

func (a *agent) enter(text string) {
	if text != "/new" {
		a.tell(wire.Notice{Type: wire.UserInput})
		a.submit(said("user", text))
		return
	}
	if a.abort != nil {
		a.show("Interrupt the turn first.")
		return
	}
	fresh, err := openConversation(a.sessions, "", "")
	if err != nil {
		a.show(err.Error())
		return
	}
	a.tell(wire.Notice{Type: wire.Closed})
	a.conversation = fresh
	a.tell(wire.Notice{Type: wire.Opened})
	a.show("New conversation.")
}

func (a *agent) print(raw string) { _, _ = fmt.Fprint(a.screen, raw) }

// show replaces the input line with some text.
func (a *agent) show(text string) {
	if text != "" {
		a.print("\r\x1b[K" + strings.ReplaceAll(textfile.Printable(text)+"\n\n", "\n", "\r\n"))
	}
}

func (a *agent) showSummary(prefix, text string) {
	a.show(prefix + textfile.OneLine(text, summaryWidth))
}

func (a *agent) showPrompt() { a.print("\r\x1b[K> ") }
