package adopted

import (
	"strings"
	"testing"
)

func TestInputBox(t *testing.T) {
	const rule = "────────"
	for _, test := range []struct {
		name, screen, want string
		found              bool
	}{
		{"empty between rules", "Done.\n" + rule + "\n \n" + rule + "\n~/src (main)\n0.0%", "", true},
		{"with a prompt mark", rule + "\n❯ \n" + rule + "\n? for shortcuts", "", true},
		{"a wrapped draft", rule + "\n❯ half a\n  thought\n" + rule, "halfathought", true},
		{"a draft of marks", rule + "\n❯ >\n" + rule, ">", true},
		{"a dialog in its place", rule + "\nAllow?\n→ Yes\n  No\n" + rule, "Allow?→YesNo", true},
		{"a plain prompt", "Done.\n> ", "", true},
		{"rules far up in an answer", rule + "\n" + rule + strings.Repeat("\ntext", 7), "", false},
		{"a question with no editor", "Continue? [y/N]", "", false},
		{"nothing", "", "", false},
	} {
		if got, found := inputBox(strings.Split(test.screen, "\n")); got != test.want || found != test.found {
			t.Errorf("%s: %q, %v; want %q, %v", test.name, got, found, test.want, test.found)
		}
	}
}
