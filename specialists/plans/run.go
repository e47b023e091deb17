package plans

import (
	"cmp"
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/projects"
	"orca-delegate/specialists/reports"
	"orca-delegate/surface"
)

// recentRuns is how many of a checkout's runs are listed. Older ones are still found by id.
const recentRuns = 20

// origin is what a run was started with. It never changes.
type origin struct {
	Program *Program          `json:"program"`
	Owner   specialists.Owner `json:"owner"`
	Proof   surface.Proof     `json:"proof"`
	Parent  string            `json:"parent,omitempty"` // the specialist that started it
	Base    reports.Revision  `json:"base,omitzero"`
}

// Run is one execution of a plan, as its journal has it. It is not safe for concurrent use.
type Run struct {
	ID       string
	Replayed bool // it existed before this call

	c      *specialists.Coordinator
	dir    string
	origin origin
	m      *machine
	feed   receipts.Feed[event]
}

func runsDir(c *specialists.Coordinator) string {
	return c.Journal.Path("plans", receipts.Hash(c.Checkout))
}

func originLog(c *specialists.Coordinator, id string) receipts.Log[origin] {
	return receipts.Log[origin]{Path: filepath.Join(runsDir(c), id, "origin.jsonl")}
}

// load returns nil for an id that names no run of the caller's checkout.
func load(c *specialists.Coordinator, id string) (*Run, error) {
	if specialists.CheckName("run", id) != nil {
		return nil, nil
	}
	started, err := originLog(c, id).Read()
	if err != nil || started.Program == nil {
		return nil, err
	}
	r := &Run{ID: id, Replayed: true, c: c, dir: filepath.Join(runsDir(c), id), origin: started, m: newMachine(id, started.Program)}
	r.m.revision = started.Base
	r.feed = receipts.Feed[event]{Path: filepath.Join(r.dir, "events.jsonl"), See: r.m.apply}
	return r, r.feed.CatchUp()
}

// Runs returns the recent runs of the caller's checkout, newest first.
func Runs(c *specialists.Coordinator) (runs []*Run, err error) {
	ids, err := receipts.Names(runsDir(c))
	slices.Reverse(ids)
	for _, id := range ids[:min(len(ids), recentRuns)] {
		if r, err := load(c, id); err != nil {
			return nil, err
		} else if r != nil {
			runs = append(runs, r)
		}
	}
	return runs, err
}

// Find returns the run with an id, else the newest of the plan with that name.
func Find(c *specialists.Coordinator, name string) (*Run, error) {
	if r, err := load(c, name); r != nil || err != nil {
		return r, err
	}
	runs, err := Runs(c)
	var known []string
	for _, r := range runs {
		if strings.EqualFold(r.m.Name, name) {
			return r, nil
		}
		known = append(known, r.ID, r.m.Name)
	}
	if err != nil {
		return nil, err
	}
	return nil, problem.Input("run_unknown", "no run %.80q in this checkout%s", name, problem.Suggest(name, known)).Then("plan", "status")
}

// Begin starts a program, or goes on with the run that it already has. With again, one that has finished is
// followed by a new one. With wake, the owner is woken for the result and for each question.
func Begin(ctx context.Context, c *specialists.Coordinator, p *Program, again, wake bool) (*Run, error) {
	if wake {
		if err := c.RequireListener(); err != nil {
			return nil, err
		}
	}
	r, err := current(c, p, again)
	if r == nil && err == nil {
		r, err = create(ctx, c, p, again)
	}
	if err != nil {
		return nil, err
	}
	if p.Project != "" && !r.m.finished {
		if err := c.JoinProject(p.Project); err != nil {
			return nil, err
		}
	}
	if wake && !r.m.finished && !c.OwnsErrand(r.errand()) {
		return nil, problem.Ask(problem.Coordinator, "not_owner",
			"another coordinator (%s) runs this plan and is the one to be woken; wait for it instead", r.origin.Owner.ID()).Then("plan", "status", r.ID, "--wait")
	}
	if wake && !r.m.wake {
		err = r.commit(event{Wake: true})
	}
	return r, cmp.Or(err, r.record(func() (*event, error) {
		if r.m.fault == "" {
			return nil, nil
		}
		return &event{Fault: new("")}, nil
	}), r.Refresh())
}

// current returns the run that a repeated request means, or nil.
func current(c *specialists.Coordinator, p *Program, again bool) (*Run, error) {
	id, err := c.Journal.Pointer("plan", p.Identity).Get()
	if err != nil {
		return nil, err
	}
	r, err := load(c, id)
	if r == nil || again && r.m.finished {
		return nil, err
	}
	return r, err
}

func create(ctx context.Context, c *specialists.Coordinator, p *Program, again bool) (r *Run, err error) {
	started := origin{Program: p, Owner: c.Owner(), Proof: surface.Proof{Verdict: surface.Outside}, Parent: c.Getenv(specialists.SpecialistVariable)}
	if p.Target == "" || p.Target == string(surface.Orca) {
		started.Proof = c.Prove(ctx)
	}
	if _, err := surface.Choose(started.Proof, p.Target, ""); err != nil {
		return nil, err
	}
	if err := preflight(c, p); err != nil {
		return nil, err
	}
	if started.Base, err = reports.Snapshot(ctx, c.Checkout); err != nil {
		return nil, err
	}
	unlock, err := c.Journal.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if r, err := current(c, p, again); r != nil || err != nil {
		return r, err
	}
	// The pointer comes first: a run that a repeat could not find would be run twice.
	id := strconv.FormatInt(time.Now().UnixMilli(), 36) + strings.ToLower(rand.Text()[:4])
	if err := c.Journal.Pointer("plan", p.Identity).Set(id); err != nil {
		return nil, err
	}
	if err := originLog(c, id).Append(started); err != nil {
		return nil, err
	}
	if r, err = load(c, id); r != nil {
		r.Replayed = false
	}
	return r, err
}

// preflight refuses, before the first step, what would stop a later one.
func preflight(c *specialists.Coordinator, p *Program) error {
	configured, err := c.Config()
	if err != nil {
		return err
	}
	checked := map[Agent]bool{}
	for _, job := range p.Jobs {
		if _, err := configured.Checks(job.Checks); err != nil {
			return err
		}
		if job.By != "" || job.On != "" || checked[job.Agent] || job.When != "" && p.Independent == "" {
			continue
		}
		checked[job.Agent] = true
		runner, err := c.Runner(job.Runner)
		if err != nil {
			return err
		}
		s := specialists.Specialist{Name: job.ID, Settings: specialists.Settings{Model: job.Model, Effort: job.Effort}}
		s.Place = specialists.Place{Checkout: p.Checkout, Surface: surface.Surface(p.Target)}
		if err := runner.Check(c.RunnerLaunch(s, &specialists.Assignment{Terms: specialists.Terms{Write: job.Write}})); err != nil {
			cause := *problem.From(err)
			cause.Message = "step " + job.ID + " is routed to " + job.Runner + ", and nothing was started: " + cause.Message
			if job.Phase != "" {
				cause.Message += ". To use another, add --runner " + job.Phase + "=NAME"
			}
			return &cause
		}
	}
	if p.Project == "" {
		return nil
	}
	return c.EditBoard(p.Project, func(board *projects.Board) { board.SetGoal(p.Goal) })
}

// record journals the event that decide returns, if any, and tells the owner's side how the run stands.
func (r *Run) record(decide func() (*event, error)) error {
	return r.feed.Update(decide, func() error { return r.c.PostErrand(r.errand()) })
}

func (r *Run) commit(e event) error { return r.record(func() (*event, error) { return &e, nil }) }

func (r *Run) errand() specialists.Errand {
	e := specialists.Errand{ID: r.ID, Name: "plan " + r.m.Name, Owner: r.origin.Owner, Project: r.m.Project, Wake: r.m.wake, Questions: r.m.questions()}
	if r.m.busy() {
		e.Drive = []string{"--plan", r.ID}
	}
	if r.m.finished {
		e.Result = r.result()
	}
	return e
}

// Refresh reads what has happened since the last look, and restarts the run's drive if it died.
func (r *Run) Refresh() error {
	if err := r.feed.CatchUp(); err != nil || !r.m.busy() {
		return err
	}
	return r.c.ReviveErrand(r.errand())
}

// Wait returns when the run has ended, has a question, or outlasts the timeout. see gets each result as it lands.
// The Ack records that the owner has heard.
func (r *Run) Wait(ctx context.Context, timeout time.Duration, see func(line string)) (specialists.Ack, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(timeout, specialists.WaitTimeout))
	defer cancel()
	watcher := receipts.Watch(r.dir)
	defer watcher.Close()
	for seen := len(r.m.landed); ; {
		if err := r.Refresh(); err != nil {
			return nil, err
		}
		for ; seen < len(r.m.landed); seen++ {
			see(r.m.landed[seen])
		}
		switch notice := r.c.ErrandNotice(r.errand()); {
		case notice == nil:
		case notice.Problem != nil:
			return notice.Ack, notice.Problem
		case notice.Report.Error != "":
			return notice.Ack, problem.Failed("plan_stopped", "%s; run it afresh with --again", notice.Report.Error).Then("plan", "status", r.ID)
		default:
			return notice.Ack, nil
		}
		if watcher.Wait(ctx, deathPoll) != nil {
			return nil, problem.Pending("pending", "plan %s is still running; the work goes on", r.m.Name).Then("plan", "status", r.ID, "--wait")
		}
	}
}
