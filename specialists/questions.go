package specialists

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
)

// AskTimeout is how long a question blocks by default. Asking it again resumes it.
const AskTimeout = 10 * time.Minute

// RecordQuestion adds a question to an assignment and returns its id. One that is still open is resumed, not doubled.
func (f Folder) RecordQuestion(number int, question Question) (id string, err error) {
	_, err = f.AssignmentLog(number).Update(func(a Assignment) (*Assignment, error) {
		for _, id = range slices.Sorted(maps.Keys(a.Questions)) {
			known := a.Questions[id]
			if question.Message != "" && known.Message == question.Message {
				return nil, nil
			}
			// Orca's copy of a question can come after its answer was collected.
			if known.Text == question.Text && (question.Message == "" && !known.Collected || question.Message != "" && known.Message == "") {
				known.Message = cmp.Or(known.Message, question.Message)
				return &Assignment{Questions: map[string]Question{id: known}}, nil
			}
		}
		id, question.At = serial("question", len(a.Questions)+1), receipts.Now()
		return &Assignment{Questions: map[string]Question{id: question}}, nil
	})
	return id, err
}

// AmendQuestion changes one question under the lock.
func (f Folder) AmendQuestion(number int, id string, amend func(*Question)) error {
	_, err := f.AssignmentLog(number).Update(func(a Assignment) (*Assignment, error) {
		question := a.Questions[id]
		amend(&question)
		return &Assignment{Questions: map[string]Question{id: question}}, nil
	})
	return err
}

// Answer is what became of a question.
type Answer struct {
	Answered bool   `json:"answered"`
	Answer   string `json:"answer,omitempty"`
	Blocker  bool   `json:"blocker,omitempty"` // nobody is listening, so it goes into the report instead
	Ack      `json:"-"`
}

// Ask puts the calling specialist's question to its owner, and blocks until it is answered.
func (c *Coordinator) Ask(ctx context.Context, question Question, timeout time.Duration) (*Answer, error) {
	if err := cmp.Or(checkWords("question", question.Text), checkWords("question", question.Text+strings.Join(question.Options, ""))); err != nil {
		return nil, err
	}
	d, a, err := c.self()
	if err != nil {
		return nil, err
	}
	id, err := d.RecordQuestion(a.Number, question)
	if err != nil || !a.awaitsAnswers() {
		return &Answer{Blocker: true}, err
	}
	_, a, err = d.awaitAssignment(ctx, a.Number, cmp.Or(timeout, AskTimeout), func(a *Assignment) bool {
		return !a.Open() || a.Questions[id].Answer != nil
	})
	if err != nil {
		return nil, err
	}
	if answer := a.Questions[id].Answer; answer != nil {
		collect := func() error { return d.AmendQuestion(a.Number, id, func(q *Question) { q.Collected = true }) }
		return &Answer{Answered: true, Answer: *answer, Ack: Ack{collect}}, nil
	}
	return &Answer{}, problem.Pending("pending", "no answer yet. Ask the same question again to go on waiting; it is not sent twice").Then("ask", question.Text)
}

// Answer replies to a specialist's oldest open question. It reports whether this call changed anything.
// A repeated call must not answer a question that has come since: it shows that one, and the Ack records that it did.
func (c *Coordinator) Answer(name, text string) (changed bool, shown Ack, err error) {
	if err := checkWords("answer", text); err != nil {
		return false, nil, err
	}
	d, err := c.findOwnOrByPerson(name)
	if err != nil {
		return false, nil, err
	}
	_, err = d.AssignmentLog(cmp.Or(d.Running(), d.Last()).Number).Update(func(a Assignment) (*Assignment, error) {
		id := a.openQuestion()
		if id != "" && !a.told(id) && a.answeredWith(text) {
			next := d.asked(a.Questions[id])
			next.Message, shown = "that answer was given to an earlier question, and not to this one. "+next.Message, Ack{d.teller(&a, id)}
			return nil, next
		}
		if changed = id != ""; changed {
			question := a.Questions[id]
			question.Answer = &text
			return &Assignment{Questions: map[string]Question{id: question}}, nil
		}
		if a.answeredWith(text) {
			return nil, nil
		}
		return nil, problem.Failed("no_question", "%s has no open question; send it a brief instead", d.Name).Then("send", d.Name, "--file", "-")
	})
	return changed, shown, cmp.Or(err, c.reviveDrive(d))
}

// openQuestion returns the id of the oldest question that waits for an answer, or "".
func (a *Assignment) openQuestion() string {
	if !a.Open() || !a.awaitsAnswers() {
		return ""
	}
	for _, id := range slices.Sorted(maps.Keys(a.Questions)) {
		if a.Questions[id].Answer == nil {
			return id
		}
	}
	return ""
}

func (a *Assignment) awaitsAnswers() bool { return a.Supervised() || a.Terms.Endpoint != Handoff }

func (a *Assignment) answeredWith(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.Questions)), func(q Question) bool { return q.Answer != nil && *q.Answer == text })
}
