package projects

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func edited(t *testing.T, before string, edit func(*Board)) string {
	t.Helper()
	checkout := t.TempDir()
	path := filepath.Join(checkout, Path("site"))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Update(t.TempDir(), checkout, "site", edit); err != nil {
		t.Fatal(err)
	}
	after, _ := os.ReadFile(path)
	return string(after)
}

func TestWhatPeopleWroteStays(t *testing.T) {
	const before = "# Ours\nGoal: mine\nStatus: planning\n## Lanes\n- [ ] a — running <!-- lane:1 --> ask Legal\nA note.\n\n## Decisions\n- Blue."
	const after = "# Ours\nGoal: mine\nStatus: planning\n## Lanes\n- [x] a — done <!-- lane:1 --> ask Legal\nA note.\n- [ ] b — running <!-- lane:2 -->\n\n## Decisions\n- Blue.\n- Red.\n"
	for _, saved := range []func(string) string{strings.Clone, func(text string) string { return utf8Mark + strings.ReplaceAll(text, "\n", "\r\n") }} {
		got := edited(t, saved(before), func(b *Board) {
			b.SetGoal("another")
			b.SetLane(Lane{ID: "1", Name: "a", State: Done})
			b.SetLane(Lane{ID: "2", Name: "b", State: Running})
			b.Decide("Red.")
			b.Decide("Red.")
		})
		if got != saved(after) {
			t.Errorf("got %q, want %q", got, saved(after))
		}
	}
}

func FuzzAnAgentsTextStaysOnItsLine(f *testing.F) {
	f.Add("x\n## Decisions\r- [x] b — done <!-- lane:2 -->")
	f.Fuzz(func(t *testing.T, summary string) {
		b := parse("site", "")
		b.SetLane(Lane{ID: "1", Name: "a", State: Done, Summary: summary})
		b.SetLane(Lane{ID: "2", Name: "b", State: Running})
		if text := b.String(); strings.Count(text, "\n") != 13 || strings.Count(text, "<!--") != 2 || !strings.Contains(text, "\nStatus: running\n") {
			t.Errorf("the board:\n%s", text)
		}
	})
}

func TestWritersLoseNoLane(t *testing.T) {
	locks, checkout := t.TempDir(), t.TempDir()
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			if err := Update(locks, checkout, "site", func(b *Board) { b.SetLane(Lane{ID: fmt.Sprint(i), Name: "a", State: Done}) }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if board, _ := os.ReadFile(filepath.Join(checkout, Path("site"))); strings.Count(string(board), "- [x]") != 12 {
		t.Errorf("the board:\n%s", board)
	}
}

func TestNoLinkLeadsOutOfTheCheckout(t *testing.T) {
	for _, link := range []string{"projects", "projects/site", Path("site")} {
		checkout, outside := t.TempDir(), t.TempDir()
		if err := os.MkdirAll(filepath.Dir(filepath.Join(checkout, link)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(outside, filepath.Join(checkout, link)); err != nil {
			t.Skip("links are not available:", err)
		}
		err := Update(t.TempDir(), checkout, "site", func(*Board) {})
		if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
			t.Errorf("through %s: %v, %v", link, err, written)
		}
	}
}
