package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
)

const (
	checkInterval = time.Second
	// mailPatience is how long a worker that has stopped is given for its last mail to come home.
	mailPatience = 15 * time.Second
)

// turn is what this process has seen of the running assignment. A new one reads it all again from the journal.
type turn struct {
	attached, ordered, cancelled bool
	parcels                      assembler
	handled                      map[string]bool // files of mail that were read, and subjects that were posted
	arrived                      map[string]bool // subjects that the other Orca has
	lastArrival                  int64
	outcome                      *outcome
	done                         *orcaclient.Message // the worker_done

	checked time.Time
	sight   error // what the last check found
	quiet   time.Time
}

func (s *session) follow(ctx context.Context, a *specialists.Assignment) error {
	t, place := s.turn, s.d.Place.Remote
	if a == nil {
		return ended{errors.New("its assignment was ended")}
	}
	if err := s.readMail(a); err != nil {
		return err
	}
	switch {
	case t.done != nil:
		return s.conclude(a)
	case a.Cancel != nil && (place.Bare || a.Requests[orderPurpose] == ""):
		return s.giveUp(ctx, a)
	case !t.attached:
		return s.attach(ctx, a)
	case !place.Bare && !t.ordered:
		err := s.order(ctx, a)
		t.ordered = err == nil
		return err
	case a.Cancel != nil && !t.cancelled:
		err := s.post(ctx, a, "cancel", parcel{Cancel: true})
		t.cancelled = err == nil
		return err
	case time.Since(t.checked) > checkInterval:
		t.sight, t.checked = s.watch(ctx, a), time.Now()
	}
	return t.sight
}

// watch ends a turn only on what the other Orca shows, and only after its last mail has had time to arrive.
func (s *session) watch(ctx context.Context, a *specialists.Assignment) error {
	t, place := s.turn, s.d.Place.Remote
	worker, err := s.findWorker(ctx)
	_, left := err.(ended)
	var status orcaclient.AgentStatus
	if err == nil && place.Bare {
		status, err = s.far.AgentStatus(ctx, worker)
	}
	stopped := left || status.State == orcaclient.AgentIdle || a.Cancel != nil && orcaclient.IsGone(err)
	if !stopped || t.quiet.IsZero() {
		t.quiet = time.Now()
	}
	switch {
	case time.Since(t.quiet) < mailPatience && left:
		return nil
	case time.Since(t.quiet) < mailPatience, left:
		return err
	case place.Bare:
		s.end(runners.Turn{Ending: runners.Completed}) // with no status, which makes it unreported
	default:
		s.end(runners.Turn{Ending: runners.Cancelled})
	}
	return nil
}

// giveUp cancels where no envoy has the brief. The drive then abandons the Dispatch.
func (s *session) giveUp(ctx context.Context, a *specialists.Assignment) error {
	if s.d.Place.Remote.Bare && a.Dispatch != "" {
		var status orcaclient.AgentStatus
		worker, err := s.findWorker(ctx)
		if err == nil {
			status, err = s.far.AgentStatus(ctx, worker)
		}
		if err == nil && status.State == orcaclient.AgentWorking {
			_, err = s.far.Send(ctx, orcaclient.SendRequest{Terminal: worker, Text: "\x1b"})
		}
		if err != nil && !orcaclient.IsGone(err) {
			return err
		}
	}
	s.end(runners.Turn{Ending: runners.Cancelled})
	return nil
}

func (s *session) readMail(a *specialists.Assignment) error {
	names, err := receipts.Names(s.d.RemoteMailDir(a.Number))
	for _, name := range names {
		if s.turn.handled[name] || filepath.Ext(name) != ".json" {
			continue
		}
		var message orcaclient.Message
		content, err := os.ReadFile(filepath.Join(s.d.RemoteMailDir(a.Number), name))
		if err = cmp.Or(err, json.Unmarshal(content, &message)); err != nil {
			return err
		}
		s.turn.handled[name] = true
		if message.Type == orcaclient.MailWorkerDone && message.Details().Rejection == nil {
			s.turn.done = &message
		}
		if whole, err := s.turn.parcels.add(message); err != nil {
			return err
		} else if whole != nil {
			if err := s.receive(*whole); err != nil {
				return err
			}
		}
	}
	return err
}

func (s *session) receive(p parcel) error {
	place := s.d.Place.Remote
	switch {
	case p.Started != nil:
		place.Agent = p.Started.Agent
		defer s.observe(p.Started.Started) // after the note, so that the receipt names the tab
		return s.note()
	case p.Outcome != nil:
		s.turn.outcome, place.Agent = p.Outcome, cmp.Or(p.Outcome.Agent, place.Agent)
		return s.note()
	case p.Person != nil && *p.Person != "":
		s.observe(runners.Blocked{Question: *p.Person + " (on " + place.Environment + ")"})
	case p.Person != nil:
		s.observe(runners.Unblocked{})
	}
	return nil
}

// conclude stores the report itself, since its files, changes and revision are of the other checkout.
func (s *session) conclude(a *specialists.Assignment) error {
	result := s.turn.outcome
	switch {
	case s.d.Place.Remote.Bare:
		s.announceBare(a)
		result = bareOutcome(*s.turn.done)
	case result == nil:
		result = &outcome{Report: reports.Report{Ending: string(runners.Failed), Error: "its report did not come home: " + s.turn.done.Body}}
	}
	report := result.Report
	if report.Status != "" && a.LastFinish() == nil {
		if err := s.d.RecordFinish(a.Number, specialists.Finish{Status: report.Status, Verdict: report.Verdict, Summary: report.Summary}); err != nil {
			return err
		}
	}
	if err := result.save(s.d, a); err != nil {
		return err
	}
	s.end(runners.Turn{Ending: runners.Ending(report.Ending), Error: report.Error, Usage: runners.Usage{Cost: report.Cost}})
	return nil
}

func bareOutcome(done orcaclient.Message) *outcome {
	report := reports.Report{Ending: string(runners.Completed), Status: specialists.Failed, Summary: done.Subject, Text: done.Body}
	if done.Details().Outcome == "succeeded" {
		report.Status = reports.Done
	}
	if path := done.Details().ReportPath; path != "" {
		report.Gaps = []reports.Gap{{Kind: reports.GapMissing, Detail: "the worker names " + path + " on its own machine, which was not fetched"}}
	}
	return &outcome{Report: report}
}

func (o *outcome) save(d *specialists.Dossier, a *specialists.Assignment) error {
	folder, err := os.MkdirTemp(d.StateDir(), "files-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	draft := reports.Draft{Report: o.Report, Earlier: o.Earlier, Workspace: folder}
	draft.Specialist, draft.Assignment, draft.Task, draft.Dispatch = d.Name, a.Number, a.Task.ID, a.Dispatch
	verify := func(what, content, digest string) {
		if digest != "" && reports.Digest(content) != digest {
			draft.Gaps = append(draft.Gaps, reports.Gap{Kind: reports.GapAltered, Detail: what + " does not match the digest that it had on the other machine"})
		}
	}
	verify("the answer", o.Report.Text, o.Report.Digest)
	for _, file := range o.Report.Files {
		content, sent := o.Files[file.Path]
		if !sent || !filepath.IsLocal(file.Path) {
			draft.Skipped = append(draft.Skipped, reports.Skipped{Path: file.Path, Reason: fmt.Sprintf("it stays on the other machine, as %s", file.Copy)})
			continue
		}
		verify(file.Path, string(content), file.Digest)
		if err := receipts.WriteFile(filepath.Join(folder, file.Path), content); err != nil {
			return err
		}
		draft.Attached = append(draft.Attached, filepath.Join(folder, file.Path))
	}
	_, err = reports.Save(d.ReportDir(a.Number), draft)
	return err
}
