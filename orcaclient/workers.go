package orcaclient

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// StartWorkerRequest has Orca type a Task into the agent in a terminal. It never has Orca launch one:
// that adds arguments which bypass permissions, and on newer Orca may open a chat.
type StartWorkerRequest struct {
	RequestID string
	From      Caller
	Run       string // empty means the caller's
	Task      string
	Terminal  string
	On        string        // a saved environment to place the worker on
	Worktree  string        // a selector; empty means the caller's
	Timeout   time.Duration // for the agent to become ready; zero means a minute
}

// Effect is something that a worker's start created or used.
type Effect struct {
	Kind   string `json:"kind"`
	Role   string `json:"role"`
	Action string `json:"action"`
	ID     string `json:"id"`
}

// Server is the runtime that a remote worker is on.
type Server struct {
	Name string `json:"name"`
}

// WorkerStarted is the receipt of a start, also of one that failed.
type WorkerStarted struct {
	RunID       string   `json:"runId"`
	TaskID      string   `json:"taskId"`
	DispatchID  string   `json:"dispatchId"`
	State       string   `json:"state"`
	Stage       string   `json:"stage"`
	FailedStage string   `json:"failedStage"`
	LastError   string   `json:"lastError"`
	Effects     []Effect `json:"effects"`
	Server      Server   `json:"server"`
}

// Terminal returns the handle of the worker's agent, on the worker's runtime.
func (w WorkerStarted) Terminal() string {
	for _, effect := range w.Effects {
		if effect.Kind == "terminal" && effect.Role == "agent" {
			return effect.ID
		}
	}
	return ""
}

// StartWorker starts a supervised worker. Any state but ready is an error, returned beside the receipt.
func (c *Client) StartWorker(ctx context.Context, r StartWorkerRequest) (WorkerStarted, error) {
	request := orchestration("workerStart", "worker-start",
		need("task", "task", r.Task), opt("run", "run", r.Run), opt("terminal", "terminal", r.Terminal),
		opt("on", "on", r.On), opt("worktree", "worktree", r.Worktree), opt("timeoutMs", "timeout-ms", milliseconds(r.Timeout)),
	).as("from", r.From).under(r.RequestID).waiting(slow, max(r.Timeout, time.Minute))
	if r.On != "" {
		request.needs = []Feature{Federation}
	}
	started, err := ask[WorkerStarted](ctx, c, request)
	switch {
	case err != nil || started.State == "ready" && started.DispatchID != "":
		return started, err
	case started.State == "failed" && slices.Contains([]string{"worktree_create", "terminal_create", "setup_start", "setup_wait", "agent_readiness"}, started.FailedStage):
		return started, failed(Refused, "worker_start_failed", "Orca's worker failed at %s, before it was given the Task: %s", started.FailedStage, started.LastError)
	}
	// A start that fails while typing can leave an agent at work on the Task.
	return started, failed(Unknown, "worker_start_unknown", "Orca's worker is in state %q at %s and may have the Task: %s", started.State, cmp.Or(started.FailedStage, started.Stage), started.LastError)
}

// Worker is a Dispatch and what Orca sees of its agent.
type Worker struct {
	Dispatch Dispatch `json:"dispatch"`
	Worker   struct {
		State      string `json:"state"` // "unsupervised" after Dispatch
		Stage      string `json:"stage"`
		Terminal   string `json:"agent_terminal_handle"`
		WorktreeID string `json:"worktree_id"`
		LastError  string `json:"last_error"`
	} `json:"worker"`
	Observation struct {
		Status    string     `json:"status"` // only "exited" means dead; "missing" and "unverifiable" do not
		Reason    string     `json:"reason"`
		AgentWait *AgentWait `json:"agentWait"`
	} `json:"observation"`
	Server Server `json:"server"`
}

func onDispatch(dispatch string) field { return need("dispatch", "dispatch", dispatch) }

// ShowWorker describes a Dispatch's worker.
func (c *Client) ShowWorker(ctx context.Context, dispatch string) (Worker, error) {
	return ask[Worker](ctx, c, orchestration("workerShow", "worker-show", onDispatch(dispatch)))
}

// IsWorker reports whether a terminal has an active Dispatch. Only the first page of a long list is looked at.
func (c *Client) IsWorker(ctx context.Context, handle string) (bool, error) {
	type row struct {
		Terminal string `json:"agentTerminalHandle"`
		Status   string `json:"dispatchStatus"`
	}
	rows, err := askFor[[]row](ctx, c, "workers", orchestration("workerList", "worker-list"))
	return slices.Contains(rows, row{handle, "dispatched"}), err
}

// WorkerChange is the result of retaining or abandoning a worker.
type WorkerChange struct {
	State          string `json:"state"`
	Reason         string `json:"reason"`
	AlreadySettled bool   `json:"alreadySettled"`
	LastError      string `json:"lastError"`
}

// RetainWorker keeps a worker's terminal open, also where Orca would release it by itself.
func (c *Client) RetainWorker(ctx context.Context, requestID, dispatch string) (WorkerChange, error) {
	command := "worker-retain"
	if c.facts().offers("orchestration worker-keep-open") {
		command = "worker-keep-open"
	}
	return c.changeWorker(ctx, orchestration("workerRetain", command, onDispatch(dispatch)).under(requestID), "retained", "kept_open")
}

// AbandonWorker fences a Dispatch and leaves its process alone.
func (c *Client) AbandonWorker(ctx context.Context, requestID, dispatch string) (WorkerChange, error) {
	return c.changeWorker(ctx, orchestration("workerAbandon", "worker-abandon", onDispatch(dispatch)).under(requestID), "abandoned")
}

func (c *Client) changeWorker(ctx context.Context, request call, wanted ...string) (WorkerChange, error) {
	change, err := ask[WorkerChange](ctx, c, request)
	if err != nil || change.AlreadySettled || slices.Contains(wanted, change.State) {
		return change, err
	}
	return change, failed(Unknown, cmp.Or(change.State, CodeBadReply), "`%s` left the worker in state %q: %s", request.command, change.State, cmp.Or(change.LastError, change.Reason))
}
