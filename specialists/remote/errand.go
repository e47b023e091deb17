package remote

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

const (
	heartbeatInterval = 4 * time.Minute
	maxFileBytes      = 16 << 20 // of a report's files that travel; the rest stay where they are
)

// errand is one Dispatch, as the envoy serves it.
type errand struct {
	c          *specialists.Coordinator
	payload    orcaclient.Payload
	capability string

	parcels   assembler
	seen      int64 // the sequence number of the last message
	order     *order
	cancelled bool
	announced bool
	person    string
	sent      int
}

func (e *errand) serve(ctx context.Context) error {
	for e.order == nil && pause(ctx, lookInterval) {
		if err := e.readMail(ctx); err != nil {
			return e.report(ctx, failure(err))
		}
	}
	if e.order == nil {
		return ctx.Err()
	}
	result, err := e.work(ctx)
	if err != nil {
		result = failure(err)
	}
	if d, err := e.c.FindOwn(e.order.Name); err == nil {
		result.Agent = paneOf(d)
	}
	return e.report(ctx, result)
}

func paneOf(d *specialists.Dossier) specialists.Pane {
	if claim := d.Launch.Claim; claim != nil {
		return specialists.Pane{Key: claim.Pane, Terminal: claim.Terminal}
	}
	return specialists.Pane{}
}

func failure(cause error) *outcome {
	return &outcome{Report: reports.Report{Ending: string(runners.Failed), Error: problem.From(cause).Message}}
}

// insist repeats a call until Orca has done it or refused it for good.
func (e *errand) insist(ctx context.Context, call func(*orcaclient.Client, orcaclient.Caller) error) error {
	for {
		orca, err := e.c.Orca(ctx)
		if err == nil {
			var self orcaclient.Terminal
			if self, err = orca.ResolvePane(ctx, e.c.Getenv("ORCA_PANE_KEY"), e.c.Getenv("ORCA_TERMINAL_HANDLE")); err == nil {
				err = call(orca, self.Caller())
			}
		}
		// Orca says operation_unknown of a report that is queued, and that home has not yet confirmed.
		if !orcaclient.IsPassing(err) || orcaclient.CodeOf(err) == "operation_unknown" || !pause(ctx, time.Second) {
			return err
		}
	}
}

func (e *errand) readMail(ctx context.Context) error {
	var mail []orcaclient.Message
	err := e.insist(ctx, func(orca *orcaclient.Client, _ orcaclient.Caller) (err error) {
		mail, err = orca.InboxAfter(ctx, "dispatch:"+e.payload.DispatchID, e.seen)
		return err
	})
	for _, message := range mail {
		e.seen = message.Sequence
		if whole, err := e.parcels.add(message); err != nil {
			return err
		} else if whole != nil {
			e.order, e.cancelled = cmp.Or(e.order, whole.Order), e.cancelled || whole.Cancel
		}
	}
	return err
}

func (e *errand) mail(ctx context.Context, message orcaclient.MailRequest) error {
	message.RequestID, message.Capability = cmp.Or(message.RequestID, orcaclient.NewRequestID()), e.capability
	message.Payload.TaskID, message.Payload.DispatchID = e.payload.TaskID, e.payload.DispatchID
	return e.insist(ctx, func(orca *orcaclient.Client, self orcaclient.Caller) (err error) {
		message.From = self
		_, err = orca.SendMail(ctx, message)
		return err
	})
}

func (e *errand) post(ctx context.Context, kind string, p parcel) error {
	e.sent++
	mail, err := p.split(fmt.Sprint(kind, "-", e.sent))
	for _, message := range mail {
		if err := e.mail(ctx, message); err != nil {
			return err
		}
	}
	return err
}

// record journals the order under the Dispatch's id. A change of charter was approved at home.
func (e *errand) record(ctx context.Context) (*specialists.Ticket, error) {
	o := e.order
	r := specialists.Request{
		Name: o.Name, Brief: o.Brief, Preface: o.Preface, Key: e.payload.DispatchID, Endpoint: specialists.Wait, WantStatus: true,
		Responsibility: o.Charter.Responsibility, Deliverable: o.Charter.Deliverable, Role: o.Charter.Role, Delegates: o.Charter.Delegates,
		Write: append([]string{}, o.Write...), Runner: o.Runner, Model: o.Settings.Model, Effort: o.Settings.Effort, CostLimit: o.CostLimit,
	}
	if d, err := e.c.FindOwn(o.Name); err != nil || d.State() == specialists.Exited && d.Conversation.ID == "" {
		r.Target = "orca"
		return e.c.RecordStart(ctx, r)
	}
	ticket, err := e.c.RecordSend(ctx, r)
	if problem.Is(err, "charter_change") {
		next := problem.From(err).Next
		if _, err = e.c.Approve(specialists.Approval{Subject: next[len(next)-1], InDialog: true}); err == nil {
			return e.c.RecordSend(ctx, r)
		}
	}
	return ticket, err
}

// work sees the assignment to its ending, and relays what happens on the way.
func (e *errand) work(ctx context.Context) (*outcome, error) {
	if e.cancelled {
		return &outcome{Report: reports.Report{Ending: string(runners.Cancelled)}}, nil
	}
	ticket, err := e.record(ctx)
	if err != nil {
		return nil, err
	}
	// This opens the tab. Whatever else it has to say is in the journal too.
	if receipt, err := e.c.Follow(ctx, *ticket, specialists.Request{Endpoint: specialists.Handoff, Timeout: time.Millisecond}); receipt == nil {
		return nil, err
	}
	watcher := receipts.Watch(ticket.Dir)
	defer watcher.Close()
	asked := map[string]bool{}
	for beat := time.Now(); ; {
		d, err := ticket.Load()
		if err != nil {
			return nil, err
		}
		a, err := d.Assignment(ticket.Number)
		if err = cmp.Or(err, e.readMail(ctx)); err != nil {
			return nil, err
		}
		if err := e.relay(ctx, d, a); err != nil {
			return nil, err
		}
		switch {
		case !a.Open():
			return e.collect(d.ID, a.Number)
		case a.Held():
			mismatch := fmt.Errorf("it should run %s, but %s; it never got the brief", a.Hold.Wanted, cmp.Or(a.Hold.Refusal, "the runner there has "+a.Hold.Effective.String()))
			_, err := e.c.Cancel(ctx, d.ID)
			return nil, cmp.Or(err, mismatch)
		case e.cancelled && a.Cancel == nil:
			_, _ = e.c.Cancel(ctx, d.ID) // the journal shows how that went
		case time.Since(beat) > heartbeatInterval:
			beat = time.Now()
			_ = e.mail(ctx, orcaclient.MailRequest{Type: orcaclient.MailHeartbeat, Subject: "alive"}) // the next makes up for it
		}
		for id, question := range a.Questions {
			if !asked[id] {
				asked[id] = true
				go e.ask(ctx, d.Folder, a.Number, id, question)
			}
		}
		if err := watcher.Wait(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// relay tells home of the start, and of whatever only a person on this machine can clear.
func (e *errand) relay(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment) error {
	if begun := a.Started; begun != nil && !e.announced {
		e.announced = true
		event := runners.Started{Turn: begun.Turn, Delivery: begun.Delivery, Model: a.Effective().Model, Effort: a.Effective().Effort}
		if err := e.post(ctx, "start", parcel{Started: &started{event, paneOf(d)}}); err != nil {
			return err
		}
	}
	person := d.Activity.Question
	if concern := d.Concern(a); person == "" && concern != nil && concern.Decider != problem.Coordinator && !a.Held() {
		person = concern.Message
	}
	if person == e.person {
		return nil
	}
	e.person = person
	return e.post(ctx, "person", parcel{Person: &person})
}

// ask puts a question to the coordinator, and gives the specialist the answer, or why there will be none.
func (e *errand) ask(ctx context.Context, folder specialists.Folder, number int, id string, question specialists.Question) {
	request := orcaclient.AskRequest{RequestID: orcaclient.NewRequestID(), Question: question.Text, Options: question.Options, Capability: e.capability}
	var answer orcaclient.Answer
	for !answer.Answered && (request.Resume == "" || pause(ctx, time.Second)) {
		err := e.insist(ctx, func(orca *orcaclient.Client, self orcaclient.Caller) (err error) {
			request.From = self
			answer, err = orca.Ask(ctx, request)
			return err
		})
		if request.Resume = answer.QuestionID; err != nil {
			answer = orcaclient.Answer{Answered: true, Text: "Your question did not reach the coordinator: " + err.Error()}
		}
	}
	if answer.Answered {
		_ = folder.AmendQuestion(number, id, func(q *specialists.Question) { q.Answer = cmp.Or(q.Answer, &answer.Text) }) // unanswered, it times out
	}
}

func (e *errand) collect(id string, number int) (*outcome, error) {
	delivered, err := e.c.Report(id, number)
	if err != nil {
		return nil, err
	}
	result := &outcome{Report: delivered.Report, Files: map[string][]byte{}}
	if result.Report.Text, err = delivered.Whole(); err != nil {
		return nil, err
	}
	earlier, _ := os.ReadFile(delivered.EarlierPath) // most reports have none
	result.Earlier = string(earlier)
	room := int64(maxFileBytes)
	for _, file := range delivered.Files {
		if file.Bytes > room {
			continue
		}
		if content, err := os.ReadFile(file.Copy); err == nil { // home names a file that did not travel
			result.Files[file.Path], room = content, room-file.Bytes
		}
	}
	return result, delivered.Acknowledge()
}

// report sends the outcome, and then settles the Dispatch. Only the specialist's own status makes that a success.
func (e *errand) report(ctx context.Context, result *outcome) error {
	if err := e.post(ctx, "report", parcel{Outcome: result}); err != nil {
		return err
	}
	report, done := result.Report, orcaclient.Payload{Outcome: "failed"}
	if report.Ending == string(runners.Completed) && slices.Contains([]string{reports.Done, reports.DoneWithConcerns}, report.Status) {
		done.Outcome = "succeeded"
	}
	return e.mail(ctx, orcaclient.MailRequest{
		Type: orcaclient.MailWorkerDone, Subject: cmp.Or(report.Status, report.Ending), Payload: done,
		Body: textfile.OneLine(cmp.Or(report.Summary, report.Error, report.Text, report.Ending), 2000),
	})
}
