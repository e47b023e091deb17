package board

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// bodyHeight leaves room for the three lines of the header, the prompt and the keys.
func (m *model) bodyHeight() int { return max(1, m.height-4-len(m.prompt())) }

func (m *model) paged() bool { return m.mode != listing && m.mode != confirming }

// arrange lays out the page, or scrolls the list to the selection.
func (m *model) arrange() {
	if m.paged() {
		m.page.fit(m.pageSource(), m.width-2, m.bodyHeight())
		return
	}
	lines, first, end := m.list()
	lastTop := len(lines) - m.bodyHeight()
	if m.beyond = max(0, min(m.beyond, lastTop-first)); end < len(lines) {
		m.beyond = 0
	}
	m.top = max(0, min(max(m.top, end-m.bodyHeight()), first+m.beyond, lastTop))
}

func (m *model) pageSource() string {
	switch now := m.current(); {
	case m.mode == answering:
		return m.asked.text
	case m.mode == reading:
		return m.page.source
	case now.Ending != "":
		return "*The turn has ended. Go back, and r shows its report.*"
	case now.Question != "":
		return now.Text + "\n\n" + now.Question
	case len(now.Tools) > 0:
		return now.Text + "\n\n*running " + strings.Join(now.Tools, ", ") + "*"
	default:
		return cmp.Or(now.Text, "*It has written nothing yet.*")
	}
}

func (m *model) View() tea.View {
	var lines []string
	rule := faint.paint(" " + strings.Repeat("─", max(0, m.width-2)))
	if m.paged() {
		lines = []string{m.title(m.pageTitle(), faint.paint(m.page.position())), rule, ""}
		for _, line := range window(m.page.lines, m.page.top, m.bodyHeight()) {
			lines = append(lines, " "+line+ansi.ResetStyle)
		}
	} else {
		list, _, _ := m.list()
		lines = []string{m.title(bold.paint("orca-delegate")+"  "+textfile.OneLine(m.place, 30), m.tally()), rule, m.heading()}
		lines = append(lines, window(list, m.top, m.bodyHeight())...)
	}
	prompt := m.prompt()
	lines = slices.Concat(lines, prompt, []string{m.keys()})
	for i, line := range lines {
		lines[i] = cut(line, m.width)
	}
	view := tea.View{Content: strings.Join(lines, "\n"), AltScreen: true}
	if m.mode == answering {
		view.Cursor = tea.NewCursor(ansi.StringWidth(prompt[0]), len(lines)-2)
	}
	return view
}

func window(lines []string, top, height int) []string {
	shown := make([]string, height)
	copy(shown, lines[top:])
	return shown
}

func (m *model) title(name, aside string) string {
	return " " + name + "  " + right(aside, m.width-4-ansi.StringWidth(name))
}

func (m *model) pageTitle() string {
	if m.mode == answering && m.asked.step != "" {
		return bold.paint(textfile.OneLine(m.asked.asker, 0)) + "  " + urgent.paint("asks")
	}
	name := bold.paint(textfile.OneLine(m.subject.Name, 0))
	if m.mode == reading {
		return fmt.Sprintf("%s  report %d", name, m.subject.Assignment)
	}
	now := m.current()
	look := lookOf(now)
	return name + "  " + look.style.paint(look.words) + "  " + plugin.Elapsed(now.Seconds) + "  " + plugin.Cost(now.Usage.Cost)
}

func (m *model) tally() string {
	var counts [gone + 1]int
	var cost float64
	for _, s := range m.specialists {
		counts[lookOf(s).rank]++
		cost += s.Usage.Cost
	}
	counts[needsPerson] += len(m.planQuestions())
	count := func(s style, n int, words string) string {
		if n == 0 {
			return ""
		}
		return s.paint(fmt.Sprint(n, " ", words))
	}
	parts := []string{count(urgent, counts[needsPerson], "asking"), count(busy, counts[atWork], "working"), count(plain, counts[atRest]+counts[gone], "ended"), plugin.Cost(cost)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), faint.paint(" · "))
}

// nameWidth is that of the longest name, within reason.
func nameWidth(list []specialists.Summary) int {
	width := 8
	for _, s := range list {
		width = max(width, ansi.StringWidth(s.Name))
	}
	return min(width, 24)
}

// columns gives the model whatever width the others leave.
func (m *model) columns(name, state, elapsed, cost, model string) string {
	return left(name, nameWidth(m.specialists)) + "  " + left(state, 10) + right(elapsed, 9) + right(cost, 8) + "   " + model
}

func (m *model) heading() string {
	if len(m.specialists) == 0 {
		return ""
	}
	return faint.paint("     " + m.columns("NAME", "STATE", "TIME", "COST", "MODEL"))
}

// list returns its lines, and the range of those that must be in view: the selected specialist's, and with
// the last one as much of the plans as fits.
func (m *model) list() (lines []string, first, end int) {
	if len(m.specialists)+len(m.plans) == 0 {
		lines = []string{" No specialists here yet. Start one with:", "", `   orca-delegate start scout "Map the auth code"`}
	}
	for _, s := range m.specialists {
		row := m.row(s)
		if s.ID == m.selected {
			first, end = len(lines), len(lines)+len(row)
		}
		lines = append(lines, row...)
	}
	last := end == len(lines) || len(m.specialists) == 0
	if lines = append(lines, planLines(m.plans, m.width)...); last {
		end = len(lines)
	}
	return lines, first, end
}

func (m *model) row(s specialists.Summary) []string {
	look, edge, name := lookOf(s), "   ", textfile.OneLine(s.Name, 0)
	if s.ID == m.selected {
		edge, name = " ┃ ", bold.paint(name)
	}
	model := textfile.OneLine(s.Runner+" "+path.Base(cmp.Or(s.Model, " "))+" "+s.Effort, 0)
	row := []string{edge + look.style.paint(look.mark) + " " + m.columns(name, look.style.paint(look.words), plugin.Elapsed(s.Seconds), plugin.Cost(s.Usage.Cost), model)}
	switch line := doing(s); {
	case line == "":
	case look.rank == needsPerson:
		row = append(row, edge+"  "+line)
	default:
		row = append(row, edge+"  "+faint.paint(line))
	}
	return row
}

// prompt is the lines above the keys: what is being typed or confirmed, or how the last action went.
func (m *model) prompt() []string {
	switch m.mode {
	case answering:
		draft := textfile.Printable(strings.NewReplacer("\n", "↵", "\t", " ").Replace(m.drafts[m.asked.draftKey()]))
		if extra := ansi.StringWidth(draft) - (m.width - 5); extra > 0 {
			draft = ansi.TruncateLeft(draft, extra+1, "…")
		}
		return []string{urgent.paint(" > ") + draft}
	case confirming:
		return []string{urgent.paint(" Cancel the turn of " + textfile.OneLine(m.subject.Name, 0) + ", and what is queued for it?")}
	}
	return indent(" ", " ", wrap(m.notice, m.width-2))
}

func (m *model) keys() string {
	pairs := []string{"↑↓", "scroll", "space", "page", "enter", "attach", "esc", "back"}
	switch m.mode {
	case listing:
		pairs = []string{"↑↓", "select", "enter", "attach", "p", "peek", "r", "report", "a", "answer", "c", "cancel", "q", "quit"}
		if len(m.planQuestions()) > 0 {
			pairs = slices.Insert(pairs, slices.Index(pairs, "c"), "A", "plan")
		}
	case confirming:
		pairs = []string{"y", "cancel it", "any other key", "let it work"}
	case answering:
		pairs = []string{"enter", "send", "ctrl+u", "clear", "↑↓", "scroll", "esc", "back"}
		if m.asked.step != "" && len(m.planQuestions()) > 1 {
			pairs = append(pairs, "tab", "next question")
		}
	}
	var line string
	for pair := range slices.Chunk(pairs, 2) {
		line += " " + bold.paint(pair[0]) + " " + faint.paint(pair[1]) + " "
	}
	return line
}
