package plans

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// The answers to a plan's question.
const (
	Accept  = "accept"  // take the step as it is
	Retry   = "retry"   // have the same specialist go on, with more context
	Replace = "replace" // give the work to a fresh specialist, for a reason
	Stop    = "stop"    // end the run
)

const (
	codeGate       = "gate_waiting"
	codeByHand     = "step_by_hand"
	codeUnreported = "step_unreported"
)

// Answer is the coordinator's or the user's word on a step.
type Answer struct {
	Choice string `json:"choice"`
	Text   string `json:"text,omitempty"`
	Runner string `json:"runner,omitempty"` // of a replacement; empty means the same
}

type question struct {
	specialists.Posted
	about *step // that a retry or a replacement applies to
}

func (m *machine) ask(s, about *step, likely, code, format string, args ...any) {
	m.askOf(problem.Coordinator, s, about, likely, code, format, args...)
}

func (m *machine) askOf(decider problem.Decider, s, about *step, likely, code, format string, args ...any) {
	what := fmt.Sprintf(format, args...)
	m.land(s, "%s", what)
	message := fmt.Sprintf("plan %s: step %s %s", m.Name, s.ID, strings.TrimRight(what, ": "))
	if s.last != nil && s.last.Report != "" {
		message += "\nIts report: " + s.last.Report
	}
	message += fmt.Sprintf("\nAnswer with accept, stop, retry TEXT (for %s) or replace REASON (a fresh specialist for it).", about.ID)
	asked := problem.Ask(decider, code, "%s", message).Then("plan", "answer", m.id, likely, "--step", s.ID)
	m.move(s, Asking)
	m.pose(s, &question{specialists.Post(fmt.Sprintf("%s/%d", s.ID, m.events), asked), about})
}

// askToDo hands a step to whoever does it by hand.
func (m *machine) askToDo(s *step) {
	work := s.byHand()
	for _, input := range m.inputs(s) {
		work += fmt.Sprintf("\n%s (%s): %s\n  %s", input.ID, cmp.Or(input.last.Verdict, input.last.Status), input.last.Summary, input.last.Report)
	}
	if s.By == byCoordinator {
		m.ask(s, m.subject(s), Accept, codeGate, "is yours: %s", work)
		return
	}
	if s.Note != "" {
		work += "\nThis protocol is advisory; nothing enforces the pause. " + m.protocol(s, m.revision)
	}
	m.askOf(problem.User, s, m.subject(s), Accept, codeByHand, "is for a person: %s", work)
}

// questions lists what is open, in the order of the steps.
func (m *machine) questions() (open []specialists.Posted) {
	if m.fault != "" {
		fault := problem.Failed("plan_fault", "plan %s cannot go on: %s. Once that is put right, the same plan run continues it", m.Name, m.fault)
		open = append(open, specialists.Post(fmt.Sprintf("fault/%d", m.events), fault.Then("plan", "status", m.id)))
	}
	if !m.stopped {
		for _, s := range inOrder(m.asking) {
			open = append(open, s.question.Posted)
		}
	}
	return open
}

// addressee returns the step that an answer is for, or says why it cannot be given. Stop needs none.
func (m *machine) addressee(id string, a Answer) (*step, error) {
	answers := []string{Accept, Retry, Replace, Stop}
	if asking := inOrder(m.asking); id == "" && len(asking) == 1 {
		id = asking[0].ID
	}
	var wrong string
	switch s := m.byID[id]; {
	case !slices.Contains(answers, a.Choice):
		wrong = fmt.Sprintf("no answer %q%s; use accept, retry, replace or stop", textfile.OneLine(a.Choice, 40), problem.Suggest(a.Choice, answers))
	case a.Choice == Stop:
		return nil, nil
	case m.finished || m.stopped:
		wrong = "the run has ended; start another with plan run --again"
	case id == "":
		wrong = fmt.Sprintf("%d steps are asking; name one with --step", len(m.asking))
	case s == nil:
		ids := make([]string, len(m.steps))
		for i, other := range m.steps {
			ids[i] = other.ID
		}
		wrong = fmt.Sprintf("the plan has no step %q%s", textfile.OneLine(id, 60), problem.Suggest(id, ids))
	case a.Choice == Replace && strings.TrimSpace(a.Text) == "":
		wrong = "a replacement needs its reason, as the text after replace"
	case a.Choice != Replace && a.Runner != "":
		wrong = "--runner goes with replace"
	case len(a.Text) > maxText:
		wrong = "the text is over " + textfile.Size(maxText) + "; put the material in a file and name that"
	case s.state == Asking, s.state == Running && a.Choice == Replace && !s.withdrawn:
		return s, nil
	default:
		wrong = fmt.Sprintf("step %s is %s and has no question that this answers", s.ID, s.state)
	}
	return nil, problem.Input("answer_unfit", "%s", wrong).Then("plan", "status", m.id)
}

// answer applies what addressee allowed. No answer resets a counter.
func (m *machine) answer(s *step, a Answer) {
	decision := a.Choice
	if s != nil {
		decision += " " + s.ID
	}
	m.decisions = append(m.decisions, strings.TrimSuffix(decision+": "+textfile.OneLine(a.Text, maxExcerpt), ": "))
	if a.Choice == Stop {
		m.stopped, m.fault = true, ""
		for running := range m.running {
			running.withdrawn = true
		}
		return
	}
	if a.Choice == Accept {
		m.overrule(s, a.Text)
		return
	}
	about := s
	if s.state == Asking {
		about = s.question.about
	}
	if a.Choice == Replace {
		before := m.seats[about.Seat]
		m.seats[about.Seat] = seat{before.replaced + 1, cmp.Or(a.Runner, before.runner)}
		about.tell("You replace another specialist, whose work is still in the checkout. The reason: " + a.Text)
	} else {
		about.tell("You are asked to go on with this step. " + a.Text)
	}
	switch {
	case s.state == Running:
		s.withdrawn = true
	case about == s:
		m.move(s, Waiting)
	default:
		m.repair(s)
	}
}

func (m *machine) overrule(s *step, why string) {
	if code := s.question.Code; code != codeGate && code != codeByHand {
		s.overruled = true
		s.risks = append(s.risks, strings.TrimSuffix("accepted despite "+code+": "+textfile.OneLine(why, maxExcerpt), ": "))
	}
	for i, finding := range s.findings {
		if finding.blocks() {
			s.findings[i].Open, s.findings[i].Disposition = false, "waived by the coordinator"
		}
	}
	m.accept(s)
}
