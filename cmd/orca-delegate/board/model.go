package board

import (
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

type mode int

const (
	listing mode = iota
	confirming
	peeking
	reading
	answering
)

// model is the board's state. The selection is an id, so that it stays on its specialist when the order changes.
type model struct {
	place   string
	perform func(action string, input arguments) (string, error)

	specialists   []specialists.Summary
	plans         []plans.Status
	width, height int
	selected      string
	top           int // the first line of the list on display
	beyond        int // how far the list is scrolled past its last specialist, into the plans
	mode          mode
	subject       specialists.Summary // the selected one, as it was when the mode began
	asked         question            // while answering
	page          page
	drafts        map[string]string // unsent answers, by their question's draftKey
	notice        string
}

// outcome is the end of an action that a key began.
type outcome struct {
	action  string
	subject specialists.Summary
	text    string
	err     error
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case []specialists.Summary:
		m.specialists = byUrgency(msg)
	case []plans.Status:
		m.plans = msg
	case outcome:
		m.conclude(msg)
	case answered:
		m.concludeAnswer(msg)
	case tea.PasteMsg:
		if m.mode == answering {
			m.drafts[m.asked.draftKey()] += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(msg.Content)
		}
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	}
	if m.index(m.selected) < 0 && len(m.specialists) > 0 {
		m.selected = m.specialists[0].ID
	}
	m.arrange()
	return m, cmd
}

func (m *model) index(id string) int {
	return slices.IndexFunc(m.specialists, func(s specialists.Summary) bool { return s.ID == id })
}

// current is the subject as it is now, or as it was if it has left the board.
func (m *model) current() specialists.Summary {
	if i := m.index(m.subject.ID); i >= 0 {
		return m.specialists[i]
	}
	return m.subject
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.notice = ""
	switch name := key.String(); {
	case name == "ctrl+c", name == "q" && m.mode == listing:
		return tea.Quit
	case m.mode == listing && name == "A":
		m.openPlanQuestion(question{})
	case m.mode == listing:
		return m.pressInList(name)
	case m.mode == confirming:
		m.mode = listing
		if name == "y" {
			return m.cancel()
		}
	case name == "esc", name == "q" && m.mode != answering:
		m.mode = listing
	case m.mode == answering:
		return m.pressInAnswer(key)
	case name == "enter":
		return m.begin("attach", arguments{})
	default:
		m.page.scroll(name)
	}
	return nil
}

func (m *model) pressInList(key string) tea.Cmd {
	at := m.index(m.selected)
	if at == len(m.specialists)-1 {
		if to := moved(m.beyond, key, m.bodyHeight(), math.MaxInt32); to != m.beyond {
			m.beyond = to // arrange keeps it within the list
			return nil
		}
	}
	if at < 0 {
		return nil
	}
	m.subject, m.beyond = m.specialists[at], 0
	switch open := m.subject.Ending == ""; {
	case key == "enter":
		return m.begin("attach", arguments{})
	case key == "p" && open:
		m.mode, m.page = peeking, page{following: true}
	case key == "r" && open && m.subject.Assignment == 1:
		m.notice = m.subject.Name + " has no report yet; p shows its turn so far"
	case key == "r" && open:
		m.subject.Assignment--
		fallthrough
	case key == "r", key == "p":
		return m.begin("report", arguments{"assignment": m.subject.Assignment})
	case key == "a" && m.subject.State == specialists.WaitingForAnswer:
		m.openQuestion(questionOf(m.subject))
	case key == "a" && m.subject.NeedsSomeone():
		m.notice = "this cannot be answered from here; p shows what it needs, and enter opens its tab"
	case key == "a":
		m.notice = m.subject.Name + " has no open question"
	case key == "c" && !open && m.subject.Ending != runners.Unreported:
		m.notice = m.subject.Name + " has no turn to cancel"
	case key == "c":
		m.mode = confirming
	default:
		m.selected = m.specialists[moved(at, key, m.bodyHeight()/2, len(m.specialists)-1)].ID
	}
	return nil
}

func (m *model) cancel() tea.Cmd {
	if m.current().Assignment != m.subject.Assignment {
		m.notice = bad.paint("not cancelled: " + m.subject.Name + " has begun another assignment")
		return nil
	}
	m.notice = "cancelling…"
	return m.begin("cancel", arguments{})
}

// begin performs an action on the subject in the background.
func (m *model) begin(action string, input arguments) tea.Cmd {
	subject := m.subject
	input["name"] = subject.ID
	return func() tea.Msg {
		text, err := m.perform(action, input)
		return outcome{action, subject, text, err}
	}
}

func (m *model) conclude(o outcome) {
	switch {
	case o.err != nil:
		m.complain(o.err)
	case o.action == "report":
		if m.mode == listing {
			m.mode, m.subject, m.page = reading, o.subject, page{source: shortened(o.text)}
		}
	default:
		m.notice = textfile.OneLine(o.text, longestLine)
	}
}

func (m *model) complain(err error) {
	m.notice = bad.paint(textfile.OneLine(plugin.ProblemText(problem.From(err)), longestLine))
}
