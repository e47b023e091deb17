package simulator

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"orca-delegate/orcaclient/orcatest/wire"
)

// orchestration is what Orca keeps in its database.
type orchestration struct {
	ledger     []*mutation
	runs       []*run
	tasks      []*task
	dispatches []*dispatch
	messages   []*message
	deliveries []*delivery
	questions  []*question
}

type run struct {
	ID          string   `json:"id"`
	Objective   string   `json:"objective"`
	Coordinator nullable `json:"coordinator_handle"`
	Pane        nullable `json:"coordinator_pane_key"`
	Generation  int      `json:"consumer_generation"`
	Legacy      int      `json:"legacy"`
	CreatedAt   string   `json:"created_at"`

	waiter *call
}

func (run *run) address() string { return "run:" + run.ID }

type task struct {
	ID          string   `json:"id"`
	RunID       string   `json:"run_id"`
	Parent      nullable `json:"parent_id"`
	Title       string   `json:"task_title"`
	DisplayName string   `json:"display_name"`
	Spec        string   `json:"spec"`
	Status      string   `json:"status"`
	Deps        string   `json:"deps"`
	Result      nullable `json:"result"`
	CreatedAt   string   `json:"created_at"`
	CompletedAt nullable `json:"completed_at"`
	Assignee    string   `json:"assignee_handle,omitempty"`
	DispatchID  string   `json:"dispatch_id,omitempty"`

	needs []string
}

func newID(prefix string) string { return prefix + "_" + randomHex(6) }

// Runs and messages carry one form of time, Tasks and Dispatches another.
func isoNow() string { return time.Now().UTC().Format(time.RFC3339) }
func sqlNow() string { return time.Now().UTC().Format(time.DateTime) }

// paneOf returns the pane of a handle, or nothing for a stale one.
func (r *Runtime) paneOf(handle string) nullable {
	if t := newest(r.terminals, func(t *terminal) bool { return t.handle == handle }); t != nil {
		return nullable(t.paneKey())
	}
	return ""
}

func (r *Runtime) boundRun(pane nullable) *run {
	return newest(r.runs, func(run *run) bool { return pane != "" && run.Pane == pane })
}

func (r *Runtime) findRun(id string) (*run, error) {
	if found := newest(r.runs, func(run *run) bool { return run.ID == id }); found != nil {
		return found, nil
	}
	return nil, wire.Errorf("run_not_found", "Run %s was not found.", id)
}

func noPane() error {
	return wire.Errorf("stable_pane_required", "The coordinator terminal has no stable pane identity.")
}

// coordinatedRun returns the Run that a pane is bound to, which must be the one that the call names, if any.
func (r *Runtime) coordinatedRun(c *call, pane nullable) (*run, error) {
	named, bound := c.Params.Text("run"), r.boundRun(pane)
	if _, err := r.findRun(named); named != "" && err != nil {
		return nil, err
	}
	switch {
	case pane == "":
		return nil, noPane()
	case named != "" && (bound == nil || bound.ID != named):
		return nil, wire.Errorf("consumer_fenced", "This terminal is not bound to Run %s.", named)
	case bound == nil:
		return nil, wire.Errorf("run_required", "No Run is bound. Use orchestration run-create or run-use first.")
	}
	return bound, nil
}

func (r *Runtime) callersRun(c *call) (*run, error) {
	return r.coordinatedRun(c, r.paneOf(cmp.Or(c.Params.Text("from"), c.Params.Text("callerTerminalHandle"))))
}

// bind gives the caller's pane a Run, and fences whoever had either.
func (r *Runtime) bind(c *call, run *run) (object, error) {
	pane := r.paneOf(c.Params.Text("from"))
	if pane == "" {
		return nil, noPane()
	}
	if old := r.boundRun(pane); old != run {
		if old != nil {
			old.Pane, old.Coordinator = "", ""
			old.Generation++
		}
		run.Generation++
	}
	run.Pane, run.Coordinator = pane, nullable(c.Params.Text("from"))
	return object{"run": run, "binding": object{"consumerGeneration": run.Generation}}, nil
}

func (r *Runtime) createRun(c *call) (object, error) {
	created := &run{ID: newID("run"), Objective: c.Params.Text("objective"), CreatedAt: isoNow()}
	result, err := r.bind(c, created)
	if err == nil {
		r.runs = append(r.runs, created)
	}
	return result, err
}

func (r *Runtime) useRun(c *call) (object, error) {
	run, err := r.findRun(c.Params.Text("id"))
	if err != nil {
		return nil, err
	}
	return r.bind(c, run)
}

func (r *Runtime) currentRun(c *call) (object, error) {
	pane := r.paneOf(c.Params.Text("from"))
	if pane == "" {
		return nil, noPane()
	}
	return object{"run": r.boundRun(pane)}, nil
}

func (r *Runtime) showRun(c *call) (object, error) {
	run, err := r.findRun(c.Params.Text("id"))
	return object{"run": run}, err
}

func (r *Runtime) listRuns(c *call) (object, error) {
	return object{"runs": newestFirst(r.runs, c.limit(100)), "nextCursor": nil}, nil
}

func (r *Runtime) findTask(id string) *task {
	return newest(r.tasks, func(t *task) bool { return t.ID == id })
}

// callersTask returns the Task that param names in the caller's Run.
func (r *Runtime) callersTask(c *call, param string) (*task, error) {
	run, err := r.callersRun(c)
	if err != nil {
		return nil, err
	}
	t := r.findTask(c.Params.Text(param))
	if t == nil || t.RunID != run.ID {
		return nil, wire.Errorf("task_not_found", "Task %s was not found in Run %s.", c.Params.Text(param), run.ID)
	}
	return t, nil
}

func (r *Runtime) createTask(c *call) (object, error) {
	run, err := r.callersRun(c)
	if err != nil {
		return nil, err
	}
	firstLine, _, _ := strings.Cut(c.Params.Text("spec"), "\n")
	title := cmp.Or(c.Params.Text("taskTitle"), firstLine)
	t := &task{
		ID: newID("task"), RunID: run.ID, Parent: nullable(c.Params.Text("parent")), Spec: c.Params.Text("spec"), Status: "pending",
		Title: title, DisplayName: cmp.Or(c.Params.Text("displayName"), title), Deps: cmp.Or(c.Params.Text("deps"), "[]"), CreatedAt: sqlNow(),
	}
	if json.Unmarshal([]byte(t.Deps), &t.needs) != nil {
		return nil, errors.New("--deps must be a JSON array of Task ids")
	}
	r.tasks = append(r.tasks, t)
	r.promoteTasks()
	return object{"task": t}, nil
}

func (r *Runtime) promoteTasks() {
	unfinished := func(id string) bool { return r.findTask(id) == nil || r.findTask(id).Status != "completed" }
	for _, t := range r.tasks {
		if t.Status == "pending" && !slices.ContainsFunc(t.needs, unfinished) {
			t.Status = "ready"
		}
	}
}

func (r *Runtime) setTaskStatus(t *task, status string) {
	t.Status, t.Assignee, t.DispatchID = status, "", ""
	if status == "completed" || status == "failed" {
		t.CompletedAt = nullable(sqlNow())
		r.promoteTasks()
	}
}

func (r *Runtime) listTasks(c *call) (object, error) {
	run, err := r.findRun(c.Params.Text("run"))
	if c.Params.Text("run") == "" {
		run, err = r.callersRun(c)
	}
	if err != nil {
		return nil, err
	}
	status := c.Params.Text("status")
	if c.Params.Bool("ready") {
		status = "ready"
	}
	tasks := where(r.tasks, func(t *task) bool { return t.RunID == run.ID && (status == "" || t.Status == status) })
	return object{"runId": run.ID, "tasks": tasks, "count": len(tasks), "legacyReadOnly": false}, nil
}

func (r *Runtime) updateTask(c *call) (object, error) {
	t, err := r.callersTask(c, "id")
	if err != nil {
		return nil, err
	}
	status := c.Params.Text("status")
	ends := status == "completed" || status == "failed"
	active := newest(r.dispatches, func(d *dispatch) bool { return d.TaskID == t.ID && d.active() })
	switch {
	case !ends && !slices.Contains([]string{"pending", "ready", "dispatched", "blocked"}, status):
		return nil, wire.Errorf("invalid_argument", "Invalid status %q.", status)
	case active == nil && status == "dispatched", active != nil && (!ends || active.worker != nil):
		return nil, wire.Errorf("task_not_startable", "Task %s cannot move from %s to %s.", t.ID, t.Status, status)
	case active != nil:
		r.endDispatch(active, status, status)
	}
	t.Result = cmp.Or(nullable(c.Params.Text("result")), t.Result)
	r.setTaskStatus(t, status)
	return object{"task": t}, nil
}
