package simulator

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest/wire"
)

const autoReleaseAfter = 2 * time.Minute

// worker is the agent of a Dispatch that Orca started.
type worker struct {
	DispatchID string   `json:"dispatch_id"`
	State      string   `json:"state"`
	Stage      string   `json:"stage"`
	WorktreeID nullable `json:"worktree_id"`
	Handle     string   `json:"agent_terminal_handle"`
	LastError  nullable `json:"last_error"`
	ReleaseAt  string   `json:"autoReleaseAt,omitempty"`

	terminal *terminal
	owned    bool // Orca opened the terminal, and so may close it
	retained bool
}

// placeWorker finds the terminal that a start names, or opens one for its agent.
func (r *Runtime) placeWorker(c *call) (*worker, error) {
	coordinator, err := r.findTerminal(c, c.Params.Text("from"))
	if err != nil {
		return nil, err
	}
	place, selector := coordinator.worktree, c.Params.Text("worktree")
	if selector != "" && selector != "current" {
		if place, err = r.findWorktree(selector); err != nil {
			return nil, err
		}
	}
	handle, agent := c.Params.Text("terminal"), c.Params.Text("agent")
	w := &worker{State: "starting", owned: handle == ""}
	switch {
	case (handle == "") == (agent == ""):
		return nil, wire.Errorf("invalid_argument", "Give either --terminal or --agent.")
	case w.owned:
		w.terminal, err = r.openTerminal(place, uuid.NewString(), "term_"+uuid.NewString(), object{"command": agent})
	default:
		w.terminal, err = r.findTerminal(c, handle)
	}
	switch {
	case err != nil:
		return nil, err
	case w.terminal.worktree != place && (selector != "" || r.config.Version == Old):
		return nil, wire.Errorf("terminal_worktree_mismatch", "Terminal %s is in another worktree.", handle)
	case !w.owned && w.terminal.agentStatus() == "":
		return nil, wire.Errorf("agent_unconfigured", "Terminal %s is not running a recognized agent.", handle)
	}
	w.Handle, w.WorktreeID = w.terminal.handle, nullable(w.terminal.worktree.id())
	return w, nil
}

func (r *Runtime) startWorker(c *call) (object, error) {
	t, err := r.callersTask(c, "task")
	if err = cmp.Or(r.checkNesting(c), err); err != nil {
		return nil, err
	}
	if t.Status != "ready" {
		return nil, wire.Errorf("task_not_startable", "Task %s is %s.", t.ID, t.Status)
	}
	w, err := r.placeWorker(c)
	if err != nil {
		return nil, err
	}
	err = r.checkVacant(w.Handle)
	d := r.assign(t, w.Handle)
	d.worker, w.DispatchID, w.Stage, w.retained = w, d.ID, "agent_readiness", c.Params.Bool("keepOpen")
	if err == nil && !r.await(r.background, c.timeout(time.Minute), func() bool { return w.terminal.agentStatus() == "idle" }) {
		err = wire.Bare("timeout")
	}
	if err == nil {
		w.Stage = "dispatch_input"
		err = r.inject(c, d, w.terminal)
	}
	action := "reused"
	if w.owned {
		action = "created"
	}
	receipt := object{
		"runId": d.RunID, "taskId": t.ID, "dispatchId": d.ID, "state": "ready", "stage": "input_accepted", "residualResources": []object{},
		"effects": []object{{"kind": "worktree", "action": "reused", "id": w.WorktreeID}, {"kind": "terminal", "role": "agent", "action": action, "id": w.Handle}},
	}
	if err != nil {
		w.State, w.LastError = "failed", nullable(err.Error())
		r.endDispatch(d, "failed", "failed")
		receipt["state"], receipt["stage"], receipt["failedStage"], receipt["lastError"] = w.State, w.Stage, w.Stage, w.LastError
	} else if d.active() {
		w.State, w.Stage = "ready", "input_accepted"
	}
	return receipt, nil
}

// settleWorker records a worker's outcome. A newer Orca later closes a tab that it opened, unless asked to keep it.
func (r *Runtime) settleWorker(w *worker, outcome string) {
	w.State, w.Stage = outcome, "settled"
	if r.config.Version == Old || !w.owned || w.retained {
		return
	}
	w.ReleaseAt = time.Now().Add(autoReleaseAfter).UTC().Format(time.RFC3339)
	r.later(autoReleaseAfter, func() {
		if !w.retained && r.activeDispatch(nullable(w.terminal.paneKey())) == nil {
			r.hangUp(w.terminal)
		}
	})
}

// onDispatch makes a method of a handler for the Dispatch that the call names.
func onDispatch(handle func(*Runtime, *dispatch) (object, error)) method {
	return method{required: []string{"dispatch"}, handle: func(r *Runtime, c *call) (object, error) {
		d := r.findDispatch(c.Params.Text("dispatch"))
		if d == nil {
			return nil, wire.Errorf("dispatch_not_found", "Worker Dispatch %s was not found.", c.Params.Text("dispatch"))
		}
		return handle(r, d)
	}}
}

func (r *Runtime) showWorker(d *dispatch) (object, error) {
	w := cmp.Or(d.worker, &worker{DispatchID: d.ID, State: "unsupervised", Stage: "context_only", Handle: d.Assignee})
	shown := object{"dispatch": d, "worker": w, "terminal": nil, "terminalResource": nil, "observation": object{"status": "missing", "exactWorker": false}}
	if t := newest(r.terminals, func(t *terminal) bool { return nullable(t.paneKey()) == d.Pane }); t != nil && !r.hidden(t) {
		status := "exited"
		if t.live() {
			status = "live"
		}
		shown["terminal"], shown["observation"] = t.row(t.live()), object{"status": status, "exactWorker": true, "agentWait": t.agentWait()}
	}
	return shown, nil
}

func retained(d *dispatch) object {
	reason := "no_owned_resource"
	if d.worker != nil {
		reason = "external_terminal"
		if d.worker.retained {
			reason = "user_requested"
		}
	}
	return object{"dispatchId": d.ID, "state": "retained", "reason": reason, "processAction": "none", "archive": nil}
}

func (r *Runtime) retainWorker(d *dispatch) (object, error) {
	if d.worker != nil {
		d.worker.retained, d.worker.ReleaseAt = true, ""
	}
	return retained(d), nil
}

func (r *Runtime) releaseWorker(d *dispatch) (object, error) {
	switch w := d.worker; {
	case d.active():
		return nil, wire.Errorf("dispatch_inactive", "Dispatch %s is active; only a settled worker can release.", d.ID)
	case w == nil || !w.owned:
		return retained(d), nil
	case w.terminal.closed:
		return object{"dispatchId": d.ID, "state": "already_released", "processAction": "none"}, nil
	}
	r.hangUp(d.worker.terminal)
	if !r.config.Window {
		return object{"dispatchId": d.ID, "state": "release_unknown", "processAction": "none", "lastError": "tab_not_found"}, nil
	}
	return object{"dispatchId": d.ID, "state": "released", "processAction": "closed_agent_terminal"}, nil
}

// fence ends a Dispatch on its coordinator's word, as "stopped" or "abandoned".
func (r *Runtime) fence(d *dispatch, state string) object {
	settled := !d.active()
	if !settled {
		d.LastFailure = nullable(state)
		r.endDispatch(d, "failed", "blocked")
		if d.worker != nil {
			d.worker.State, d.worker.Stage = state, state
		}
	}
	switch {
	case d.worker != nil:
		state = d.worker.State
	case d.LastFailure == "stopped" || d.LastFailure == "abandoned":
		state = string(d.LastFailure)
	default:
		state = d.Status
	}
	return object{"dispatchId": d.ID, "state": state, "alreadySettled": settled, "processAction": "none"}
}

func (r *Runtime) abandonWorker(d *dispatch) (object, error) {
	if d.worker != nil && d.worker.State == "succeeded" {
		return nil, wire.Errorf("dispatch_inactive", "Dispatch %s already succeeded.", d.ID)
	}
	return r.fence(d, "abandoned"), nil
}

func (r *Runtime) stopWorker(d *dispatch) (object, error) {
	w := d.worker
	if w == nil || !d.active() {
		return r.fence(d, "stopped"), nil
	}
	if !w.owned {
		w.State, w.LastError = "stop_unknown", "The worker terminal is external; no terminal was closed."
		return object{"dispatchId": d.ID, "state": w.State, "alreadySettled": false, "processAction": "none", "lastError": w.LastError}, nil
	}
	stopped := r.fence(d, "stopped")
	stopped["processAction"] = "closed_agent_terminal"
	r.hangUp(w.terminal)
	return stopped, nil
}
