package specialists

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
)

// State is what a specialist is doing.
type State string

// The states.
const (
	Starting         State = "starting"
	Working          State = "working"
	WaitingForPerson State = "waiting_for_person"
	WaitingForAnswer State = "waiting_for_answer"
	Idle             State = "idle"
	Exited           State = "exited"
	Unknown          State = "unknown"
)

// errUnrecorded is a folder whose first assignment never reached the journal. Nothing was done for it.
var errUnrecorded = errors.New("the specialist was never recorded")

// Dossier is a specialist as the journal has it now. Reading one costs the same however long its history is.
type Dossier struct {
	Folder
	Specialist
	Launch Launch
	// Current holds, in order, the assignments that are open or whose ending is undelivered, and always the last.
	Current  []*Assignment
	Activity Activity
	hostDied bool // without recording its exit
	// proxyDied is the same of a proxy's host, which is replaced.
	proxyDied bool
}

// Read returns the dossier as it stands, and changes no record.
func (f Folder) Read() (*Dossier, error) {
	names, err := receipts.Names(f.Dir)
	if err != nil {
		return nil, err
	}
	d := &Dossier{Folder: f}
	if err := d.readAssignments(names); err != nil {
		return nil, err
	}
	if d.Specialist, err = f.SpecialistLog().Read(); err != nil {
		return nil, err
	}
	if d.Launch, err = f.LaunchLog(d.Last().Launch).Read(); err != nil {
		return nil, err
	}
	d.Launch.Number = d.Last().Launch
	if d.Launch.Claim != nil && d.Launch.Exit == nil {
		died := !f.HostLease().Taken()
		d.hostDied, d.proxyDied = died && !d.Place.Proxied(), died && d.Place.Proxied()
		d.Activity = published[Activity](f.activityPath())
	}
	return d, nil
}

func (d *Dossier) readAssignments(names []string) error {
	var due []int
	last := 0
	for _, name := range names {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, duePrefix)); err == nil {
			due = append(due, number)
		} else if number, err := strconv.Atoi(strings.TrimSuffix(name, logSuffix)); err == nil {
			last = max(last, number)
		}
	}
	for ; last > 0 && d.Current == nil; last-- { // a crash can leave the newest log without a whole line
		if err := d.readAssignment(last); err != nil {
			return err
		}
	}
	if d.Current == nil {
		return errUnrecorded
	}
	for _, number := range due {
		if number <= last {
			if err := d.readAssignment(number); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(d.Current, func(a, b *Assignment) int { return a.Number - b.Number })
	for _, a := range d.Current {
		if a.over() && slices.Contains(due, a.Number) {
			_ = receipts.Unmark(d.duePath(a.Number)) // a mark that stays costs one more read
		}
	}
	return nil
}

func (d *Dossier) readAssignment(number int) error {
	a, err := d.AssignmentLog(number).Read()
	if err == nil && a.Number != 0 {
		d.Current = append(d.Current, &a)
	}
	return err
}

// Load is Read, after settling what a dead process left open.
func (f Folder) Load() (*Dossier, error) {
	d, err := f.Read()
	switch {
	case err != nil:
	case d.hostDied && !d.agentMayLive():
		err = d.salvage()
	case d.stranded():
		_, err = d.EndLaunch(problem.Failed("withdrawn", "its brief was withdrawn before it started"), (*Dossier).stranded)
	default:
		return d, nil
	}
	if err != nil {
		return nil, err
	}
	return f.Read()
}

// stranded reports whether the launch has lost its assignments before a host claimed it, and was not ended with them.
func (d *Dossier) stranded() bool {
	return d.Launch.Claim == nil && d.Launch.Exit == nil && d.Next() == nil && d.Last().Release == nil && !d.Last().Terms.Aside
}

// agentMayLive is also true when the host died while starting the agent with a brief, before it noted the pid.
func (d *Dossier) agentMayLive() bool {
	if agent := d.Launch.Agent; agent != nil && agent.PID != 0 {
		return agent.Alive()
	}
	running := d.Running()
	return running != nil && running.Started == nil
}

// Last is the newest assignment.
func (d *Dossier) Last() *Assignment { return d.Current[len(d.Current)-1] }

// Assignment returns any of the specialist's assignments, or nil if there is none with that number.
func (d *Dossier) Assignment(number int) (*Assignment, error) {
	for _, a := range d.Current {
		if a.Number == number {
			return a, nil
		}
	}
	if number < 1 || number > d.Last().Number {
		return nil, nil
	}
	a, err := d.AssignmentLog(number).Read()
	return &a, err
}

// Next is the oldest open assignment, or nil.
func (d *Dossier) Next() *Assignment {
	if i := slices.IndexFunc(d.Current, (*Assignment).Open); i >= 0 {
		return d.Current[i]
	}
	return nil
}

// Running is the open assignment whose brief was released, or nil.
func (d *Dossier) Running() *Assignment {
	if next := d.Next(); next != nil && next.Release != nil {
		return next
	}
	return nil
}

// Terminal is the handle that the specialist's tab had at its launch. A restart of Orca can change it.
func (d *Dossier) Terminal() string {
	switch {
	case d.Place.Adopted != nil:
		return d.Place.Adopted.Terminal
	case d.Place.Remote != nil:
		return d.Place.Remote.Agent.Terminal
	case d.Launch.Claim != nil:
		return d.Launch.Claim.Terminal
	case d.Launch.Tab != nil:
		return d.Launch.Tab.Terminal
	}
	return ""
}

// State says what the specialist is doing. A tab proves nothing here: only the host knows whether its agent lives.
func (d *Dossier) State() State {
	next := d.Next()
	switch {
	case d.Launch.Exit != nil && d.resting():
		return Idle
	case d.Launch.Exit != nil:
		return Exited
	case d.hostDied, d.proxyDied, d.Activity.Unsure.Code != "":
		return Unknown
	case d.Activity.Question != "", next != nil && (next.Held() || d.Activity.Switched):
		return WaitingForPerson
	case d.Launch.Ready.IsZero():
		return Starting
	case next != nil && next.openQuestion() != "":
		return WaitingForAnswer
	case next != nil, d.Activity.Busy:
		return Working
	}
	return Idle
}

// resting reports whether this is a task between assignments, which needs no process.
func (d *Dossier) resting() bool {
	return d.Place.Detached() && d.Closed.IsZero() && d.Launch.Exit.Reason == Rested
}

// Rested is the reason with which a task's host exits when it has nothing left to do.
const Rested = "no assignment is open"
