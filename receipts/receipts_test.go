package receipts

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orca-delegate/receipts/problem"
)

type tally struct {
	Count int               `json:"count,omitempty"`
	Notes map[string]string `json:"notes,omitempty"`
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestALogCutAnywhereKeepsEveryWholeRecordAndTakesTheNext(t *testing.T) {
	log := Log[tally]{filepath.Join(t.TempDir(), "log")}
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.RemoveAll(log.Path))
		ends := []int64{0}
		for i, note := range rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "notes") {
			must(t, log.Append(tally{Count: i + 1, Notes: map[string]string{note: note}}))
			info, err := os.Stat(log.Path)
			must(t, err)
			ends = append(ends, info.Size())
		}
		cut := rapid.Int64Range(0, ends[len(ends)-1]).Draw(t, "cut")
		must(t, os.Truncate(log.Path, cut))
		whole := 0
		for whole+1 < len(ends) && ends[whole+1] <= cut {
			whole++
		}
		must(t, log.Append(tally{Notes: map[string]string{"after": "the crash"}}))
		if state, err := log.Read(); err != nil || state.Count != whole || state.Notes["after"] != "the crash" {
			t.Fatalf("with %d whole records: %+v, %v", whole, state, err)
		}
	})
}

func TestUpdatesNeverOverlap(t *testing.T) {
	log := Log[tally]{filepath.Join(t.TempDir(), "log")}
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			if _, err := log.Update(func(now tally) (*tally, error) { return &tally{Count: now.Count + 1}, nil }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if state, err := log.Read(); err != nil || state.Count != 50 {
		t.Fatalf("%+v, %v", state, err)
	}
}

func FuzzADamagedLogIsNamedAndLeftAlone(f *testing.F) {
	for _, seed := range []string{"", "{\"count\":1}\n", "{\"count\":1}\n{\"cou", "\x00\x00\n{}\n", "null\n[]\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		log := Log[tally]{filepath.Join(t.TempDir(), "log")}
		must(t, os.WriteFile(log.Path, content, 0o600))
		if err := log.Append(tally{Count: 7}); err != nil {
			if now, _ := os.ReadFile(log.Path); !problem.Is(err, "journal_damaged") || string(now) != string(content) {
				t.Fatalf("%v left %q", err, now)
			}
		} else if state, err := log.Read(); err != nil || state.Count != 7 {
			t.Fatalf("%+v, %v", state, err)
		}
	})
}

func TestALeaseHasOneHolder(t *testing.T) {
	lease := Lease{filepath.Join(t.TempDir(), "deep", "lease")}
	if lease.Taken() {
		t.Fatal("a lease that nobody ever took is taken")
	}
	release, err := lease.Take()
	must(t, err)
	if second, err := lease.Take(); second != nil || err != nil || !lease.Taken() {
		t.Fatalf("a held lease was given again, or reads as free: %v", err)
	}
	if release(); lease.Taken() {
		t.Fatal("a released lease is taken")
	}
}

func TestTheJournalIsPrivateAndReadingCreatesNothing(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	journal, err := Open(home)
	must(t, err)
	value, err := journal.Pointer("a").Get()
	if _, missing := os.Stat(home); value != "" || err != nil || missing == nil {
		t.Fatalf("%q, %v, %v", value, err, missing)
	}
	must(t, journal.Pointer("a").Set("b"))
	must(t, filepath.Walk(home, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestDifferentListsHashDifferently(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.StringMatching(`[a1:]{0,3}`), 0, 3)
		a, b := parts.Draw(t, "a"), parts.Draw(t, "b")
		first, _ := json.Marshal(append([]string{}, a...))
		second, _ := json.Marshal(append([]string{}, b...))
		if (Hash(a...) == Hash(b...)) != (string(first) == string(second)) {
			t.Fatalf("%q and %q", a, b)
		}
	})
}

func TestAWatcherWakesOnAChangeAlsoWhenItIsBlind(t *testing.T) {
	for name, dir := range map[string]string{"notified": t.TempDir(), "blind": filepath.Join(t.TempDir(), "not yet there")} {
		watcher := Watch(dir)
		must(t, Mark(filepath.Join(dir, "mark")))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		if err := watcher.Wait(ctx, time.Hour); errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the %s watcher slept on", name)
		}
		cancel()
		watcher.Close()
	}
}
