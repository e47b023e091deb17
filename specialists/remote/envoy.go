package remote

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/term"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

const (
	greeting = "Envoy " + protocol + " is ready."
	// Orca attaches a Dispatch only to a terminal with an agent's title, and wants to see that go to work.
	idleTitle    = "\x1b]0;π - envoy\a"
	workingTitle = "\x1b]0;⠋ π - envoy\a"
	workingTime  = 2 * time.Second

	pasteEnd  = "\x1b[201~"
	controlC  = '\x03'
	maxTyping = 64 << 10
)

// Envoy is Orca's worker for one remote specialist, until its tab is closed or gets Ctrl-C. It takes each preamble that
// Orca types, and runs that Dispatch's order as an assignment of an ordinary specialist. It shows no key that it gets,
// since a preamble holds the Dispatch's capability.
func Envoy(ctx context.Context, c *specialists.Coordinator, keyboard *os.File, screen io.Writer) error {
	cooked, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return problem.Input("needs_tab", "the envoy runs in a tab that `start --on` opens: %w", err)
	}
	defer func() { _ = term.Restore(int(keyboard.Fd()), cooked) }()
	show := func(text string) { _, _ = io.WriteString(screen, text) } // a screen that is gone ends the keys too
	show(idleTitle + greeting + "\r\nThis tab relays a specialist's work to the Orca that asked for it. Leave it open.\r\n")
	defer show("\x1b]0;envoy ended\a")

	// A title is all that Orca knows the envoy by, and renaming the tab replaces it.
	titles := time.NewTicker(workingTime)
	defer titles.Stop()
	go func() {
		for range titles.C {
			show(idleTitle)
		}
	}()

	keys := bufio.NewReader(keyboard)
	stop := func() {}
	for {
		typed, err := readTyped(keys)
		if err != nil {
			stop()
			return nil
		}
		e, found := parsePreamble(typed)
		if !found {
			continue
		}
		titles.Reset(workingTime)
		show(workingTitle + "Dispatch " + e.payload.DispatchID + "\r\n")
		stop() // Orca has given up the Dispatch before
		serving, cancel := context.WithCancel(ctx)
		stop, e.c = cancel, c
		go func() {
			if err := e.serve(serving); err != nil && serving.Err() == nil {
				show(fmt.Sprintf("%q\r\n", err.Error()))
			}
		}()
	}
}

// readTyped returns what was typed up to an Enter that is no part of a paste.
func readTyped(keys io.ByteReader) (string, error) {
	var typed strings.Builder
	for {
		key, err := keys.ReadByte()
		if err != nil || key == controlC {
			return "", io.EOF
		}
		if text := typed.String(); key == '\r' && (!strings.Contains(text, "\x1b[200~") || strings.Contains(text, pasteEnd)) || len(text) > maxTyping {
			return text, nil
		}
		typed.WriteByte(key)
	}
}

// parsePreamble takes the first of each id, which comes before any text of the Task. Newer Orca gives no capability.
func parsePreamble(text string) (e *errand, found bool) {
	first := func(pattern string) string { return regexp.MustCompile(pattern).FindString(text) }
	e = &errand{
		payload:    orcaclient.Payload{TaskID: first(`\btask_[0-9a-f]+`), DispatchID: first(`\bctx_[0-9a-f]+`)},
		capability: first(`\bdcap_[\w-]+`), parcels: assembler{},
	}
	return e, e.payload.TaskID != "" && e.payload.DispatchID != ""
}
