package orcaclient

import (
	"context"
	"encoding/json"
)

// orchestration declares a read of that family.
func orchestration(method, command string, fields ...field) call {
	return call{method: "orchestration." + method, command: "orchestration " + command, fields: fields}
}

// under makes the call a mutation that Orca's ledger replays.
func (c call) under(requestID string) call {
	c.effect, c.requestID = ledgered, requestID
	return c
}

// as names the calling terminal in param.
func (c call) as(param string, caller Caller) call {
	c.caller, c.fields = caller, append(c.fields, need(param, "from", caller.Handle))
	return c
}

// Run is a coordinator's scope for Tasks and mail.
type Run struct {
	ID        string `json:"id"`
	Objective string `json:"objective"`
}

// CurrentRun returns the Run that the caller's pane is bound to, or nil.
func (c *Client) CurrentRun(ctx context.Context, from Caller) (*Run, error) {
	return askForOptional[Run](ctx, c, "run", orchestration("runCurrent", "run-current").as("from", from))
}

// CreateRun binds the caller's pane to a new Run. That unbinds its present one, so ask CurrentRun first.
func (c *Client) CreateRun(ctx context.Context, requestID string, from Caller, objective string) (Run, error) {
	return askFor[Run](ctx, c, "run", orchestration("runCreate", "run-create", need("objective", "objective", objective)).as("from", from).under(requestID))
}

// Task is a unit of work in a Run.
type Task struct {
	ID         string `json:"id"`
	RunID      string `json:"run_id"`
	Title      string `json:"task_title"`
	Spec       string `json:"spec"`
	Status     string `json:"status"` // pending, ready, dispatched, completed, failed or blocked
	Result     string `json:"result"`
	Assignee   string `json:"assignee_handle"` // in lists, while dispatched
	DispatchID string `json:"dispatch_id"`     // likewise
}

// WorkerReport is the worker_done that settled a Task.
type WorkerReport struct {
	Provenance    string   `json:"provenance"`
	Outcome       string   `json:"outcome"`
	MessageID     string   `json:"messageId"`
	Subject       string   `json:"subject"`
	Body          string   `json:"body"`
	FilesModified []string `json:"filesModified"`
	ReportPath    string   `json:"reportPath"` // the worker's unchecked claim, about its own host
}

// Report returns the worker's report, if that is what the Task's result holds.
func (t Task) Report() (WorkerReport, bool) {
	var report WorkerReport
	ok := json.Unmarshal([]byte(t.Result), &report) == nil && report.Provenance == "worker_report"
	return report, ok
}

// CreateTaskRequest adds a Task to a Run.
type CreateTaskRequest struct {
	RequestID string
	From      Caller
	Run       string // empty means the caller's
	Spec      string
	Title     string
	Deps      []string // Task ids
}

// CreateTask adds a Task.
func (c *Client) CreateTask(ctx context.Context, r CreateTaskRequest) (Task, error) {
	var deps []byte
	if len(r.Deps) > 0 {
		deps, _ = json.Marshal(r.Deps) // strings always encode
	}
	return askFor[Task](ctx, c, "task", orchestration("taskCreate", "task-create",
		need("spec", "spec", r.Spec), opt("taskTitle", "task-title", r.Title), opt("deps", "deps", string(deps)), opt("run", "run", r.Run),
	).as("callerTerminalHandle", r.From).under(r.RequestID))
}

// ListTasks lists a Run's Tasks. It needs no binding and consumes nothing.
func (c *Client) ListTasks(ctx context.Context, run string) ([]Task, error) {
	return askFor[[]Task](ctx, c, "tasks", orchestration("taskList", "task-list", need("run", "run", run)))
}

// UpdateTaskRequest sets a Task's status by hand.
type UpdateTaskRequest struct {
	RequestID string
	From      Caller
	Run       string // empty means the caller's
	Task      string
	Status    string
	Result    string
}

// UpdateTask sets a Task's status.
func (c *Client) UpdateTask(ctx context.Context, r UpdateTaskRequest) (Task, error) {
	return askFor[Task](ctx, c, "task", orchestration("taskUpdate", "task-update",
		need("id", "id", r.Task), need("status", "status", r.Status), opt("result", "result", r.Result), opt("run", "run", r.Run),
	).as("callerTerminalHandle", r.From).under(r.RequestID))
}

// Dispatch is one attempt at a Task.
type Dispatch struct {
	ID              string `json:"id"`
	RunID           string `json:"run_id"`
	TaskID          string `json:"task_id"`
	Status          string `json:"status"` // pending, dispatched, completed, failed or circuit_broken
	Assignee        string `json:"assignee_handle"`
	AssigneePaneKey string `json:"assignee_pane_key"`
	LastHeartbeatAt string `json:"last_heartbeat_at"`
	LastFailure     string `json:"last_failure"`
}

// DispatchRequest assigns a Task to a terminal.
type DispatchRequest struct {
	RequestID string
	From      Caller
	Run       string // empty means the caller's
	Task      string
	To        string // the worker's handle
}

// Dispatched is a new Dispatch and the text that its worker must be given.
type Dispatched struct {
	Dispatch Dispatch `json:"dispatch"`
	Preamble string   `json:"preamble"` // ends with the Task's spec
}

// Dispatch assigns a Task and returns Orca's preamble. Nothing is typed: the caller delivers it.
func (c *Client) Dispatch(ctx context.Context, r DispatchRequest) (Dispatched, error) {
	request := orchestration("dispatch", "dispatch",
		need("task", "task", r.Task), need("to", "to", r.To), opt("run", "run", r.Run), opt("returnPreamble", "return-preamble", true),
	).as("from", r.From).under(r.RequestID)
	request.needs = []Feature{PlainDispatch}
	dispatched, err := ask[Dispatched](ctx, c, request)
	if err == nil && (dispatched.Dispatch.ID == "" || dispatched.Preamble == "") {
		err = badReply("it lacks the Dispatch or its preamble")
	}
	return dispatched, err
}

// ShowDispatch returns a Task's latest Dispatch, or nil.
func (c *Client) ShowDispatch(ctx context.Context, task string) (*Dispatch, error) {
	return askForOptional[Dispatch](ctx, c, "dispatch", orchestration("dispatchShow", "dispatch-show", need("task", "task", task)))
}

// RequestRecord is what Orca's ledger holds for a request id.
type RequestRecord struct {
	State   string          `json:"state"` // completed, pending or absent; absent does not prove that nothing happened
	Method  string          `json:"method"`
	Receipt json.RawMessage `json:"receipt"`
}

// ShowRequest looks a mutation up without repeating it. It needs RequestLookup.
func (c *Client) ShowRequest(ctx context.Context, requestID string) (RequestRecord, error) {
	return ask[RequestRecord](ctx, c, orchestration("requestShow", "request-show", need("request", "request", requestID)))
}
