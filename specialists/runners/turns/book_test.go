package turns

import (
	"slices"
	"strings"
	"testing"

	"orca-delegate/specialists/runners"
)

func TestAStartSaysWhatArrived(t *testing.T) {
	prompt := runners.Prompt{ID: "p-1", Brief: "Do not push.\r\n" + strings.Repeat("x", 1026)}
	text := newMessage(runners.Launch{}, prompt).Text
	for _, test := range []struct {
		name, recorded string
		launched       bool
		want           runners.Delivery // empty when the record is not our prompt
	}{
		{"whole", text, false, runners.Exact},
		{"framed", "Somebody says:\n" + text + "\nThat is all.", false, runners.Exact},
		{"other line ends", strings.ReplaceAll(text, "\r\n", "\n"), false, runners.Normalized},
		{"its end lost", text[:100], false, runners.Altered},
		{"its beginning lost", text[1024:], true, runners.Altered},
		{"the same words from the user", prompt.Brief, false, ""},
	} {
		var got runners.Delivery
		book := Book{open: newTurn(newMessage(runners.Launch{}, prompt)), observe: func(event runners.Event) {
			if start, ok := event.(runners.Started); ok {
				got = start.Delivery
			}
		}}
		book.open.stage, book.open.launched = sent, test.launched
		if book.Heard("turn", test.recorded); got != test.want {
			t.Errorf("%s: %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAWithheldBriefHoldsBackNoOther(t *testing.T) {
	book := Book{withheld: []string{"scout-2"}}
	for text, want := range map[string]bool{"Message scout-2\n\ngo": false, "Message scout-20\n\ngo": true, "Message scout-2-fix1\n\ngo": true} {
		if book.Admit(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
	book.open = newTurn(newMessage(runners.Launch{}, runners.Prompt{ID: "scout-3", Brief: "Do what scout-2 was to do"}))
	if book.open.stage = sent; !book.Admit(book.open.message.Text) {
		t.Error("a brief that mentions a withheld one was held back")
	}
}

func FuzzPatchedPaths(f *testing.F) {
	f.Add("a b.txt", "moved/é.txt", "*** Add File: only text")
	f.Fuzz(func(t *testing.T, from, to, line string) {
		if strings.Contains(from+to+line, "\n") {
			t.Skip("each is one line of the patch")
		}
		patch := "*** Begin Patch\r\n*** Update File: " + from + "\r\n*** Move to: " + to + "\n+" + line + "\n  *** Delete File: old\n*** End Patch"
		if got, want := PatchedPaths(patch), []string{strings.TrimSpace(from), strings.TrimSpace(to), "old"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
