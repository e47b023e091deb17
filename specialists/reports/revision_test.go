package reports_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"orca-delegate/specialists/reports"
)

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	printed, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func repository(t testing.TB, files map[string]string) string {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := write(t, t.TempDir(), files)
	git(t, dir, "init", "-q")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-qm", "first")
	return dir
}

func TestASnapshotIsReproducibleAndDisturbsNothing(t *testing.T) {
	dir := repository(t, map[string]string{"a": "1\n", ".gitignore": "ignored\n"})
	clean := must(reports.Snapshot(t.Context(), dir))
	if clean.Dirty || clean.String() != git(t, dir, "rev-parse", "HEAD") {
		t.Errorf("got %+v", clean)
	}
	write(t, dir, map[string]string{"a": "staged\n"})
	git(t, dir, "add", "a")
	git(t, dir, "init", "-q", "nested")
	write(t, dir, map[string]string{"a": "2\n", "new": "3\n", "ignored": "", ".git/index.lock": ""})
	hook := filepath.Join(dir, ".git", "hooks", "post-index-change")
	check(t, os.MkdirAll(filepath.Dir(hook), 0o700))
	check(t, os.WriteFile(hook, []byte("#!/bin/sh\ntouch .git/ran\n"), 0o700))
	git(t, dir, "config", "core.fsmonitor", hook)
	index := read(filepath.Join(dir, ".git", "index"))

	dirty := make([]reports.Revision, 6)
	var group sync.WaitGroup
	for i := range dirty {
		group.Go(func() { dirty[i] = must(reports.Snapshot(t.Context(), dir)) })
	}
	group.Wait()
	if dirty = slices.Compact(dirty); len(dirty) != 1 || !dirty[0].Dirty || dirty[0].Commit != clean.Commit {
		t.Fatalf("got %+v", dirty)
	}
	patch := must(reports.Diff(t.Context(), dir, clean, dirty[0]))
	if !strings.Contains(patch, "-1\n+2\n") || !strings.HasSuffix(patch, "+3\n") || strings.Contains(patch, "ignored") {
		t.Errorf("got %s", patch)
	}
	if _, err := os.Stat(filepath.Join(dir, ".git", "ran")); err == nil || read(filepath.Join(dir, ".git", "index")) != index {
		t.Error("a hook ran, or the index changed")
	}
	if refs := git(t, dir, "for-each-ref"); strings.Contains(refs, "\n") {
		t.Errorf("refs: %s", refs)
	}
}

func TestChangedListsOnlyWhatChangedSinceTheMark(t *testing.T) {
	files := map[string]string{"sub/edited": "1", "sub/removed": "1", "sub/dirty": "1"}
	for name, prepare := range map[string]func() string{
		"outside Git": func() string { return write(t, t.TempDir(), files) },
		"committed":   func() string { return repository(t, files) },
		"no commit": func() string {
			dir := write(t, t.TempDir(), files)
			git(t, dir, "init", "-q")
			return dir
		},
		"worktree": func() string {
			dir := filepath.Join(t.TempDir(), "tree")
			git(t, repository(t, files), "worktree", "add", "-q", dir)
			return dir
		},
	} {
		dir := write(t, filepath.Join(prepare(), "sub"), map[string]string{"dirty": "before the turn"})
		mark := must(reports.TakeMark(t.Context(), dir))
		write(t, dir, map[string]string{"edited": "22", "new é/file": ""})
		check(t, os.Remove(filepath.Join(dir, "removed")))
		changed, revision, err := reports.Changed(t.Context(), mark)
		if !slices.Equal(changed, []string{"edited", "new é/file", "removed"}) || err != nil || (revision.Tree == "") != (name == "outside Git") {
			t.Errorf("%s: got %q, %+v, %v", name, changed, revision, err)
		}
	}
}

func TestAttribute(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"src/a": ""})
	got := reports.Attribute(dir, []string{"src/a", "theirs"}, []string{filepath.Join(dir, "src", "a"), "./gone/b", "../c"},
		func(path string) bool { return strings.HasPrefix(path, "src/") })
	want := []reports.Change{
		{Path: "../c", Written: true, Outside: true},
		{Path: "gone/b", Written: true, Outside: true},
		{Path: "src/a", Written: true},
		{Path: "theirs", Outside: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkMarkOf100000Files(b *testing.B) {
	files := map[string]string{}
	for i := range 100_000 {
		files[fmt.Sprintf("%d/%d", i/100, i)] = "same"
	}
	dir := repository(b, files)
	write(b, dir, map[string]string{"0/0": "changed"})
	for b.Loop() {
		must(reports.TakeMark(b.Context(), dir))
	}
}
