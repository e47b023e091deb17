package process

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestADetachedChildLeadsASessionWithoutATerminal(t *testing.T) {
	child := startChild(t, Detach)
	if session, err := unix.Getsid(child.PID); err != nil || session != child.PID {
		t.Errorf("session %d, want %d: %v", session, child.PID, err)
	}
	if found, err := describe(child.PID); err != nil || found.OwnsTerminal {
		t.Errorf("%+v, %v", found, err)
	}
}

func TestAnIdentityNamesTheBoot(t *testing.T) {
	boot, err := bootID()
	if child := startChild(t, asIs); err != nil || !strings.HasSuffix(child.Start, "@"+string(boot[:8])) {
		t.Errorf("start %q, boot %q: %v", child.Start, boot, err)
	}
}

func FuzzParseStat(f *testing.F) {
	f.Add("bash")
	f.Add("a) Z 9 (b\n")
	f.Fuzz(func(t *testing.T, name string) {
		_, _ = parseStat(name) // must not panic
		got, err := parseStat("42 (" + name + ") S 7 42 42 34816 42 0 0 0 0 0 0 0 0 0 20 0 1 0 12345 0 0\n")
		if want := (Process{Parent: 7, Name: name, OwnsTerminal: true, born: 12345}); err != nil || got != want {
			t.Errorf("got %+v, want %+v: %v", got, want, err)
		}
	})
}
