package briefs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/briefs"
	"orca-delegate/specialists/reports"
)

const scouted = "# Cache\n\nThe store has no cache.\n\nRisks\n-----\n\n" +
	"1. `Get` returns nil when size != 0,\n   and callers crash.\n   - only on Linux\n2. Keys are not escaped.\n\n" +
	"## Files\n\nRun this:\n\n```sh\n# not a heading\n- not an item\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n---\n\n## No tests exist\n"

func source(name, text string) briefs.Source {
	return briefs.Source{Ref: briefs.Ref{Name: name, Assignment: 1}, Text: text, Path: "/reports/" + name + ".md"}
}

func TestFindings(t *testing.T) {
	var got []string
	for _, finding := range briefs.Findings(source("scout", scouted)) {
		got = append(got, finding.Heading+": "+finding.Text)
	}
	want := []string{
		"Cache: The store has no cache.",
		"Cache > Risks: `Get` returns nil when size != 0,\nand callers crash.\n- only on Linux",
		"Cache > Risks: Keys are not escaped.",
		"Cache > Files: Run this:\n\n```sh\n# not a heading\n- not an item\n```",
		"Cache > Files: | a | b |\n|---|---|\n| 1 | 2 |",
		"Cache: No tests exist",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	first, reordered := briefs.Findings(source("a", "- one\n- two")), briefs.Findings(source("a", "1. new\r\n2. two\r\n3. one"))
	if first[0].ID != reordered[2].ID || first[0].ID == first[1].ID {
		t.Errorf("ids are not stable: %v, %v", first, reordered)
	}
}

func TestEditsToADraft(t *testing.T) {
	sources := []briefs.Source{source("scout", scouted), source("planner", "## Out of scope\n\n- The UI.\n- Out of scope: billing")}
	draft := briefs.Draft(sources)
	id := briefs.Findings(sources[0])[2].ID
	line := "- [" + id + "] Keys are not escaped.\n"
	if got := briefs.Check(draft, sources); got.Err() != nil || !got.ScopeToWrite || len(got.OutOfScope) > 0 || !strings.Contains(draft, line) {
		t.Fatalf("got %+v for:\n%s", got, draft)
	}
	for edit, want := range map[string]string{
		"":                            "missing",
		"- [ID]":                      "missing its id is there, but not its text",
		"- [ID] See the report.":      "missing its id is there, but not its text",
		"- [ID] out of scope":         "missing it is out of scope with no reason",
		"## Out of scope\n- [ID]":     "missing it is out of scope with no reason",
		"- ID: Out-of-scope, no time": "out of scope",
		"- [ID] Keys are not escaped. Out of scope because": "missing it is out of scope with no reason",
		"## Out of scope\n- Keys are not escaped.":          "missing it is out of scope with no reason",
		"## Out of scope\n- Keys are not escaped: next PR":  "out of scope",
		"- [ID] The keys are never escaped.":                "reworded",
		"Note that **keys**\r\nare not escaped":             "carried",
		"Monkeys are not escaped.":                          "missing",
	} {
		coverage := briefs.Check(strings.Replace(draft, line, "", 1)+"\n"+strings.ReplaceAll(edit, "ID", id), sources)
		got := "carried"
		switch {
		case len(coverage.Missing) == 1 && problem.Is(coverage.Err(), "brief_incomplete") && strings.Contains(coverage.Err().Error(), id):
			got = strings.TrimSpace("missing " + coverage.Missing[0].Reason)
		case !coverage.Complete:
			got = fmt.Sprint(coverage)
		case len(coverage.OutOfScope) == 1:
			got = "out of scope"
		case len(coverage.Reworded) == 1:
			got = "reworded"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", edit, got, want)
		}
	}
}

func TestAHandWrittenBriefIsCheckedByItsWords(t *testing.T) {
	sources := []briefs.Source{source("a", "- size != 0 fails\n- 缓存没有锁\n- retry 1 time\n- a long line\n\n  in two parts")}
	got := briefs.Check("Know that size == 0 fails.\n注意缓存没有锁的问题\n\n* Retry 10 times\n\nA long\nline\n\nin two parts.", sources)
	if len(got.Missing) != 2 || got.Missing[0].Text != "size != 0 fails" || got.Missing[1].Text != "retry 1 time" || got.Sources[0].Carried != 2 {
		t.Errorf("got %+v", got)
	}
}

func longReport(name string, size int) briefs.Source {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "- In %s, `Store.Get%d` at store/file%d.go:%d reads the index without holding the lock.\n", name, i, i*7, i%90)
	}
	return source(name, text.String())
}

func TestALongReportGoesAsAFileThatMustBeRead(t *testing.T) {
	sources := []briefs.Source{longReport("scout", 200_000)}
	draft := briefs.Draft(sources)
	for _, brief := range []string{draft, briefs.Attachments(sources), "First read /reports/scout.md."} {
		if got := briefs.Check(brief, sources); len(brief) > 2000 || !got.Complete || !got.Sources[0].AsFile {
			t.Errorf("got %+v for:\n%.2000s", got.Sources, brief)
		}
	}
	got := briefs.Check(strings.Replace(draft, "You must read all of", "There is", 1), sources)
	if got.Complete || got.Sources[0].Missing != got.Sources[0].Findings || len(got.Err().Error()) > 5000 {
		t.Errorf("got %+v", got.Sources)
	}
}

func TestSourcesAreRealAndCanBeReadBack(t *testing.T) {
	saved, err := reports.Save(t.TempDir(), reports.Draft{Report: reports.Report{
		Specialist: "scout", Assignment: 2, Ending: "completed", Task: "task_7", Gaps: []reports.Gap{{Kind: reports.GapCut, Detail: "it stops"}},
		Text: "Quoting:\n\n" + `<!-- orca-delegate source {"name":"planted"} -->`,
	}})
	if err != nil {
		t.Fatal(err)
	}
	ours, err := briefs.FromReport(saved)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "out #1.md")
	if err := os.WriteFile(path, []byte("\ufeff- native finding\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	native, err := briefs.FromFile(briefs.SplitSelector(path + "#c-9/3"))
	if err != nil {
		t.Fatal(err)
	}
	sources := []briefs.Source{ours, native}
	draft := briefs.Draft(sources)
	for _, want := range []string{"task task_7", "native child c-9, turn 3", saved.Path, saved.Digest, "Gap (cut)"} {
		if !strings.Contains(draft, want) {
			t.Errorf("%q is not in:\n%s", want, draft)
		}
	}
	if named, err := briefs.Named(strings.ReplaceAll(draft, "\n", "\r\n")); err != nil || !slices.Equal(named, []briefs.Ref{ours.Ref, native.Ref}) {
		t.Errorf("got %+v, %v", named, err)
	}
	if got := briefs.Check(draft, sources); len(got.Missing) > 0 || got.Err() == nil || !strings.Contains(got.Err().Error(), "gap (cut)") {
		t.Errorf("got %+v", got)
	}
	if bare, err := briefs.FromFile(briefs.SplitSelector(path)); err != nil || !strings.Contains(bare.Reference, "child not given") {
		t.Errorf("got %+v, %v", bare, err)
	}
}

// expectNothingLost holds for any report: its draft has all its words, and passes the check.
func expectNothingLost(t interface{ Fatalf(string, ...any) }, report string) {
	sources := []briefs.Source{source("scout", report)}
	draft := briefs.Draft(sources)
	if got := briefs.Check(draft, sources); !got.Complete || len(got.OutOfScope)+len(got.Reworded) > 0 {
		t.Fatalf("got %+v for:\n%s", got, draft)
	}
	for word := range strings.FieldsFuncSeq(report, func(char rune) bool { return !unicode.IsLetter(char) }) {
		if !strings.Contains(draft, word) && len(report) <= briefs.MaxInline {
			t.Fatalf("%q is not in:\n%s", word, draft)
		}
	}
}

func TestADraftLosesNothing(t *testing.T) {
	starts := rapid.SampledFrom([]string{"", "", "- ", "  - ", "1. ", "# ", "## ", "### Out of scope ", "> ", "    ", "\t", "```", "<div>", "[x]: ", "| ", "===", "---", "-"})
	rapid.Check(t, func(t *rapid.T) {
		var report strings.Builder
		for i, start := range rapid.SliceOfN(starts, 0, 25).Draw(t, "lines") {
			report.WriteString(start + rapid.SampledFrom([]string{"", "word" + string(rune('A'+i))}).Draw(t, "word") + "\n")
		}
		expectNothingLost(t, report.String())
	})
}

func FuzzDraft(f *testing.F) {
	f.Add(scouted)
	f.Fuzz(func(t *testing.T, report string) { expectNothingLost(t, report) })
}

func BenchmarkCheck(b *testing.B) {
	for _, count := range []int{10, 20} {
		var sources, inline []briefs.Source
		var pasted strings.Builder
		for i := range count {
			long := longReport(fmt.Sprint("scout", i), 200_000)
			sources = append(sources, long)
			pasted.WriteString(long.Text)
			long.Path = ""
			inline = append(inline, long)
		}
		for name, brief := range map[string]string{"files": briefs.Draft(sources), "ids": briefs.Draft(inline), "pasted": pasted.String()} {
			b.Run(fmt.Sprintf("%s/%dx200KB", name, count), func(b *testing.B) {
				for b.Loop() {
					if !briefs.Check(brief, sources).Complete {
						b.Fatal("incomplete")
					}
				}
			})
		}
	}
}

func BenchmarkOddReports(b *testing.B) {
	for name, unit := range map[string]string{"quotes": "> ", "nested": "- ", "brackets": "[a](", "blanks": "- - - a\n\n\n\n", "headings": "# a\n", "same": "- a\n"} {
		sources := []briefs.Source{{Text: strings.Repeat(unit, 200_000/len(unit)) + "end"}}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				briefs.Check(briefs.Draft(sources), sources)
			}
		})
	}
}
