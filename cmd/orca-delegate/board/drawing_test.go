package board

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
)

func wantLines(t *testing.T, lines []string, want string) {
	t.Helper()
	for i, line := range lines {
		lines[i] = strings.TrimRight(ansi.Strip(line), " ")
	}
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\nSome *fine* `a\\_b` &amp; \\*":         "Title\n\nSome fine a\\_b & *",
		"9. one two three four five six\n10. x\n    - y": "9. one two three four\n   five six\n10. x\n    • y",
		"> quoted\n\n```go\nif x {\n\ty()\n}\n```":       "│ quoted\n\n  if x {\n      y()\n  }",
		"[docs](a/b.md) Vec<T>":                          "docs (a/b.md) Vec<T>",
		"[1]: a/b.md":                                    "[1]: a/b.md",
		"| a | long |\n|---|:-:|\n| **bb** | c |":        "a  │ long\nbb │ c",
		"&#27;[2J": "␛[2J",
	} {
		wantLines(t, markdown(source, 24), want)
	}
}

func TestAnEndlessLineIsShownAsItIs(t *testing.T) {
	source := strings.Repeat(">", longestPage)
	if strings.Join(markdown(source, 78), "") != source {
		t.Error("the text was changed")
	}
}

func TestGraph(t *testing.T) {
	for steps, want := range map[string]string{
		"a b:a c:b":           "a\nb\nc",
		"a b c:ab":            "a\n│ b\nc─╯",
		"a b:a c:a d:bc":      "a\n├─b\nc │\nd─╯",
		"a b c d:ac e:bd":     "a\n│ b\n│ │ c\nd─│─╯\ne─╯",
		"a b c d:abc":         "a\n│ b\n│ │ c\nd─┴─╯",
		"a b c:ab d:bc e:abd": "a\n│ b\n├─┼─c\n│ ├─d\ne─┴─╯",
	} {
		var nodes []node
		for step := range strings.FieldsSeq(steps) {
			id, needs, _ := strings.Cut(step, ":")
			nodes = append(nodes, node{id: id, needs: strings.Split(needs, ""), mark: id})
		}
		wantLines(t, graph(nodes), want)
	}
}

func TestAPlanShowsItsQuestionAndHowToAnswer(t *testing.T) {
	wantLines(t, planLines([]plans.Status{{Name: "ship", State: plans.Asking, Steps: []plans.StepStatus{
		{ID: "build", State: plans.Accepted, Attempts: 2, Summary: "cached\x1b"},
		{ID: "sign", Needs: []string{"build"}, State: plans.Asking, Question: "plan ship: Is it good?\nIts report: report.md", Next: []string{"orca-delegate", "plan", "answer"}},
	}}}, 80), `
   plan ship  asks  1 of 2 steps done
   ? Is it good?
     next: orca-delegate plan answer
   ✓  build  accepted  attempt 2 · cached␛
   ?  sign   asks`)
}

func TestAGraphThatIsTooWideHasOnlyMarks(t *testing.T) {
	var nodes []node
	last := node{id: "last", mark: "o"}
	for _, id := range "abcdefghijklm" {
		nodes, last.needs = append(nodes, node{id: string(id), mark: "o"}), append(last.needs, string(id))
	}
	wantLines(t, graph(append(nodes, last)), strings.Repeat("o\n", 13)+"o")
}

func TestProgressIsQuietAtFirstAndThenTellsOnlyChanges(t *testing.T) {
	var out strings.Builder
	p := NewProgress(os.Stderr)
	p.out, p.size, p.began = &out, nil, time.Now().Add(time.Hour)
	p.Show([]specialists.Summary{working("early", 1)})
	p.began = time.Time{}
	for _, s := range []specialists.Summary{working("scout", 1), working("scout", 1), asking("scout", "Why?")} {
		p.Show([]specialists.Summary{s})
	}
	p.Clear()
	if out.String() != "scout #1: working\nscout #1: asks\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestLiveLinesStayOnTheScreen(t *testing.T) {
	list := []specialists.Summary{working("a", 1), working("b", 1), asking("c", strings.Repeat("why ", 20))}
	wantLines(t, strings.Split(liveLines(list, 48, 3), "\n"), "? c         asks           0s         why why …\nand 2 more\n")
}

func TestProgressSaysWorkingOnlyOnceTheBriefIsBegun(t *testing.T) {
	behind, unsent := working("behind", 2), working("unsent", 1)
	behind.Unstarted, behind.Behind, unsent.Unstarted = true, true, true
	wantLines(t, strings.Split(liveLines([]specialists.Summary{behind, unsent}, 80, 24), "\n"), "○ behind    queued         0s\n○ unsent    starting       0s\n")
}
