package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
)

// orderPurpose is journaled before the order is posted. Without it, the envoy cannot have the brief.
const orderPurpose = "order"

// coordinator returns the home Orca, and the pane whose Run the assignment belongs to.
func (s *session) coordinator(ctx context.Context, a *specialists.Assignment) (*orcaclient.Client, orcaclient.Caller, error) {
	home, err := s.c.Orca(ctx)
	if err != nil {
		return nil, orcaclient.Caller{}, err
	}
	terminal, err := home.ResolvePane(ctx, a.Terms.Supervisor, "")
	return home, terminal.Caller(), err
}

// attach makes the Dispatch, or finds out what became of the one that was asked for.
func (s *session) attach(ctx context.Context, a *specialists.Assignment) error {
	home, err := s.c.Orca(ctx)
	if err != nil {
		return err
	}
	if a.Dispatch == "" {
		return s.dispatch(ctx, a)
	}
	worker, err := home.ShowWorker(ctx, a.Dispatch) // this also brings home up to date with the other Orca
	switch state := worker.Worker; {
	case err != nil:
		return err
	case state.State == "ready", state.State == "succeeded", a.Started != nil, a.Requests[orderPurpose] != "":
		s.turn.attached = true
		if s.d.Place.Remote.Bare {
			s.announceBare(a)
		}
	case state.State == "failed" && (!s.d.Place.Remote.Bare || state.Stage != "dispatch_input"):
		s.end(runners.Turn{Ending: runners.Failed, Error: "Orca could not attach the worker, which never got the brief: " + state.LastError})
	case state.State == "starting" || !s.d.Place.Remote.Bare:
		return fmt.Errorf("its Dispatch is %s at %s", state.State, state.Stage)
	default:
		return unconfirmed{fmt.Errorf("its Dispatch is %s at %s, and the agent may have the Task (%s)", state.State, state.Stage, state.LastError)}
	}
	return nil
}

// announceBare rests on Orca, which calls a worker ready only after it saw the agent go to work.
func (s *session) announceBare(a *specialists.Assignment) {
	if a.Started == nil {
		s.observe(runners.Started{Delivery: runners.Unverified})
	}
}

// dispatch has Orca type its preamble into the worker. A Task takes one Dispatch, so no repeat can type it twice.
func (s *session) dispatch(ctx context.Context, a *specialists.Assignment) error {
	home, from, err := s.coordinator(ctx, a)
	if err != nil {
		return err
	}
	made, err := home.ShowDispatch(ctx, a.Task.ID)
	if err != nil {
		return err
	}
	if made != nil {
		if err := specialists.Point(s.c.DispatchPointer(made.ID), s.d.ID, a.Number); err != nil {
			return err
		}
		return s.d.AssignmentLog(a.Number).Append(specialists.Assignment{Dispatch: made.ID})
	}
	worker, err := s.findWorker(ctx)
	if err != nil {
		return err
	}
	place := s.d.Place.Remote
	if status, err := s.far.AgentStatus(ctx, worker); err != nil || !status.Running {
		return cmp.Or(err, fmt.Errorf("%s does not yet recognise its tab", place.Environment))
	}
	if err := specialists.Point(s.c.DispatchPointer(a.Task.ID), s.d.ID, a.Number); err != nil {
		return err
	}
	var receipt orcaclient.WorkerStarted
	err = s.d.Mutate(a.Number, "worker-start in "+worker, func(requestID string) (err error) {
		receipt, err = home.StartWorker(ctx, orcaclient.StartWorkerRequest{
			RequestID: requestID, From: from, Run: a.Task.Run, Task: a.Task.ID, On: place.Environment, Worktree: "id:" + place.Workspace, Terminal: worker,
		})
		return err
	})
	switch {
	case err == nil || receipt.DispatchID != "":
		return s.dispatch(ctx, a)
	case !orcaclient.IsPassing(err):
		s.end(runners.Turn{Ending: runners.Failed, Error: "the worker never got the brief: " + err.Error()})
		return nil
	}
	return err
}

func (s *session) order(ctx context.Context, a *specialists.Assignment) error {
	prompt, err := s.d.Prompt(a)
	if err != nil || a.Started != nil {
		return err
	}
	return s.d.Mutate(a.Number, orderPurpose, func(string) error {
		return s.post(ctx, a, "order", parcel{Order: &order{
			Name: s.d.Name, Runner: s.d.Runner, Preface: prompt.Header, Brief: prompt.Brief,
			Charter: s.d.Charter, Write: a.Terms.Write, Settings: a.Wanted(), CostLimit: a.Terms.CostLimit,
		}})
	})
}

// post hands a parcel to the home Orca, which relays it when it can.
func (s *session) post(ctx context.Context, a *specialists.Assignment, name string, p parcel) error {
	home, from, err := s.coordinator(ctx, a)
	mail, splitErr := p.split(name)
	if err = errors.Join(err, splitErr); err != nil {
		return err
	}
	if len(mail) > 1 {
		if err := s.noteArrivals(ctx, a); err != nil {
			return err
		}
	}
	for i, message := range mail {
		if s.turn.handled[message.Subject] || s.turn.arrived[message.Subject] {
			continue
		}
		if i >= partsInFlight {
			if err := s.awaitArrival(ctx, a, mail[i-partsInFlight].Subject); err != nil {
				return err
			}
		}
		message.From, message.To, message.Run = from, "dispatch:"+a.Dispatch, a.Task.Run
		if _, err := home.SendMail(ctx, message); err != nil && !orcaclient.IsPassing(err) && s.turn.outcome == nil {
			return ended{fmt.Errorf("its Dispatch takes no mail: %w", err)}
		} else if err != nil {
			return err
		}
		s.turn.handled[message.Subject] = true
	}
	return nil
}

// noteArrivals asks the other Orca which of our messages it has.
func (s *session) noteArrivals(ctx context.Context, a *specialists.Assignment) error {
	mail, err := s.far.InboxAfter(ctx, "dispatch:"+a.Dispatch, s.turn.lastArrival)
	for _, message := range mail {
		s.turn.arrived[message.Subject], s.turn.lastArrival = true, message.Sequence
	}
	return err
}

func (s *session) awaitArrival(ctx context.Context, a *specialists.Assignment, subject string) error {
	for deadline := time.Now().Add(mailPatience); !s.turn.arrived[subject]; {
		if time.Now().After(deadline) || !pause(ctx, lookInterval) {
			return errors.New("its brief is still on the way")
		}
		if err := s.noteArrivals(ctx, a); err != nil {
			return err
		}
	}
	return nil
}
