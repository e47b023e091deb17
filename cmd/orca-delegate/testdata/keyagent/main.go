// Command keyagent is an agent with nothing but a keyboard, and with faults that a real one shows only by chance.
// Files in the folder that it is given switch them on:
//
//	deaf    Enter is ignored
//	dialog  an approval dialog is open
//	ambush  the next key opens that dialog
//
// It appends each prompt to the file turns, and an Enter in the dialog to approvals.
package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/term"
)

func path(name string) string { return filepath.Join(os.Args[1], name) }

func has(name string) bool {
	_, err := os.Stat(path(name))
	return err == nil
}

func note(name, line string) {
	earlier, _ := os.ReadFile(path(name))
	_ = os.WriteFile(path(name), append(earlier, line+"\n"...), 0o600)
}

func main() {
	if _, err := term.MakeRaw(0); err != nil {
		panic(err)
	}
	keys := make(chan byte)
	go func() {
		for input := bufio.NewReader(os.Stdin); ; {
			key, err := input.ReadByte()
			if err != nil {
				os.Exit(0)
			}
			keys <- key
		}
	}()
	for draft, shown := "", ""; ; {
		screen := "\x1b]0;π - test\a\x1b[H\x1b[2J> " + draft
		if has("dialog") {
			screen = "\x1b]0;Pi - action required\a\x1b[H\x1b[2JRun this command? Enter approves."
		}
		if screen != shown {
			shown = screen
			fmt.Print(screen)
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case key := <-keys:
			_ = os.Rename(path("ambush"), path("dialog"))
			switch {
			case key != '\r':
				draft += string(rune(key))
			case has("dialog"):
				note("approvals", "approved")
			case !has("deaf"):
				work(draft)
				draft = ""
			}
		}
	}
}

func work(prompt string) {
	note("turns", prompt)
	brief, _ := os.ReadFile(regexp.MustCompile(`\S+brief\.md`).FindString(prompt))
	_ = os.WriteFile(regexp.MustCompile(`\S+report\.md`).FindString(string(brief)), []byte("done"), 0o600)
}
