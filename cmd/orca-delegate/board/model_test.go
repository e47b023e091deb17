package board

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
)

// rig is a board whose actions are only recorded.
type rig struct {
	model
	performed []string
	result    string
}

func newRig(width, height int, list ...specialists.Summary) *rig {
	r := &rig{model: model{drafts: map[string]string{}}}
	r.perform = func(action string, input arguments) (string, error) {
		r.performed = append(r.performed, fmt.Sprint(action, " ", input))
		return r.result, nil
	}
	r.send(tea.WindowSizeMsg{Width: width, Height: height})
	r.show(list...)
	return r
}

func (r *rig) send(msg tea.Msg) {
	if _, cmd := r.Update(msg); cmd != nil {
		r.send(cmd())
	}
}

func (r *rig) show(list ...specialists.Summary) { r.send(list) }

func (r *rig) typeKeys(keys string) {
	for _, key := range keys {
		press := tea.KeyPressMsg{Code: key}
		if key >= ' ' && key != tea.KeyBackspace {
			press.Text = string(key)
		}
		r.send(press)
	}
}

func (r *rig) wantShown(t *testing.T, text string) {
	t.Helper()
	if screen := ansi.Strip(r.View().Content); !strings.Contains(screen, text) {
		t.Fatalf("%q is not on the screen:\n%s", text, screen)
	}
}

func (r *rig) wantPerformed(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.performed, want) {
		t.Fatalf("performed %q, want %q", r.performed, want)
	}
}

func working(name string, assignment int) specialists.Summary {
	return specialists.Summary{Name: name, ID: name, State: specialists.Working, Assignment: assignment}
}

func asking(name, question string) specialists.Summary {
	s := working(name, 1)
	s.State, s.Question = specialists.WaitingForAnswer, question
	return s
}

func TestCancelNeedsAYesForTheSameTurn(t *testing.T) {
	r := newRig(80, 24, working("scout", 1))
	r.typeKeys("c\rc")
	r.show(working("scout", 2))
	r.typeKeys("y")
	r.wantShown(t, "not cancelled")
	r.wantPerformed(t)

	r.typeKeys("c")
	r.show(working("scout", 2), asking("builder", "Why?")) // moves to the top
	r.typeKeys("y")
	r.wantPerformed(t, "cancel map[name:scout]")
}

func TestAnAnswerGoesOnlyToTheQuestionThatWasRead(t *testing.T) {
	r := newRig(80, 24, asking("builder", "Keep it?"))
	r.typeKeys("aqué\x7fite")
	r.send(tea.PasteMsg{Content: "\r\nso"})
	r.show(asking("builder", "Delete it?"))
	r.typeKeys("\r")
	r.wantShown(t, "not sent")
	r.wantPerformed(t)

	r.typeKeys("a")
	r.wantShown(t, "Delete it?")
	r.typeKeys("\r")
	r.wantPerformed(t, "answer map[name:builder text:quite\nso]")
}

func TestALongListAndALongReportScroll(t *testing.T) {
	var list []specialists.Summary
	for i := range 40 {
		list = append(list, working(fmt.Sprint("lane-", i), 3))
	}
	r := newRig(80, 24, list...)
	r.result = strings.Repeat("a finding\n\n", 500) + "the last word"
	r.typeKeys("G")
	r.wantShown(t, "┃ ● lane-39")
	r.typeKeys("r")
	r.wantPerformed(t, "report map[assignment:2 name:lane-39]")
	r.wantShown(t, "lines 1–19 of 1001")
	r.typeKeys("G")
	r.wantShown(t, "the last word")
}

func TestALongPlanScrollsPastTheLastSpecialist(t *testing.T) {
	plan := plans.Status{Name: "long", State: plans.Running}
	for i := range 60 {
		plan.Steps = append(plan.Steps, plans.StepStatus{ID: fmt.Sprint("step-", i), State: plans.Waiting})
	}
	for _, list := range [][]specialists.Summary{nil, {working("scout", 1)}} {
		r := newRig(80, 24, list...)
		r.send([]plans.Status{plan})
		r.typeKeys("jG")
		r.wantShown(t, "step-59")
		r.typeKeys("g")
		r.wantShown(t, "plan long  running  0 of 60 steps done")
	}
}

func TestPeekFollowsTheTurn(t *testing.T) {
	s := working("scout", 1)
	r := newRig(80, 24, s)
	r.typeKeys("p")
	s.Text, s.Tools = strings.Repeat("read a file\n", 50), []string{"bash"}
	r.show(s)
	r.wantShown(t, "running bash")
}

// withoutAttributes removes the only sequences that the board itself writes.
func withoutAttributes(screen string) string {
	return regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(screen, "")
}

func FuzzEveryScreenFitsAndIsPrintable(f *testing.F) {
	f.Add("\x1b[2J\x1b]0;title\a &#27;[H \u202e 漢字 👩‍👩‍👧\r"+strings.Repeat("long", 60), uint8(80), uint8(24))
	f.Add("# A\n\n> 1. `b` **c**\n>    - <p>\n\n|a|b|\n|-|-|\n|&#10;|d|\n\n\tcode\n<!--\nx\n-->", uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, text string, width, height uint8) {
		s := asking(text+"x", text)
		s.Text, s.Model, s.Tools, s.Assignment = text, text, []string{text}, 2
		for _, keys := range []string{"", "p", "r", "c", "a"} {
			r := newRig(int(width), int(height), s)
			r.result = text
			r.typeKeys(keys)
			r.send(tea.PasteMsg{Content: text})
			lines := strings.Split(withoutAttributes(r.View().Content), "\n")
			if height > 6 && len(lines) != int(height) {
				t.Errorf("after %q: %d lines", keys, len(lines))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > int(width) || strings.ContainsFunc(line, unicode.IsControl) || strings.Contains(line, "\u202e") {
					t.Errorf("after %q: the line %q", keys, line)
				}
			}
		}
	})
}

func TestAPlansQuestionsAreAnsweredOneByOne(t *testing.T) {
	r := newRig(80, 24)
	r.typeKeys("A")
	r.wantShown(t, "no plan has an open question")
	asks := func(questions ...string) {
		plan := plans.Status{ID: "run1", Name: "ship", State: plans.Asking}
		for i, text := range questions {
			plan.Steps = append(plan.Steps, plans.StepStatus{ID: fmt.Sprint("s", i), State: plans.Asking, Question: text})
		}
		r.send([]plans.Status{plan})
	}
	asks("Is it built?", "Is it signed?")
	r.wantShown(t, "A plan  c cancel  q quit")
	r.typeKeys("Aaccept\tretry use the new key\r")
	r.wantShown(t, "plan ship has your answer")

	r.typeKeys("A")
	r.wantShown(t, "> accept")
	asks("Is it built now?")
	r.typeKeys("\r")
	r.wantShown(t, "not sent")
	r.wantPerformed(t, "plan answer map[choice:retry run:run1 step:s1 text:use the new key]")
}

func TestFailedChecksShowBesideACompletedTurn(t *testing.T) {
	s := specialists.Summary{Name: "builder", ID: "builder", State: specialists.Idle, Ending: "completed", ChecksFailed: true}
	newRig(80, 24, s).wantShown(t, "CHECKS FAILED")
}
