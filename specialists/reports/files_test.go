package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
)

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skip(err)
	}
}

// fates maps each path to its copy's content, or to the start of the reason why it has none.
func fates(files []reports.File, skipped []reports.Skipped) map[string]string {
	all := map[string]string{}
	for _, file := range files {
		all[file.Path] = read(file.Copy)
	}
	for _, file := range skipped {
		all[file.Path] = strings.FieldsFunc(file.Reason, func(char rune) bool { return char == ',' || char == ';' })[0]
	}
	return all
}

func TestFilesThatAReportRefersTo(t *testing.T) {
	workspace := repository(t, map[string]string{
		".gitignore": "local.json\ntmp/\n", "local.json": "secret", ".env": "secret", "tmp/notes.md": "1", "src/a.go": "2",
		"my notes é.md": "3", "Makefile": "4", "docs/b c.md": "5", "abs.txt": "6", "unmentioned.go": "",
	})
	elsewhere := write(t, t.TempDir(), map[string]string{"key.txt": "secret"})
	link(t, elsewhere, filepath.Join(workspace, "out"))
	link(t, ".env", filepath.Join(workspace, "harmless.md"))
	link(t, ".git", filepath.Join(workspace, "meta"))
	up := must(filepath.Rel(workspace, filepath.Join(elsewhere, "key.txt")))
	draft := answer("See tmp/notes.md, (src/a.go:12-14) and `my notes é.md`; `Makefile`, [b](docs/b%20c.md#top), ./src/a.go and **" +
		filepath.Join(workspace, "abs.txt") + "**.\nAlso .env, local.json, out/key.txt, harmless.md, meta/config, absent.go, src/ and " + up + ".")
	draft.Workspace = workspace
	saved := must(reports.Save(t.TempDir(), draft))
	want := map[string]string{
		"tmp/notes.md": "1", "src/a.go": "2", "my notes é.md": "3", "Makefile": "4", "docs/b c.md": "5", "abs.txt": "6",
		".env": "it may hold secrets", "local.json": "Git ignores it", "harmless.md": "a symbolic link", ".git/config": "Git's own data",
		"out/key.txt": "outside the workspace", up: "outside the workspace",
	}
	if diff := cmp.Diff(want, fates(saved.Files, saved.Skipped)); diff != "" || len(saved.Files) != 6 {
		t.Error(diff, saved.Files)
	}
}

func TestCopyFiles(t *testing.T) {
	workspace := write(t, t.TempDir(), map[string]string{"out/a.md": "1", "out/deep/.b": "2", "out/c.partial": "", "out/.git/HEAD": "", "out/.env": "", ".env": "3"})
	link(t, "a.md", filepath.Join(workspace, "out", "link"))
	inbox := t.TempDir()
	files, skipped, err := reports.CopyFiles(workspace, []string{"out", "out/a.md", ".env"}, inbox)
	check(t, err)
	want := map[string]string{
		"out/a.md": "1", "out/deep/.b": "2", ".env": "3",
		"out/c.partial": "a partial file", "out/link": "a symbolic link", "out/.git": "Git's own data", "out/.env": "it may hold secrets",
	}
	if diff := cmp.Diff(want, fates(files, skipped)); diff != "" || len(files) != 3 {
		t.Error(diff, files)
	}

	write(t, workspace, map[string]string{"out/a.md": "second"})
	files, _, err = reports.CopyFiles("", []string{filepath.Join(workspace, "out")}, inbox)
	check(t, err)
	if files[0].Copy != filepath.Join(inbox, "out", "a_1.md") || read(filepath.Join(inbox, "out", "a.md")) != "1" {
		t.Errorf("got %+v", files)
	}
}

func TestABadCallCopiesNothing(t *testing.T) {
	many := map[string]string{"a": "", "huge": ""}
	for i := range reports.MaxFiles {
		many[fmt.Sprint("many/", i)] = ""
	}
	workspace := write(t, t.TempDir(), many)
	check(t, os.Truncate(filepath.Join(workspace, "huge"), reports.MaxFileBytes+1))
	for path, code := range map[string]string{"many": "too_many_files", "huge": "too_many_files", "absent": "file_unreadable", "..": "file_outside"} {
		inbox := t.TempDir()
		if _, _, err := reports.CopyFiles(workspace, []string{"a", path}, inbox); !problem.Is(err, code) || len(must(os.ReadDir(inbox))) > 0 {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func BenchmarkSave(b *testing.B) {
	var text strings.Builder
	for i := 0; text.Len() < 200_000; i++ {
		fmt.Fprintf(&text, "- `Store.Get%d` in store/file%d.go:12 reads without the lock.\n", i, i)
	}
	draft := answer(text.String())
	draft.Workspace = b.TempDir()
	for b.Loop() {
		must(reports.Save(b.TempDir(), draft))
	}
}
