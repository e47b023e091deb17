package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

const (
	heartbeatInterval = 4 * time.Minute // Orca asks for one every five
	// replyPoll is how soon an answer is noticed that the coordinator gave through Orca's own CLI. Ours arrive at once.
	replyPoll = 3 * time.Second
)

// reachOrca returns the client and this tab as Orca knows it now.
func (h *host) reachOrca(ctx context.Context, d *specialists.Dossier) (*orcaclient.Client, orcaclient.Caller, error) {
	orca, err := h.c.Orca(ctx)
	if err != nil {
		return nil, orcaclient.Caller{}, err
	}
	terminal, err := d.FindTerminal(ctx, orca)
	return orca, terminal.Caller(), err
}

// insist repeats a call through an outage, until Orca has done it or refused it for good.
func (h *host) insist(ctx context.Context, d *specialists.Dossier, call func(*orcaclient.Client, orcaclient.Caller) error) error {
	policy := backoff.NewExponentialBackOff(backoff.WithInitialInterval(100*time.Millisecond), backoff.WithMaxInterval(3*time.Second), backoff.WithMaxElapsedTime(0))
	return backoff.Retry(func() error {
		orca, self, err := h.reachOrca(ctx, d)
		if err == nil {
			err = call(orca, self)
		}
		if err == nil || orcaclient.IsPassing(err) {
			return err
		}
		// A restart between the two calls can change the handle, and Orca then refuses the sender.
		if _, now, lost := h.reachOrca(ctx, d); orcaclient.IsPassing(lost) || lost == nil && now.Handle != self.Handle {
			return err
		}
		return backoff.Permanent(err)
	}, backoff.WithContext(policy, ctx))
}

func payload(a *specialists.Assignment) orcaclient.Payload {
	return orcaclient.Payload{TaskID: a.Task.ID, DispatchID: a.Dispatch}
}

// beat sends the heartbeats that the preamble asks of the model. One that is lost is made up for by the next.
func (h *host) beat(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeatInterval):
		}
		if orca, self, err := h.reachOrca(ctx, d); err == nil {
			_, _ = orca.SendMail(ctx, orcaclient.MailRequest{
				RequestID: orcaclient.NewRequestID(), From: self, Type: orcaclient.MailHeartbeat, Subject: "alive", Payload: payload(a),
			})
		}
	}
}

// relayQuestion posts a question in the Run, and takes the answer from there if it is not given through us first.
func (h *host) relayQuestion(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment, id string) {
	question := a.Questions[id]
	err := h.insist(ctx, d, func(orca *orcaclient.Client, self orcaclient.Caller) error {
		for {
			var answer orcaclient.Answer
			var err error
			if question.Message != "" {
				answer, err = orca.Ask(ctx, orcaclient.AskRequest{From: self, Resume: question.Message})
			} else {
				err = d.Mutate(a.Number, id, func(requestID string) (err error) {
					answer, err = orca.Ask(ctx, orcaclient.AskRequest{RequestID: requestID, From: self, Question: question.Text, Options: question.Options})
					return err
				})
			}
			if err != nil {
				return err
			}
			if question.Message == "" || answer.Answered {
				err = d.AmendQuestion(a.Number, id, func(q *specialists.Question) {
					q.Message, q.Relayed = answer.QuestionID, answer.Answered
					if answer.Answered {
						q.Answer = cmp.Or(q.Answer, &answer.Text)
					}
				})
			}
			if question.Message = answer.QuestionID; err != nil || answer.Answered {
				return err
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(replyPoll):
			}
		}
	})
	if err != nil && ctx.Err() == nil {
		h.log.Error("cannot put a question to Orca; the owner still gets it from the journal", "error", err)
	}
}

// reportToOrca settles the Dispatch with the worker's own status. It never makes one up: with none, the ending is unreported.
func (h *host) reportToOrca(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment, report reports.Report, hasTools bool) specialists.Settlement {
	finish := a.LastFinish()
	if finish == nil && !hasTools && report.Status != "" {
		finish = &specialists.Finish{Status: report.Status, Summary: report.Summary}
	}
	evidence := "the worker ended its turn without finish or worker_done"
	settled := false
	err := h.insist(ctx, d, func(orca *orcaclient.Client, self orcaclient.Caller) (refusal error) {
		if finish != nil {
			if refusal = sendDone(ctx, orca, self, d, a, *finish, report); refusal == nil {
				settled, evidence = true, "Orca accepted the worker's own worker_done"
				return nil
			}
			if orcaclient.IsPassing(refusal) {
				return refusal
			}
		}
		byHand, err := reportedByHand(ctx, orca, self, a, report.Path)
		if err != nil || len(byHand) == 0 {
			return cmp.Or(err, refusal)
		}
		settled, evidence = true, "the worker sent its worker_done itself"
		if finish != nil && outranks(*finish, byHand[len(byHand)-1]) {
			byHand = append(byHand, *finish)
		}
		for _, word := range byHand {
			err = errors.Join(err, d.RecordFinish(a.Number, word))
		}
		return err
	})
	if err != nil && !settled {
		evidence = "the worker's status did not reach Orca: " + err.Error()
	}
	if settled || report.Ending != string(runners.Completed) {
		return specialists.Settlement{Evidence: evidence}
	}
	return specialists.Settlement{Ending: runners.Unreported, Evidence: evidence}
}

// outranks reports whether a finish came after a worker_done that was sent by hand. Orca's times are whole seconds;
// within one, the word that claims less stands.
func outranks(finish, byHand specialists.Finish) bool {
	if at := finish.At.Truncate(time.Second); !at.Equal(byHand.At) {
		return at.After(byHand.At)
	}
	return !succeeded(finish) || succeeded(byHand)
}

func succeeded(finish specialists.Finish) bool {
	return finish.Status == reports.Done || finish.Status == reports.DoneWithConcerns
}

func sendDone(ctx context.Context, orca *orcaclient.Client, self orcaclient.Caller, d *specialists.Dossier, a *specialists.Assignment, finish specialists.Finish, report reports.Report) error {
	done := payload(a)
	done.Outcome, done.ReportPath = "failed", report.Path
	if succeeded(finish) {
		done.Outcome = "succeeded"
	}
	for _, change := range report.Changed {
		if change.Written && len(done.FilesModified) < reports.MaxFiles {
			done.FilesModified = append(done.FilesModified, change.Path)
		}
	}
	// The handle is part of the request, so one that changed needs a request of its own. Orca accepts only one.
	return d.Mutate(a.Number, "worker_done from "+self.Handle, func(requestID string) error {
		_, err := orca.SendMail(ctx, orcaclient.MailRequest{
			RequestID: requestID, From: self, Type: orcaclient.MailWorkerDone, Subject: finish.Status, Payload: done,
			Body: textfile.OneLine(cmp.Or(finish.Summary, report.Text, finish.Status), 2000),
		})
		return err
	})
}

// reportedByHand returns, oldest first, the worker_done messages that this pane sent for a Dispatch that one of them settled.
// Orca rejects all but the first, and keeps them; the last is still the worker's word.
func reportedByHand(ctx context.Context, orca *orcaclient.Client, self orcaclient.Caller, a *specialists.Assignment, reportPath string) ([]specialists.Finish, error) {
	tasks, err := orca.ListTasks(ctx, a.Task.Run)
	i := slices.IndexFunc(tasks, func(task orcaclient.Task) bool { return task.ID == a.Task.ID })
	if err != nil || i < 0 {
		return nil, err
	}
	first, reported := tasks[i].Report()
	if !reported {
		return nil, nil
	}
	word := func(outcome, body, sent string) specialists.Finish {
		finish := specialists.Finish{Status: specialists.Failed, Summary: body, Round: a.Round}
		if finish.At, _ = time.Parse(time.RFC3339, sent); outcome == "succeeded" { // with no time, a finish outranks it
			finish.Status = reports.Done
		}
		return finish
	}
	mail, err := orca.Inbox(ctx, "run:"+a.Task.Run, 200)
	var words []specialists.Finish
	firstSent := ""
	for _, message := range mail { // newest first
		if message.ID == first.MessageID {
			firstSent = message.CreatedAt
			break
		}
		details := message.Details()
		ours := details.ReportPath == reportPath
		if details.DispatchID == a.Dispatch && details.Outcome != "" && !ours && (orcaclient.SamePane(message.SenderPaneKey, self.PaneKey) || message.From == self.Handle) {
			words = append(words, word(details.Outcome, message.Body, message.CreatedAt))
		}
	}
	words = append(words, word(first.Outcome, first.Body, firstSent))
	slices.Reverse(words)
	return words, err
}
