// Package remote runs a specialist on another machine, over Orca's federation.
//
// Orca attaches a remote Dispatch only by typing into a terminal. So the terminal that it gets is an [Envoy]: a small
// program of ours that takes the typed preamble, and runs an ordinary specialist beside it. Briefs and reports travel
// as the Dispatch's own mail, which both Orcas keep while the link is down. Where orca-delegate is not installed,
// the terminal is the agent's own, and only what Orca relays of it is known.
package remote

import (
	"context"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
)

const lookInterval = 300 * time.Millisecond

// New returns the adapter with which a host at home stands in for a remote specialist's agent.
func New(c *specialists.Coordinator, folder specialists.Folder) runners.Runner {
	return runner{c, folder}
}

type runner struct {
	c      *specialists.Coordinator
	folder specialists.Folder
}

// Traits has a live scope because each order carries its own.
func (runner) Traits() runners.Traits     { return runners.Traits{LiveScope: true} }
func (runner) Check(runners.Launch) error { return nil }

// Salvage finds nothing: a host that is killed here is started again, and reads the mail itself.
func (runner) Salvage(runners.Conversation, int64, runners.Prompt) (runners.Turn, bool) {
	return runners.Turn{}, false
}

func (r runner) Open(_ runners.Launch, observe func(runners.Event)) (runners.Session, error) {
	s := &session{runner: r, observe: observe, orders: make(chan func(), 8)}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go s.run(ctx)
	return s, nil
}

// session's fields after stop belong to the goroutine in run.
type session struct {
	runner
	observe func(runners.Event)
	orders  chan func()
	stop    context.CancelFunc

	d      *specialists.Dossier
	far    *orcaclient.Client
	turn   *turn
	ready  bool // the host has been told so
	unsure runners.Unsure
}

// Deliver takes the prompt from the journal, where its Task and its terms are too.
func (s *session) Deliver(runners.Prompt) error {
	s.orders <- func() { s.turn = &turn{parcels: assembler{}, handled: map[string]bool{}, arrived: map[string]bool{}} }
	return nil
}

// Interrupt has nothing to add: the cancellation is in the journal.
func (*session) Interrupt() error           { return nil }
func (*session) Steer(runners.Prompt) error { return runners.ErrUnsupported }

// Configure leaves the model to the order: the host over there reads it back, and holds the brief on a mismatch.
func (s *session) Configure(string, string) error {
	s.orders <- func() { s.ready = false }
	return nil
}

func (s *session) Close() error {
	s.stop()
	return nil
}

// ended is a fact that ends the session, as opposed to a failure that may pass.
type ended struct{ error }

func (s *session) run(ctx context.Context) {
	reason := "it is no longer followed"
	for ctx.Err() == nil {
		err := s.step(ctx)
		if final, over := err.(ended); over {
			reason = final.Error()
			break
		}
		s.doubt(err)
		select {
		case order := <-s.orders:
			order()
		case <-time.After(lookInterval):
		case <-ctx.Done():
		}
	}
	for len(s.orders) > 0 {
		(<-s.orders)()
	}
	if s.turn != nil {
		s.end(runners.Turn{Ending: runners.AgentExited, Error: reason})
	}
	s.observe(runners.Exited{Reason: reason})
}

func (s *session) step(ctx context.Context) error {
	d, err := s.folder.Read()
	if err != nil {
		return err
	}
	if s.d = d; s.far == nil {
		if s.far, err = s.c.PairedOrca(ctx, d.Place.Remote.Environment); err != nil {
			return err
		}
	}
	switch {
	case s.turn != nil:
		return s.follow(ctx, d.Running())
	case s.ready || d.Next() == nil || d.Running() != nil:
		return nil
	case d.Place.Remote.Worker.Key == "":
		err = s.openWorker(ctx)
	default:
		_, err = s.findWorker(ctx)
	}
	if s.ready = err == nil; s.ready {
		s.observe(runners.Ready{})
	}
	return err
}

// unconfirmed is a prompt that may have arrived.
type unconfirmed struct{ error }

// doubt reports a failure as not knowing, and says when that is over.
func (s *session) doubt(err error) {
	var now runners.Unsure
	if _, typed := err.(unconfirmed); typed {
		now = runners.Unsure{Code: runners.Unconfirmed, Reason: err.Error()}
	} else if err != nil {
		now = runners.Unsure{Code: runners.OutOfSight, Reason: err.Error()}
	}
	if now.Code != s.unsure.Code {
		s.unsure = now
		s.observe(now)
	}
}

func (s *session) end(turn runners.Turn) {
	s.turn, s.ready = nil, false
	s.observe(runners.Ended{Turn: turn})
}

// note journals what was learnt of the place.
func (s *session) note() error {
	return s.d.SpecialistLog().Append(specialists.Specialist{Place: s.d.Place})
}
