package supervise

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// advance does the next thing that Orca needs for one assignment.
func (dr *drive) advance(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment) error {
	if a.Task != nil {
		dr.read(ctx)
	}
	switch {
	case !a.Open():
		return dr.account(ctx, d, a)
	case a.Dispatch != "":
		return errors.Join(dr.readLeft(ctx, a.Task.Run), dr.relayAnswers(ctx, d, a))
	case slices.ContainsFunc(d.Current, func(other *specialists.Assignment) bool {
		return other.Number < a.Number && (other.Open() || other.Supervised() && other.Accounted.IsZero())
	}):
		return nil // a terminal has one active Dispatch at a time
	}
	err := dr.dispatch(ctx, d, a)
	if err != nil && (!orcaclient.IsPassing(err) || dr.keepsFailing(d, a, err)) {
		_, err = d.Refuse(a.Number, runners.Failed, problem.From(err))
	}
	return err
}

// answered reports whether the failure is Orca's own answer, which a repeat of the request would only get again.
func answered(err error) bool {
	_, fromOrca := errors.AsType[*orcaclient.Error](err)
	return fromOrca && orcaclient.OutcomeOf(err) != orcaclient.NotSent &&
		!slices.Contains([]string{orcaclient.CodeLost, orcaclient.CodeTimeout, orcaclient.CodeBadReply}, orcaclient.CodeOf(err))
}

// keepsFailing bounds the patience with an error that is not known to be final. The brief is still ours, so giving up is safe.
func (dr *drive) keepsFailing(d *specialists.Dossier, a *specialists.Assignment, err error) bool {
	id := d.AssignmentLog(a.Number).Path
	if !answered(err) || orcaclient.IsGone(err) {
		delete(dr.failingSince, id)
		return false
	}
	if dr.failingSince[id].IsZero() {
		dr.failingSince[id] = time.Now()
	}
	return time.Since(dr.failingSince[id]) > failurePatience
}

func (dr *drive) dispatch(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment) error {
	remote := d.Place.Remote // its host makes the Dispatch, and finds out first what the Task must hold
	if a.Task != nil && (d.Launch.Claim == nil || remote != nil) || remote != nil && remote.Worker.Key == "" {
		return nil
	}
	orca, from, err := dr.reach(ctx)
	if err != nil {
		return err
	}
	if a.Task == nil {
		if a.Task, err = dr.createTask(ctx, orca, from, d, a); err != nil || d.Launch.Claim == nil || remote != nil {
			return err
		}
	}
	worker, err := d.FindTerminal(ctx, orca)
	if err != nil {
		return err
	}
	// The handle is part of the request, so one that changed in a restart needs a request of its own.
	var dispatched orcaclient.Dispatched
	err = d.Mutate(a.Number, "dispatch to "+worker.Handle, func(requestID string) (err error) {
		dispatched, err = orca.Dispatch(ctx, orcaclient.DispatchRequest{RequestID: requestID, From: from, Run: a.Task.Run, Task: a.Task.ID, To: worker.Handle})
		return err
	})
	if err != nil {
		return dr.adoptDispatch(ctx, orca, d, a, worker, err)
	}
	return dr.recordDispatch(d, a, dispatched.Dispatch.ID, dispatched.Preamble)
}

// adoptDispatch finds the Dispatch of an earlier request whose answer was lost for good. Its preamble is lost with it,
// which the worker can do without, since its host reports for it.
func (dr *drive) adoptDispatch(ctx context.Context, orca *orcaclient.Client, d *specialists.Dossier, a *specialists.Assignment, worker orcaclient.Terminal, failure error) error {
	made, err := orca.ShowDispatch(ctx, a.Task.ID)
	if err != nil {
		return err
	}
	if made == nil || !active(made) || !orcaclient.SamePane(made.AssigneePaneKey, worker.PaneKey()) || !answered(failure) {
		return failure
	}
	return dr.recordDispatch(d, a, made.ID, fmt.Sprintf("You are a dispatched worker in Orca: Task %s, Dispatch %s.", a.Task.ID, made.ID))
}

func (dr *drive) recordDispatch(d *specialists.Dossier, a *specialists.Assignment, id, preamble string) error {
	if err := receipts.WriteFile(d.TextPath(a.Number, specialists.PreambleText), []byte(preamble)); err != nil {
		return err
	}
	if err := specialists.Point(dr.c.DispatchPointer(id), d.ID, a.Number); err != nil {
		return err
	}
	return d.AssignmentLog(a.Number).Append(specialists.Assignment{Dispatch: id})
}

func (dr *drive) createTask(ctx context.Context, orca *orcaclient.Client, from orcaclient.Caller, d *specialists.Dossier, a *specialists.Assignment) (*specialists.Task, error) {
	run, err := paneRun(ctx, orca, from, d, a)
	if err != nil {
		return nil, err
	}
	dr.read(ctx)
	prompt, err := d.Prompt(a)
	if err != nil {
		return nil, err
	}
	// The brief goes through the runner's own channel: Orca would alter it, and takes no request over 1 MiB.
	spec := fmt.Sprintf("%s (assignment %s; its whole brief follows)", textfile.OneLine(prompt.Brief, 80), prompt.ID)
	if remote := d.Place.Remote; remote != nil && remote.Bare {
		if spec, err = d.TaskSpec(a); err != nil {
			return nil, err
		}
	}
	task, purpose := &specialists.Task{Run: run}, "task in "+run
	if requestID, tried := a.Requests[purpose]; tried && requestID == "" {
		existing, err := orca.ListTasks(ctx, run)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(existing, func(t orcaclient.Task) bool { return t.Spec == spec }); i >= 0 {
			task.ID = existing[i].ID
		}
	}
	if task.ID == "" {
		err = d.Mutate(a.Number, purpose, func(requestID string) error {
			created, err := orca.CreateTask(ctx, orcaclient.CreateTaskRequest{RequestID: requestID, From: from, Run: run, Title: d.Name, Spec: spec})
			task.ID = created.ID
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return task, d.AssignmentLog(a.Number).Append(specialists.Assignment{Task: task})
}

// paneRun reuses the pane's Run. Creating one would unbind it, and silence its mail.
func paneRun(ctx context.Context, orca *orcaclient.Client, from orcaclient.Caller, d *specialists.Dossier, a *specialists.Assignment) (string, error) {
	switch current, err := orca.CurrentRun(ctx, from); {
	case err != nil:
		return "", err
	case current != nil:
		return current.ID, nil
	}
	var created orcaclient.Run
	err := d.Mutate(a.Number, "run", func(requestID string) (err error) {
		created, err = orca.CreateRun(ctx, requestID, from, "Work delegated with orca-delegate")
		return err
	})
	return created.ID, err
}

func active(dispatch *orcaclient.Dispatch) bool {
	return dispatch.Status == "pending" || dispatch.Status == "dispatched"
}

// relayAnswers gives Orca the answers that were given through us, for a worker that asked by hand and for the record.
func (dr *drive) relayAnswers(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment) error {
	for id, question := range a.Questions {
		if question.Answer == nil || question.Message == "" || question.Relayed {
			continue
		}
		orca, from, err := dr.reach(ctx)
		if err != nil {
			return err
		}
		err = d.Mutate(a.Number, "reply to "+id, func(requestID string) error {
			_, err := orca.Reply(ctx, orcaclient.ReplyRequest{RequestID: requestID, From: from, Run: a.Task.Run, Message: question.Message, Body: *question.Answer})
			return err
		})
		if orcaclient.IsPassing(err) {
			return err
		}
		if err := d.AmendQuestion(a.Number, id, func(q *specialists.Question) { q.Relayed = true }); err != nil {
			return err
		}
	}
	return nil
}

// account leaves nothing active in Orca for an assignment that has ended. It claims no success, and closes no tab.
func (dr *drive) account(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment) error {
	if a.Task != nil {
		if err := dr.closeTask(ctx, d, a); orcaclient.IsPassing(err) {
			return err
		}
	}
	return d.AssignmentLog(a.Number).Append(specialists.Assignment{Accounted: receipts.Now()})
}

func (dr *drive) closeTask(ctx context.Context, d *specialists.Dossier, a *specialists.Assignment) error {
	orca, err := dr.c.Orca(ctx)
	if err != nil {
		return err
	}
	dispatch, err := orca.ShowDispatch(ctx, a.Task.ID)
	if err != nil || dispatch != nil && !active(dispatch) && !orca.Supports(orcaclient.AutoRelease) {
		return err
	}
	switch {
	case dispatch == nil:
		_, from, err := dr.reach(ctx)
		if err != nil {
			return err
		}
		return d.Mutate(a.Number, "fail", func(requestID string) error {
			_, err := orca.UpdateTask(ctx, orcaclient.UpdateTaskRequest{
				RequestID: requestID, From: from, Run: a.Task.Run, Task: a.Task.ID, Status: "failed", Result: "never dispatched: " + a.Settled.Evidence,
			})
			return err
		})
	case active(dispatch):
		return d.Mutate(a.Number, "abandon", func(requestID string) error {
			_, err := orca.AbandonWorker(ctx, requestID, dispatch.ID)
			return err
		})
	}
	return d.Mutate(a.Number, "retain", func(requestID string) error {
		_, err := orca.RetainWorker(ctx, requestID, dispatch.ID)
		return err
	})
}
