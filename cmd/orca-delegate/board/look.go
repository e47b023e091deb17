package board

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// style is the parameters of a terminal's text attributes. Colour never carries a meaning alone.
type style string

const (
	plain     style = ""
	bold      style = "1"
	faint     style = "2"
	italic    style = "3"
	underline style = "4"
	bad       style = "31"
	good      style = "32"
	busy      style = "36"
	urgent    style = "1;35"
)

func (s style) and(other style) style { return style(strings.Trim(string(s+";"+other), ";")) }

func (s style) paint(text string) string {
	if s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

// The ranks, most urgent first.
const (
	needsPerson = iota
	atWork
	atRest
	gone
)

// look is how a state is drawn.
type look struct {
	rank        int
	style       style
	mark, words string
}

func lookOf(s specialists.Summary) look {
	switch {
	case s.State == specialists.WaitingForAnswer:
		return look{needsPerson, urgent, "?", "asks"}
	case s.State == specialists.Unknown:
		return look{needsPerson, urgent, "!", "unknown"}
	case s.NeedsSomeone():
		return look{needsPerson, urgent, "!", "needs you"}
	case s.State == specialists.Starting, s.Unstarted:
		return look{atWork, busy, "○", s.Phase()}
	case s.State == specialists.Working:
		return look{atWork, busy, "●", "working"}
	}
	ended := look{atRest, bad, "✗", string(s.Ending)}
	switch s.Ending {
	case runners.Completed:
		ended.style, ended.mark = good, "✓"
	case runners.Cancelled:
		ended.style, ended.mark = faint, "–"
	case runners.UserInterrupted:
		ended.style, ended.mark, ended.words = faint, "–", "stopped"
	case "":
		ended.style, ended.mark, ended.words = faint, "○", string(s.State)
	}
	if s.State == specialists.Exited {
		ended.rank = gone
	}
	return ended
}

// doing is one printable line on what a specialist asks, or last did.
func doing(s specialists.Summary) string {
	var parts []string
	add := func(when bool, text string) {
		if when && text != "" {
			parts = append(parts, text)
		}
	}
	text := strings.TrimSpace(s.Text)
	add(true, strings.TrimPrefix(s.Question, s.Name+" asks: "))
	add(s.ChecksFailed, "CHECKS FAILED")
	add(s.Queued > 0, fmt.Sprintf("%d queued", s.Queued))
	add(s.Question == "", strings.Join(s.Tools, ", "))
	add(s.Question == "", text[strings.LastIndexByte(text, '\n')+1:])
	add(s.Undelivered > 0, "report not yet delivered")
	add(s.State == specialists.Exited, "its agent has exited")
	return textfile.OneLine(strings.Join(parts, " · "), longestLine)
}

// longestLine is more than any terminal shows.
const longestLine = 1000

func cut(text string, width int) string { return ansi.Truncate(text, max(0, width), "…") }

// left fits text to a column, and right does so against the column's end.
func left(text string, width int) string {
	text = cut(text, width)
	return text + spaces(width-ansi.StringWidth(text))
}

func right(text string, width int) string {
	return spaces(width-ansi.StringWidth(text)) + cut(text, width)
}

func spaces(count int) string { return strings.Repeat(" ", max(0, count)) }
