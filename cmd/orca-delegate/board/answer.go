package board

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
)

// question is one that can be answered from the board: a specialist's, or with a step a plan's.
type question struct {
	id, step    string // of the specialist, or of the run and its step
	asker, text string
}

func (q question) draftKey() string { return q.id + "/" + q.step }

func questionOf(s specialists.Summary) question {
	return question{id: s.ID, asker: s.Name, text: s.Question}
}

// planQuestions leaves out a running step's, which is its specialist's.
func (m *model) planQuestions() (open []question) {
	for _, p := range m.plans {
		for _, step := range p.Steps {
			if step.State == plans.Asking {
				open = append(open, question{p.ID, step.ID, "plan " + p.Name, step.Question})
			}
		}
	}
	return open
}

func (m *model) stillOpen(q question) bool {
	return q == questionOf(m.current()) || slices.Contains(m.planQuestions(), q)
}

func (m *model) openQuestion(q question) { m.mode, m.asked, m.page = answering, q, page{} }

// openPlanQuestion shows the plans' question that follows this one, or else their first.
func (m *model) openPlanQuestion(after question) {
	open := m.planQuestions()
	if len(open) == 0 {
		m.mode, m.notice = listing, "no plan has an open question"
		return
	}
	m.openQuestion(open[(slices.Index(open, after)+1)%len(open)])
}

func (m *model) pressInAnswer(key tea.KeyPressMsg) tea.Cmd {
	draft := m.drafts[m.asked.draftKey()]
	switch name := key.String(); {
	case name == "tab" && m.asked.step != "":
		m.openPlanQuestion(m.asked)
	case key.Text != "":
		m.drafts[m.asked.draftKey()] += key.Text
	case name == "backspace" && draft != "":
		typed := []rune(draft)
		m.drafts[m.asked.draftKey()] = string(typed[:len(typed)-1])
	case name == "ctrl+u":
		delete(m.drafts, m.asked.draftKey())
	case name == "enter" && !m.stillOpen(m.asked):
		m.mode, m.notice = listing, bad.paint("not sent: that question is no longer open. Your text is kept")
	case name == "enter":
		m.mode = listing
		return m.sendAnswer(m.asked, draft)
	default:
		m.page.scroll(name)
	}
	return nil
}

// answered is the end of sending an answer.
type answered struct {
	question
	err error
}

// sendAnswer works in the background. For a plan, the first word is the choice.
func (m *model) sendAnswer(q question, text string) tea.Cmd {
	action, input := "answer", arguments{"name": q.id, "text": text}
	if q.step != "" {
		choice, reason, _ := strings.Cut(strings.TrimSpace(text), " ")
		action, input = "plan answer", arguments{"run": q.id, "step": q.step, "choice": choice, "text": reason}
	}
	return func() tea.Msg {
		_, err := m.perform(action, input)
		return answered{q, err}
	}
}

func (m *model) concludeAnswer(a answered) {
	if a.err != nil {
		m.complain(a.err)
		return
	}
	delete(m.drafts, a.draftKey())
	m.notice = a.asker + " has your answer"
}
