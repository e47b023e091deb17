package plans

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/surface"
)

// revisionMark stands in a packet for the revision, which is looked up after the packet is written.
const revisionMark = "\x00revision"

// attempt is one assignment for a step. It holds copies of all that it needs, so it runs beside the machine.
type attempt struct {
	*Job
	c        *specialists.Coordinator
	request  specialists.Request // its Brief is the bare packet
	inputs   []outcome
	revision reports.Revision // the latest known
	since    reports.Revision // what a judge is shown the changes from
	judged   []string         // the globs that its verdict is about
	diffPath string
	concern  string // the id of the one that the run knows of

	tell                func(event)
	withdrawn, stopping atomic.Bool
}

func (d *drive) newAttempt(ctx context.Context, s *step) *attempt {
	agent, number, subject := d.m.agent(s), s.attempt, d.m.subject(s)
	a := &attempt{
		Job: s.Job, c: d.owner, revision: d.m.revision, since: cmp.Or(s.verdictAt, d.origin.Base), judged: subject.Write,
		diffPath: filepath.Join(d.dir, "diffs", fmt.Sprintf("%s-%d.diff", s.ID, number)),
		request: specialists.Request{
			Name: d.m.specialist(s), Brief: d.m.packet(s, reports.Revision{Commit: revisionMark}),
			Key: fmt.Sprintf("plan-%s-%s-%d", d.ID, s.ID, number), Errand: d.ID, Endpoint: specialists.Wait,
			Role: s.Role, Runner: agent.Runner, Model: agent.Model, Effort: agent.Effort, Write: append([]string{}, s.Write...),
			Checks: s.Checks, TimeLimit: s.TimeLimit, Target: d.m.Target, Project: d.m.Project, On: s.On,
			Supervise: d.m.Target != string(surface.Task), WantStatus: true, Resume: true,
		},
		tell: func(e event) {
			if e.Step, e.Attempt = s.ID, number; ctx.Err() == nil {
				select {
				case d.news <- e:
				case <-ctx.Done():
				}
			}
		},
	}
	a.withdrawn.Store(s.withdrawn)
	if s.question != nil {
		a.concern = strings.TrimPrefix(s.question.ID, fmt.Sprintf("%s/%d/", s.ID, number))
	}
	if s.Note != "" && s.Judges && s.verdictAt.Tree == "" {
		a.since = d.m.beforeIncrement(subject, d.origin.Base)
	}
	inputs := d.m.inputs(s)
	if s.last != nil && s.last.Report != "" && s.last.Name != a.request.Name {
		inputs = append(inputs, s) // a replacement gets what its predecessor left
	}
	for _, input := range inputs {
		a.inputs = append(a.inputs, *input.last)
	}
	return a
}

// beforeIncrement is the revision at which the increment before this one was graded.
func (m *machine) beforeIncrement(increment *step, base reports.Revision) reports.Revision {
	if len(increment.Needs) == 0 {
		return base
	}
	return cmp.Or(m.byID[increment.Needs[len(increment.Needs)-1]].verdictAt, base)
}

// run records the assignment unless that was done before, and follows it to its ending.
func (a *attempt) run(ctx context.Context) *outcome {
	for {
		ticket, err := a.record(ctx)
		if err != nil { // a write that reported a failure may have been made
			ticket, _ = a.recorded()
		}
		switch {
		case ticket != nil:
			return a.follow(ctx, *ticket)
		case !problem.Is(err, "concurrency_limit") || ctx.Err() != nil:
			cause := problem.From(err)
			if len(cause.Next) > 0 {
				return &outcome{Ending: endingRefused, Error: cause.Message + " (next: " + strings.Join(cause.Next, " ") + ")"}
			}
			return &outcome{Ending: endingRefused, Error: cause.Message}
		}
		time.Sleep(deathPoll) // other work has the room, and will end
	}
}

// recorded returns the assignment under the attempt's key, or nil.
func (a *attempt) recorded() (*specialists.Ticket, error) {
	d, assignment, err := a.c.ByKey(a.request.Key)
	if assignment == nil {
		return nil, err
	}
	return &specialists.Ticket{Folder: d.Folder, Number: assignment.Number}, err
}

func (a *attempt) record(ctx context.Context) (*specialists.Ticket, error) {
	// Looking first matters: under the key of an operation that did nothing, a request would be a second attempt.
	if ticket, err := a.recorded(); ticket != nil || err != nil {
		return ticket, err
	}
	if a.withdrawn.Load() {
		return nil, problem.Failed(string(runners.Cancelled), "it was withdrawn before it began")
	}
	request := a.request
	var err error
	if request.Brief, err = a.brief(ctx); err != nil {
		return nil, err
	}
	d, err := a.c.Find(request.Name)
	switch {
	case problem.Is(err, "specialist_unknown"):
	case err != nil:
		return nil, err
	case d.State() != specialists.Exited || d.Closed.IsZero() && d.Conversation.ID != "":
		request.Model, request.Effort = "", "" // it keeps what it has, which the user may have approved
		return a.c.RecordSend(ctx, request)
	default:
		request.Brief += "\n\nYou replace a specialist that is gone (" + d.Launch.Exit.Reason + "). What it did is still in the checkout."
	}
	return a.c.RecordStart(ctx, request)
}

// follow passes on what the assignment needs while it is open, such as the answer to a question.
func (a *attempt) follow(ctx context.Context, ticket specialists.Ticket) *outcome {
	var last *specialists.Dossier
	var cancelled bool
	request := specialists.Request{Endpoint: specialists.Wait, Progress: func(dossiers []*specialists.Dossier) {
		last = dossiers[0]
		if next := last.Next(); next != nil && next.Number == ticket.Number {
			a.relay(last.Concern(next))
			if a.withdrawn.Load() && !cancelled {
				_, err := a.c.Cancel(ctx, last.ID)
				cancelled = err == nil
			}
		}
	}}
	for ctx.Err() == nil {
		receipt, err := a.c.Follow(ctx, ticket, request)
		switch {
		case receipt != nil && receipt.Report != nil:
			_ = receipt.Acknowledge() // in the owner's place; unrecorded, the ending only shows as undelivered
			return a.observe(last, *receipt.Report)
		case err == nil:
		case a.stopping.Load() && problem.From(err).Kind == problem.KindUnknown, // a stop does not wait for recovery
			last != nil && last.Next() == nil, problem.Is(err, "journal_damaged"): // its ending cannot be read
			return &outcome{Ending: endingUnknown, Error: err.Error()}
		}
		time.Sleep(deathPoll)
	}
	return nil
}

func (a *attempt) relay(concern *specialists.Concern) {
	var posted specialists.Posted
	if concern != nil {
		posted = specialists.Post(concern.ID, concern.Problem)
	}
	if posted.ID != a.concern {
		a.concern = posted.ID
		a.tell(event{Concern: &posted})
	}
}
