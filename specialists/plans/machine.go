package plans

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/scope"
)

// State is where a step stands.
type State string

// The states of a step.
const (
	Waiting  State = "waiting"
	Running  State = "running"
	Asking   State = "asking"
	Accepted State = "accepted"
	Skipped  State = "skipped" // independent verification that nothing required
	Stopped  State = "stopped"
)

func (s State) satisfies() bool { return s == Accepted || s == Skipped }

// event is a line of a run's journal. One field is set besides Step and Attempt.
type event struct {
	Step    string `json:"step,omitempty"`
	Attempt int    `json:"attempt,omitempty"`

	Started bool                `json:"started,omitempty"`
	Concern *specialists.Posted `json:"concern,omitempty"` // of the running attempt; one with no id lifts it
	Ended   *outcome            `json:"ended,omitempty"`
	Void    string              `json:"void,omitempty"` // the file whose change took a verdict's force
	Answer  *Answer             `json:"answer,omitempty"`

	Wake     bool    `json:"wake,omitempty"`
	Fault    *string `json:"fault,omitempty"` // why the drive gave up; empty lets it try again
	Finished bool    `json:"finished,omitempty"`
}

// step is a job and how far it has come.
type step struct {
	*Job
	place      int
	dependents []*step
	unmet      int // needs that are not satisfied

	state     State
	attempt   int
	last      *outcome
	verdictAt reports.Revision // what its last verdict was about
	reasons   []string         // what its next attempt is told, until one is accepted
	owed      []*step          // the judges whose findings it has to answer
	findings  []Finding        // its own, as a judge
	risks     []string         // that outlast an attempt
	stale     bool             // an input has changed since the attempt began
	withdrawn bool             // the running attempt is to be cancelled
	overruled bool             // accepted on somebody's word, not by the gate
	question  *question

	misses, contexts, voids, repairs int
}

// seat is the specialist that some jobs go to.
type seat struct {
	replaced int
	runner   string // set when a replacement named one
}

// machine folds a run's events into what may happen next. It does no input or output.
type machine struct {
	*Program
	id      string
	steps   []*step
	byID    map[string]*step
	seats   map[string]seat
	ready   []*step // may hold some that no longer are
	running map[*step]bool
	asking  map[*step]bool // running ones with a concern too
	open    int            // steps that are not satisfied

	events      int
	independent string
	revision    reports.Revision // the latest that a report gave
	changed     map[string]bool
	landed      []string // a line for each result, in order
	decisions   []string
	fault       string

	wake, stopped, finished bool
}

func newMachine(id string, p *Program) *machine {
	m := &machine{
		Program: p, id: id, open: len(p.Jobs), independent: p.Independent, byID: map[string]*step{}, seats: map[string]seat{},
		running: map[*step]bool{}, asking: map[*step]bool{}, changed: map[string]bool{},
	}
	for i, job := range p.Jobs {
		s := &step{Job: job, place: i, state: Waiting, unmet: len(job.Needs)}
		for _, id := range job.Needs {
			m.byID[id].dependents = append(m.byID[id].dependents, s)
		}
		m.steps, m.byID[job.ID] = append(m.steps, s), s
	}
	for _, s := range m.steps {
		if len(s.Needs) == 0 {
			m.offer(s)
		}
	}
	return m
}

func (m *machine) apply(e event) {
	m.events++
	switch s := m.byID[e.Step]; {
	case e.Wake:
		m.wake = true
	case e.Fault != nil:
		m.fault = *e.Fault
	case e.Finished:
		m.finished = true
	case e.Answer != nil:
		m.answer(s, *e.Answer)
	case s == nil:
	case e.Started:
		m.start(s)
	case e.Void != "":
		m.void(s, e.Void)
	case s.state != Running || e.Attempt != s.attempt: // an earlier attempt's events are its own
	case e.Ended != nil:
		m.end(s, e.Ended)
	case e.Concern != nil && e.Concern.ID == "":
		m.pose(s, nil)
	case e.Concern != nil:
		concern := *e.Concern
		concern.ID = fmt.Sprintf("%s/%d/%s", s.ID, s.attempt, concern.ID)
		m.pose(s, &question{Posted: concern, about: s})
	}
}

// move changes a step's state, and keeps everything that is counted from it.
func (m *machine) move(s *step, to State) {
	was := s.state
	s.state = to
	m.pose(s, nil)
	if delete(m.running, s); to == Running {
		m.running[s] = true
	}
	if was.satisfies() != to.satisfies() {
		change := 1
		if to.satisfies() {
			change = -1
		}
		m.open += change
		for _, dependent := range s.dependents {
			dependent.unmet += change
			m.offer(dependent)
		}
	}
	m.offer(s)
}

func (m *machine) pose(s *step, q *question) {
	if delete(m.asking, s); q != nil {
		m.asking[s] = true
	}
	s.question = q
}

func (s *step) due() bool { return s.state == Waiting && s.unmet == 0 }

func (m *machine) offer(s *step) {
	switch {
	case !s.due():
	case s.When != "" && m.independent == "":
		m.move(s, Skipped)
	default:
		m.ready = append(m.ready, s)
	}
}

// next returns a step that may start now, or nil.
func (m *machine) next() *step {
	for len(m.ready) > 0 && !m.ready[0].due() {
		m.ready = m.ready[1:]
	}
	if m.stopped || len(m.running) >= m.Concurrency {
		return nil
	}
	for _, s := range m.ready {
		if s.due() && !m.hindered(s) {
			return s
		}
	}
	return nil
}

// hindered keeps writers apart, and the checkout frozen while it is judged.
func (m *machine) hindered(s *step) bool {
	for other := range m.running {
		if other.Seat == s.Seat || s.Judges && other.writes() || s.writes() && (other.Judges || scope.Overlaps(s.Write, other.Write)) {
			return true
		}
	}
	return false
}

// over reports whether all that is left is to write the result.
func (m *machine) over() bool { return len(m.running) == 0 && (m.open == 0 || m.stopped) }

// busy reports whether there is work for a drive.
func (m *machine) busy() bool {
	return !m.finished && m.fault == "" && (len(m.running) > 0 || m.over() || m.next() != nil)
}

func (m *machine) start(s *step) {
	s.attempt++
	s.stale, s.withdrawn, s.overruled = false, false, false
	if s.By != "" {
		m.askToDo(s)
		return
	}
	m.move(s, Running)
}

// reopen has a step done again, and with it those after it that follows selects.
func (m *machine) reopen(first *step, follows func(*step) bool) {
	reached := map[*step]bool{first: true}
	for queue := []*step{first}; len(queue) > 0; queue = queue[1:] {
		for _, dependent := range queue[0].dependents {
			if !reached[dependent] && follows(dependent) {
				reached[dependent], queue = true, append(queue, dependent)
			}
		}
	}
	for _, s := range inOrder(reached) {
		if s != first && s.state != Waiting && s.attempt > 0 {
			s.tell("Step " + first.ID + " was done again after your last attempt.")
		}
		switch {
		case s.state == Running, s.state == Asking && s.By == "":
			s.stale = true
		case s.state != Waiting:
			m.move(s, Waiting)
		}
	}
}

func everyStep(*step) bool { return true }

func (s *step) tell(reason string) {
	if reason != "" && !slices.Contains(s.reasons, reason) {
		s.reasons = append(s.reasons, reason)
	}
}

func inOrder(steps map[*step]bool) []*step {
	return slices.SortedFunc(maps.Keys(steps), func(a, b *step) int { return cmp.Compare(a.place, b.place) })
}

// specialist names the one that a step's next attempt goes to.
func (m *machine) specialist(s *step) string {
	name := s.Seat + "-" + m.id[max(0, len(m.id)-4):]
	if replaced := m.seats[s.Seat].replaced; replaced > 0 {
		name += fmt.Sprintf("-%d", replaced+1)
	}
	return name
}

// agent is what a step runs on. A replacement on another runner uses that runner's own model.
func (m *machine) agent(s *step) Agent {
	if runner := m.seats[s.Seat].runner; runner != "" && runner != s.Runner {
		return Agent{Runner: runner}
	}
	return s.Agent
}
