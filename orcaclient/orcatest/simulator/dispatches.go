package simulator

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"orca-delegate/orcaclient/orcatest/wire"
)

const (
	turnStartWait = 5 * time.Second
	mostFailures  = 3
)

type dispatch struct {
	ID           string   `json:"id"`
	RunID        string   `json:"run_id"`
	TaskID       string   `json:"task_id"`
	Assignee     string   `json:"assignee_handle"`
	Pane         nullable `json:"assignee_pane_key"`
	Status       string   `json:"status"`
	LastFailure  nullable `json:"last_failure"`
	Termination  nullable `json:"termination_reason"`
	DispatchedAt string   `json:"dispatched_at"`
	CompletedAt  nullable `json:"completed_at"`
	HeartbeatAt  nullable `json:"last_heartbeat_at"`

	capability string  // only when Orca typed the preamble
	worker     *worker // only after worker-start
}

func (d *dispatch) active() bool    { return d.Status == "dispatched" }
func (d *dispatch) address() string { return "dispatch:" + d.ID }

func (r *Runtime) findDispatch(id string) *dispatch {
	return newest(r.dispatches, func(d *dispatch) bool { return d.ID == id })
}

func (r *Runtime) activeDispatch(pane nullable) *dispatch {
	return newest(r.dispatches, func(d *dispatch) bool { return d.active() && pane != "" && d.Pane == pane })
}

func (r *Runtime) listWorkers(*call) (object, error) {
	rows := []object{}
	for _, d := range r.dispatches {
		rows = append(rows, object{"dispatchId": d.ID, "taskId": d.TaskID, "runId": d.RunID, "dispatchStatus": d.Status, "agentTerminalHandle": d.Assignee})
	}
	return object{"workers": rows}, nil
}

func (r *Runtime) checkNesting(c *call) error {
	if r.config.Version == New && r.activeDispatch(r.paneOf(c.Params.Text("from"))) != nil {
		return wire.Errorf("nested_worker_depth_exceeded", "A worker cannot start workers: the limit is depth 1.")
	}
	return nil
}

func (r *Runtime) checkVacant(handle string) error {
	if d := r.activeDispatch(r.paneOf(handle)); d != nil {
		return fmt.Errorf("terminal %s already has an active dispatch (%s for task %s)", handle, d.ID, d.TaskID)
	}
	return nil
}

func (r *Runtime) assign(t *task, handle string) *dispatch {
	d := &dispatch{ID: newID("ctx"), RunID: t.RunID, TaskID: t.ID, Assignee: handle, Pane: r.paneOf(handle), Status: "dispatched", DispatchedAt: sqlNow()}
	r.dispatches = append(r.dispatches, d)
	t.Status, t.Assignee, t.DispatchID = "dispatched", handle, d.ID
	return d
}

func (r *Runtime) endDispatch(d *dispatch, status, taskStatus string) {
	d.Status, d.CompletedAt = status, nullable(sqlNow())
	r.setTaskStatus(r.findTask(d.TaskID), taskStatus)
}

// failDispatch returns the Task to ready, until it has failed too often.
func (r *Runtime) failDispatch(d *dispatch, reason string) {
	d.LastFailure = nullable(reason)
	if attempts := where(r.dispatches, func(other *dispatch) bool { return other.TaskID == d.TaskID }); len(attempts) >= mostFailures {
		r.endDispatch(d, "circuit_broken", "failed")
	} else {
		r.endDispatch(d, "failed", "ready")
	}
}

func (r *Runtime) dispatchTask(c *call) (object, error) {
	to, inject := c.Params.Text("to"), c.Params.Bool("inject")
	t, err := r.callersTask(c, "task")
	if err != nil {
		return nil, err
	}
	if t.Status != "ready" {
		return nil, fmt.Errorf("task %s is %s; only ready tasks can be dispatched", t.ID, t.Status)
	}
	if err := cmp.Or(r.checkNesting(c), r.checkVacant(to)); err != nil {
		return nil, err
	}
	terminal, err := r.findTerminal(c, to)
	if inject && (err != nil || terminal.agentStatus() == "") {
		return nil, fmt.Errorf("cannot inject into terminal %s: no recognized agent", to)
	}
	d := r.assign(t, to)
	if inject {
		if err := r.inject(c, d, terminal); err != nil {
			r.failDispatch(d, err.Error())
			return nil, err
		}
	}
	result := object{"dispatch": d, "injected": inject}
	if c.Params.Bool("returnPreamble") {
		result["preamble"] = r.preamble(d)
	}
	return result, nil
}

func (r *Runtime) showDispatch(c *call) (object, error) {
	d := newest(r.dispatches, func(d *dispatch) bool { return d.TaskID == c.Params.Text("task") })
	result := object{"dispatch": d}
	if d != nil && c.Params.Bool("preamble") {
		shown := *d
		shown.capability = ""
		result["preamble"] = r.preamble(&shown)
	}
	return result, nil
}

// inject pastes the preamble and waits to see the turn start.
func (r *Runtime) inject(c *call, d *dispatch, t *terminal) error {
	if t.agentStatus() == "permission" {
		return wire.Bare("agent_prompt_blocked")
	}
	if r.config.Version == Old {
		d.capability = "dcap_" + randomHex(16)
	}
	paste := "\x1b[200~" + strings.ReplaceAll(r.preamble(d), "\x1b", "<ESC>") + "\x1b[201~"
	if err := r.typeKeys(c, t, paste, "\r"); err != nil {
		return err
	}
	if !r.await(r.background, turnStartWait, func() bool { return t.agentStatus() == "working" || !d.active() }) {
		return wire.Bare("agent_prompt_stalled")
	}
	return nil
}

// preamble has Orca's command lines, in our own prose.
func (r *Runtime) preamble(d *dispatch) string {
	from := "--from " + d.Assignee
	if d.capability != "" {
		from += " --dispatch-capability " + d.capability
	}
	return fmt.Sprintf(`You are a supervised worker in a stand-in for Orca.

When the task is over, report once, with the outcome succeeded or failed:
  orca orchestration send %[1]s \
    --type worker_done --subject "<status>" --body "<summary>" \
    %[2]s --outcome succeeded

During long work, show that you are alive:
  orca orchestration send %[1]s \
    --type heartbeat --subject "alive" %[2]s

To ask your coordinator:
  orca orchestration ask %[1]s --question "<question>"

If you are blocked:
  orca orchestration send %[1]s \
    --type escalation --subject "<reason>" %[2]s

To read your mail:
  orca orchestration check --terminal %[3]s

=== TASK ===
%[4]s`, from, "--task-id "+d.TaskID+" --dispatch-id "+d.ID, d.Assignee, r.findTask(d.TaskID).Spec)
}

// terminalEnded tells the coordinator of a worker whose tab is gone. An agent that exits in a living shell goes unnoticed.
func (r *Runtime) terminalEnded(t *terminal) {
	d := r.activeDispatch(nullable(t.paneKey()))
	if d == nil {
		return
	}
	r.failDispatch(d, "The worker's terminal ended.")
	d.Termination = nullable(t.exitCause().Text("kind"))
	if d.worker != nil {
		d.worker.State, d.worker.Stage = "failed", "process_exited"
	}
	r.post(&message{
		RunID: d.RunID, From: t.handle, To: "run:" + d.RunID, Type: "escalation", Priority: "high", Subject: "Agent exited unexpectedly",
		Body: "The worker's terminal ended before it reported.", Payload: nullable(jsonText(object{"taskId": d.TaskID, "dispatchId": d.ID, "exitCause": t.exitCause(), "handle": t.handle})),
	})
}
