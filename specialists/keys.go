package specialists

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
)

// startReplays is how long after its ending a repeated start still gets its first receipt.
const startReplays = 10 * time.Minute

// operation is a request under its key.
type operation struct {
	Request
	key, content string
	isStart      bool
	roster       func() ([]*Dossier, error) // read once, so call it only under the journal's lock
}

func (c *Coordinator) newOperation(r Request, charter Charter, isStart bool) operation {
	content := receipts.Hash(strings.ToLower(r.Name), reports.Digest(r.Brief), charter.hash(), strings.Join(r.From, "\x00"))
	key := cmp.Or(r.Key, "op-"+receipts.Hash(c.Owner().ID(), content)[:16])
	return operation{Request: r, key: key, content: content, isStart: isStart, roster: sync.OnceValues(c.Roster)}
}

// Keys are per checkout, so that two projects can both use "step-1".
func (c *Coordinator) keyPointer(key string) receipts.Pointer {
	return c.Journal.Pointer("key", c.Checkout, key)
}

// ByKey returns the latest operation under a key, or nil.
func (c *Coordinator) ByKey(key string) (*Dossier, *Assignment, error) {
	d, a, err := c.Resolve(c.keyPointer(key))
	if a == nil || a.Key != key { // the pointer is written first, so a crash can leave it ahead of the log
		return nil, nil, err
	}
	return d, a, err
}

// DispatchPointer is the index entry that names the assignment of one of Orca's Dispatches.
func (c *Coordinator) DispatchPointer(id string) receipts.Pointer {
	return c.Journal.Pointer("dispatch", id)
}

// Point makes an index entry name an assignment.
func Point(pointer receipts.Pointer, id string, number int) error {
	return pointer.Set(id + " " + strconv.Itoa(number))
}

// Resolve returns the assignment that an index entry names, or nil.
func (c *Coordinator) Resolve(pointer receipts.Pointer) (*Dossier, *Assignment, error) {
	value, err := pointer.Get()
	if err != nil {
		return nil, nil, err
	}
	id, position, _ := strings.Cut(value, " ")
	d, err := c.load(id)
	if d == nil {
		return nil, nil, err
	}
	number, _ := strconv.Atoi(position)
	a, err := d.Assignment(number)
	return d, a, err
}

// void reports whether it is certain that the assignment did nothing, or the user gave up on knowing.
func (a *Assignment) void() bool { return !a.Open() && (a.Release == nil || a.Settled.Abandoned) }

// earlier returns the ticket of the operation that this one repeats, or nil if this one is new.
func (c *Coordinator) earlier(op operation) (*Ticket, error) {
	d, a, err := c.ByKey(op.key)
	if err != nil || a == nil || a.void() {
		return nil, err
	}
	if op.Key == "" && !op.isStart {
		if current, err := c.own(op.Name); err != nil || current == nil || current.ID != d.ID {
			return nil, err
		}
	}
	if a.Content != op.content {
		return nil, problem.Input("key_conflict", "the key %q already names another request, assignment %d of %s; use a new key",
			op.key, a.Number, d.Name).Then("show", d.Name)
	}
	if op.Key == "" && !a.Open() && !a.Answered.IsZero() {
		if op.Again {
			return nil, nil
		}
		if !op.isStart || receipts.Since(a.Settled.At) > startReplays {
			return nil, problem.Ask(problem.Coordinator, "already_done",
				"%s has had this brief: assignment %d, ended %s. Read its report, or repeat the call with --again",
				d.Name, a.Number, a.Settled.Ending).Then("report", d.Name, "--assignment", strconv.Itoa(a.Number))
		}
	}
	if err := c.reconcile(op, d, a); err != nil {
		return nil, err
	}
	return &Ticket{Folder: d.Folder, Number: a.Number, Replayed: true}, nil
}

// lockUnlessRepeated takes the journal's lock for a new operation. One that another process has recorded in the
// meantime gets its ticket instead.
func (c *Coordinator) lockUnlessRepeated(op operation) (unlock func(), ticket *Ticket, err error) {
	if unlock, err = c.Journal.Lock(); err != nil {
		return nil, nil, err
	}
	if ticket, err = c.earlier(op); ticket != nil || err != nil {
		unlock()
		return nil, ticket, err
	}
	return unlock, nil, nil
}

// reconcile refuses to pass an earlier operation off as one that asks for something else.
// A brief that is held for its model takes the model that the repeat names, and a repeat can ask to be woken.
func (c *Coordinator) reconcile(op operation, d *Dossier, a *Assignment) error {
	asked, err := c.askedSettings(op.Request, d.Runner)
	if err != nil {
		return err
	}
	var differs string
	switch had := a.Wanted().Or(a.Effective()); {
	case op.Runner != "" && op.Runner != d.Runner:
		differs = "the runner " + d.Runner
	case op.Target != "" && op.Target != string(d.Place.Surface):
		differs = "the target " + string(d.Place.Surface)
	case op.Worktree != "" && (d.Place.Worktree == nil || d.Place.Worktree.Name != op.Worktree):
		differs = "the checkout " + d.Place.Checkout
	case op.isStart && op.On != d.Place.environment():
		differs = "the machine " + cmp.Or(d.Place.environment(), "that you are on")
	case op.Supervise && !a.Supervised():
		differs = "no supervision"
	case slices.ContainsFunc(op.Checks, func(name string) bool { return !a.Terms.hasCheck(name) }):
		differs = "other checks"
	case cmp.Or(op.TimeLimit, a.Terms.TimeLimit) != a.Terms.TimeLimit || cmp.Or(op.CostLimit, a.Terms.CostLimit) != a.Terms.CostLimit:
		differs = "other limits"
	case asked.Admits(had), a.Hold != nil && asked.Admits(a.Hold.Wanted):
	case a.Held():
		wanted := asked.Or(had)
		err = d.AssignmentLog(a.Number).Append(Assignment{Settings: &wanted})
	default:
		differs = had.String()
	}
	if differs != "" {
		return problem.Input("key_conflict", "%s already has this brief, with %s; nothing was sent again. Use another name, brief or --key for new work", d.Name, differs).Then("show", d.Name)
	}
	if err == nil && op.Endpoint == Notify && a.Terms.Endpoint != Notify {
		a.Terms.Endpoint = Notify
		err = d.AssignmentLog(a.Number).Append(Assignment{Terms: a.Terms})
	}
	return err
}

// askedSettings are the model and effort that a request itself names.
func (c *Coordinator) askedSettings(r Request, runner string) (Settings, error) {
	configured, err := c.Config()
	if err != nil {
		return Settings{}, err
	}
	model, err := configured.ResolveModel(runner, r.Model)
	return Settings{model, r.Effort}, err
}
