package reports_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func answer(text string) reports.Draft {
	return reports.Draft{Report: reports.Report{Ending: "completed", Text: text}}
}

func gapKinds(report reports.Report) string {
	var kinds []string
	for _, gap := range report.Gaps {
		kinds = append(kinds, gap.Kind)
	}
	return strings.Join(kinds, " ")
}

func TestAReportOutlivesItsWorkspaceAndMoves(t *testing.T) {
	draft := answer("abc")
	draft.Workspace, draft.Attached = write(t, t.TempDir(), map[string]string{"out/a.md": "A"}), []string{"out"}
	draft.Earlier, draft.Task = "thinking", "task_1"
	dir, moved := filepath.Join(t.TempDir(), "1"), filepath.Join(t.TempDir(), "1")
	must(reports.Save(dir, draft))
	check(t, os.RemoveAll(draft.Workspace))
	check(t, os.Rename(dir, moved))

	got := must(reports.Load(moved))
	if got.Text != "abc" || got.Bytes != 3 || got.Digest != "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" ||
		read(got.Path) != "abc" || read(got.EarlierPath) != "thinking" || got.Task != "task_1" || len(got.Gaps) > 0 ||
		got.Files[0].Path != "out/a.md" || read(got.Files[0].Copy) != "A" || got.Files[0].Digest != reports.Digest("A") {
		t.Errorf("got %+v", got)
	}

	check(t, os.WriteFile(got.Path, []byte("abd"), 0o600))
	check(t, os.Remove(got.Files[0].Copy))
	if kinds := gapKinds(must(reports.Load(moved))); kinds != "altered missing" {
		t.Errorf("gaps: %s", kinds)
	}
}

func TestTheFirstSaveIsFinal(t *testing.T) {
	// What a Save that was killed leaves behind.
	dir := write(t, t.TempDir(), map[string]string{"report.md": "ha", "files/a": "", "report.json.partial": "{"})
	if _, err := reports.Load(dir); !problem.Is(err, "report_missing") || !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
	saved := make([]reports.Report, 8)
	var group sync.WaitGroup
	for i := range saved {
		group.Go(func() { saved[i] = must(reports.Save(dir, answer(fmt.Sprint("answer ", i)))) })
	}
	group.Wait()
	for _, report := range saved {
		if !cmp.Equal(report, saved[0]) || len(report.Gaps) > 0 || !strings.HasPrefix(report.Text, "answer") {
			t.Errorf("got %+v", report)
		}
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"report.json": `{"version": 2}`, "report.md": "kept"})
	if _, err := reports.Save(dir, answer("new")); !problem.Is(err, "report_unreadable") || read(filepath.Join(dir, "report.md")) != "kept" {
		t.Errorf("got %v", err)
	}
}

func TestGaps(t *testing.T) {
	exited, lost := answer(""), answer("Attached.")
	exited.Ending = "exited"
	lost.Workspace, lost.Attached = t.TempDir(), []string{"gone.md"}
	for _, test := range []struct {
		draft reports.Draft
		want  string
	}{{answer(" \n"), "empty"}, {exited, "missing"}, {lost, "missing"}} {
		if got := gapKinds(must(reports.Save(t.TempDir(), test.draft))); got != test.want {
			t.Errorf("%+v: got %s", test.draft, got)
		}
	}
}

func TestAnOversizedAnswerStaysWholeOnDisk(t *testing.T) {
	text := strings.Repeat("日", reports.MaxText/3+1000)
	saved := must(reports.Save(t.TempDir(), answer(text)))
	if must(saved.Whole()) != text || saved.Omitted == 0 || saved.Digest != reports.Digest(text) || len(saved.Gaps) > 0 {
		t.Errorf("omitted %d, gaps %v", saved.Omitted, saved.Gaps)
	}
	preview := saved.Preview(100).Preview(10)
	if want := fmt.Sprintf("日日日\n\n[%d more bytes are not shown; the whole report is in %s]", len(text)-9, saved.Path); preview.Text != want || !utf8.ValidString(saved.Text) {
		t.Errorf("got %q", preview.Text)
	}
	if again := preview.Preview(50); again.Text != preview.Text {
		t.Errorf("got %q", again.Text)
	}
}

func TestExportOverwritesNothing(t *testing.T) {
	draft := answer("See a.md")
	draft.Workspace = write(t, t.TempDir(), map[string]string{"a.md": "A"})
	saved := must(reports.Save(t.TempDir(), draft))
	out := write(t, t.TempDir(), map[string]string{"report.md": "mine"})
	for range 2 {
		got := must(saved.Export(out))
		if got.Path != filepath.Join(out, "report_1.md") || read(got.Path) != "See a.md" ||
			got.Files[0].Copy != filepath.Join(out, "files", "a.md") || read(filepath.Join(out, "report.md")) != "mine" {
			t.Errorf("got %+v", got)
		}
	}
	if entries := must(os.ReadDir(out)); len(entries) != 3 {
		t.Errorf("got %v", entries)
	}
}

func TestReadStatus(t *testing.T) {
	for text, want := range map[string]string{
		"Work.\n\nSTATUS: done\nVERDICT: PASS\nSUMMARY: All: good.":   "done/pass/All: good.",
		"- **Status:** Done with concerns.\r\n\r\n- **Summary**: x":   "done_with_concerns//x",
		"```\nstatus: `NEEDS_CONTEXT` (which db?)\n```\n":             "needs_context//",
		"Status: blocked\nThen I found the key.\nStatus: done":        "done//",
		"It printed\n```\nstatus: done\n```\nbut I could not finish.": "//",
		"> STATUS: done":                                               "//",
		"STATUS: done | blocked":                                       "//",
		"Status: done is what I would like to say":                     "//",
		"VERDICT: pass, fail, incomplete":                              "//",
		reports.StatusInstructions:                                     "//",
		"STATUS: done\nVERDICT: pass\nVERDICT: fail":                   "done//ambiguous",
		"Verdict: fail\n\n- a finding\n\nSTATUS: done\nSUMMARY: Done.": "done//Done.",
	} {
		block := reports.ReadStatus(text)
		if got := block.Status + "/" + block.Verdict + "/" + block.Summary + gapKinds(reports.Report{Gaps: block.Gaps}); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzReadStatus(f *testing.F) {
	f.Add("```\nSTATUS: done\n```\nverdict: pass")
	f.Fuzz(func(t *testing.T, text string) {
		if got := reports.ReadStatus(text + "\nThat is all.\nSTATUS: blocked"); got.Status != reports.Blocked {
			t.Errorf("got %+v", got)
		}
	})
}
