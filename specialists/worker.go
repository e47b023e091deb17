package specialists

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/surface/process"
)

// AskTimeout is how long a question blocks by default. Asking it again resumes it.
const AskTimeout = 10 * time.Minute

// maxWords bounds a summary, question or answer, which live in the log and pass through Orca.
const maxWords = 32 << 10

// Failed is the status of a specialist that tried and did not succeed.
const Failed = "failed"

// self returns the specialist that the caller is, and its running assignment. The model need remember nothing:
// the id is in the environment and, should that be lost, the agent is among the caller's ancestors.
func (c *Coordinator) self() (*Dossier, *Assignment, error) {
	d, err := c.load(c.Getenv(SpecialistVariable))
	if d == nil && err == nil {
		d, err = c.selfByAncestry()
	}
	switch {
	case err != nil:
		return nil, nil, err
	case d == nil:
		return nil, nil, problem.Input("not_a_specialist", "this is for specialists that orca-delegate started. If Orca dispatched you itself, follow its preamble")
	case d.Running() == nil:
		return nil, nil, problem.Failed("not_running", "%s has no running assignment; answer the user directly", d.Name)
	}
	return d, d.Running(), nil
}

func (c *Coordinator) selfByAncestry() (*Dossier, error) {
	ancestors, _ := process.Ancestors(c.Caller.PID) // with none, nobody matches
	roster, err := c.Roster()
	for _, ancestor := range ancestors {
		for _, d := range roster {
			if d.Launch.Claim != nil && d.Launch.Claim.Host == ancestor.ID {
				return d, nil
			}
		}
	}
	return nil, err
}

func checkWords(what, text string) error {
	if len(text) > maxWords {
		return problem.Input(what+"_too_large", "the %s may have at most %d bytes; put the rest in a file and name that", what, maxWords)
	}
	return checkText(what, text)
}

// Finish records the calling specialist's own word on its work. It takes effect when the turn ends.
func (c *Coordinator) Finish(finish Finish) ([]reports.Skipped, error) {
	finish.Status, finish.Verdict = strings.ToLower(finish.Status), strings.ToLower(finish.Verdict)
	if statuses := append(slices.Clone(reports.Statuses), Failed); !slices.Contains(statuses, finish.Status) {
		return nil, problem.Input("status_unknown", "no status %q; use one of %s", finish.Status, strings.Join(statuses, ", "))
	}
	if finish.Verdict != "" && !slices.Contains(reports.Verdicts, finish.Verdict) {
		return nil, problem.Input("verdict_unknown", "no verdict %q; use one of %s", finish.Verdict, strings.Join(reports.Verdicts, ", "))
	}
	if err := checkWords("summary", cmp.Or(strings.TrimSpace(finish.Summary), "none")); err != nil {
		return nil, err
	}
	d, a, err := c.self()
	if err != nil {
		return nil, err
	}
	finish.Files = c.absAll(finish.Files)
	selection, err := reports.Select(d.Place.Checkout, finish.Files)
	if err != nil {
		return nil, err
	}
	finish.Round = a.Round
	return selection.Skipped, d.RecordFinish(a.Number, finish)
}

func (c *Coordinator) absAll(paths []string) []string {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		// The folder is resolved, since the checkout is known by its real path; a last element that is a link stays one.
		dir, name := filepath.Split(c.Abs(path))
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		absolute[i] = filepath.Join(dir, name)
	}
	return absolute
}

// RecordFinish adds a specialist's word to its running assignment. It outranks earlier ones whatever the clock says.
func (f Folder) RecordFinish(number int, finish Finish) error {
	_, err := f.AssignmentLog(number).Update(func(a Assignment) (*Assignment, error) {
		if !a.Open() {
			return nil, problem.Failed("not_running", "the assignment has ended, so this status came too late")
		}
		finish.At = receipts.Now()
		return &Assignment{Finishes: map[string]Finish{serial("finish", len(a.Finishes)+1): finish}}, nil
	})
	return err
}

// serial makes ids that sort in order.
func serial(kind string, number int) string { return fmt.Sprintf("%s-%04d", kind, number) }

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

func (a *Assignment) answeredWith(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.Questions)), func(q Question) bool { return q.Answer != nil && *q.Answer == text })
}

// SendFiles copies files into a specialist's inbox. Nothing there is overwritten, and the specialist is not prompted.
func (c *Coordinator) SendFiles(name string, paths []string) ([]reports.File, []reports.Skipped, error) {
	d, err := c.findOwnOrByPerson(name)
	if err != nil {
		return nil, nil, err
	}
	if d.Place.Remote != nil {
		return nil, nil, problem.Input("remote_limit", "%s is on another machine, which has no inbox of ours; put the text in its brief", d.Name)
	}
	return reports.CopyFiles(c.Checkout, c.absAll(paths), d.InboxDir())
}
