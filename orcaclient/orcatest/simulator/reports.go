package simulator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orca-delegate/orcaclient/orcatest/wire"
)

func (m *message) details() object {
	details := object{}
	_ = json.Unmarshal([]byte(m.Payload), &details) // A payload is the sender's own, and need not be JSON.
	return details
}

func (r *Runtime) sendMessage(c *call) (object, error) {
	m := &message{
		From: cmp.Or(c.Params.Text("from"), "unknown"), To: c.Params.Text("to"), Subject: c.Params.Text("subject"), Body: c.Params.Text("body"),
		Type: c.Params.Text("type"), Priority: c.Params.Text("priority"), ThreadID: nullable(c.Params.Text("threadId")),
		Payload: nullable(c.Params.Text("payload")), SenderPane: r.paneOf(c.Params.Text("from")), RunID: c.Params.Text("run"),
	}
	if outcome := m.details().Text("outcome"); m.Type == "worker_done" && outcome != "succeeded" && outcome != "failed" {
		return nil, wire.Errorf("invalid_argument", "worker_done requires outcome=succeeded|failed.")
	}
	d, err := r.route(m)
	if err != nil {
		return nil, err
	}
	result := object{"message": r.post(m)}
	if !slices.Contains([]string{"worker_done", "heartbeat", "escalation"}, m.Type) {
		return result, nil
	}
	switch rejection := r.judge(c, m, d); {
	case rejection != nil:
		verdict := object{"code": rejection.Code, "reason": rejection.Message}
		details := object{"_orcaLifecycleRejection": verdict}
		maps.Copy(details, m.details())
		m.Subject, m.Priority, m.Payload = fmt.Sprintf("Rejected %s: %s", m.Type, m.Subject), "high", nullable(jsonText(details))
		m.Body = fmt.Sprintf("Orca rejected this %s: %s\n\nOriginal body:\n%s", m.Type, rejection.Message, m.Body)
		verdict["action"], result["lifecycle"] = "rejected", verdict
	case m.Type == "worker_done":
		r.settle(d, m)
		result["lifecycle"] = object{"action": d.Status, "taskId": d.TaskID, "dispatchId": d.ID}
	case m.Type == "heartbeat" && d != nil && d.active():
		d.HeartbeatAt = nullable(m.CreatedAt)
	case m.Type == "heartbeat":
		m.Read = 1
	}
	return result, nil
}

// route fills in a message's Run and mailbox, and returns the Dispatch that it concerns, if any.
func (r *Runtime) route(m *message) (*dispatch, error) {
	d := r.activeDispatch(m.SenderPane)
	if id, named := strings.CutPrefix(m.To, "dispatch:"); named {
		if d = r.findDispatch(id); d == nil {
			return nil, wire.Errorf("dispatch_not_found", "Dispatch %s was not found.", id)
		}
	}
	if id := m.details().Text("dispatchId"); id != "" {
		d = r.findDispatch(id)
	}
	if id, named := strings.CutPrefix(m.To, "run:"); named {
		m.RunID = id
	}
	if bound := r.boundRun(m.SenderPane); d != nil {
		m.RunID = cmp.Or(m.RunID, d.RunID)
	} else if bound != nil {
		m.RunID = cmp.Or(m.RunID, bound.ID)
	}
	if _, err := r.findRun(m.RunID); m.RunID != "" && err != nil {
		return nil, err
	}
	pane := r.paneOf(m.To)
	switch {
	case d != nil && d.RunID != m.RunID:
		return nil, wire.Errorf("dispatch_run_mismatch", "Dispatch %s belongs to another Run.", d.ID)
	case m.To == "" && m.RunID == "":
		return nil, wire.Errorf("run_required", "No recipient or active Dispatch Run could be resolved.")
	case m.To == "" || d != nil && (m.Type == "worker_done" || m.Type == "heartbeat"):
		m.To = "run:" + m.RunID
	case r.boundRun(pane) != nil:
		m.RunID, m.To = r.boundRun(pane).ID, r.boundRun(pane).address()
	case r.activeDispatch(pane) != nil:
		m.RunID, m.To = r.activeDispatch(pane).RunID, r.activeDispatch(pane).address()
	case pane == "" && !strings.Contains(m.To, ":"):
		return nil, wire.Errorf("terminal_not_found", "Recipient %s was not found.", m.To)
	}
	return d, nil
}

// authorize returns why a caller may not speak for a Dispatch, or nil.
func (d *dispatch) authorize(c *call, pane nullable) *wire.Error {
	switch {
	case d.capability != "" && (!d.active() || c.Capability != d.capability || pane != d.Pane):
		return wire.Errorf("dispatch_capability_invalid", "The capability of Dispatch %s is missing, wrong or revoked.", d.ID)
	case pane != d.Pane:
		return wire.Errorf("sender_not_assignee", "This terminal is not the assignee of Dispatch %s.", d.ID)
	}
	return nil
}

// judge returns why a worker's message is rejected, or nil.
func (r *Runtime) judge(c *call, m *message, d *dispatch) *wire.Error {
	if d == nil && m.Type == "escalation" {
		return wire.Errorf("sender_not_assignee", "No active Dispatch belongs to this sender.")
	}
	if d != nil && d.authorize(c, m.SenderPane) != nil {
		return d.authorize(c, m.SenderPane)
	}
	details := m.details()
	t, status := r.findTask(details.Text("taskId")), statusAfter(details.Text("outcome"))
	switch {
	case m.Type != "worker_done":
		return nil
	case details.Text("taskId") == "":
		return wire.Errorf("missing_task_id", "worker_done requires taskId.")
	case details.Text("dispatchId") == "":
		return wire.Errorf("missing_dispatch_id", "worker_done requires dispatchId.")
	case t == nil:
		return wire.Errorf("unknown_task", "worker_done names an unknown Task.")
	case d == nil:
		return wire.Errorf("unknown_dispatch", "worker_done names an unknown Dispatch.")
	case d.TaskID != t.ID:
		return wire.Errorf("task_dispatch_mismatch", "Dispatch %s does not belong to Task %s.", d.ID, t.ID)
	case !d.active() && (d.Status != status || t.Status != status): // The same outcome again is accepted.
		return wire.Errorf("inactive_dispatch", "Dispatch %s is already settled.", d.ID)
	}
	return nil
}

func statusAfter(outcome string) string {
	if outcome == "succeeded" {
		return "completed"
	}
	return "failed"
}

// settle ends a Dispatch with its worker's report, which makes its unread heartbeats moot.
func (r *Runtime) settle(d *dispatch, m *message) {
	if !d.active() {
		return
	}
	details := m.details()
	outcome := details.Text("outcome")
	r.findTask(d.TaskID).Result = nullable(jsonText(object{
		"provenance": "worker_report", "outcome": outcome, "messageId": m.ID, "reportedBy": m.From, "completedBy": m.From,
		"subject": m.Subject, "body": m.Body, "completedAt": m.CreatedAt,
		"filesModified": append([]any{}, details.List("filesModified")...), "reportPath": nullable(details.Text("reportPath")),
	}))
	r.endDispatch(d, statusAfter(outcome), statusAfter(outcome))
	if d.worker != nil {
		r.settleWorker(d.worker, outcome)
	}
	markRead(where(r.unread(m.To), func(old *message) bool { return old.Type == "heartbeat" && old.details().Text("dispatchId") == d.ID }))
}
