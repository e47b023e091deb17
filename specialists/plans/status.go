package plans

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/textfile"
)

// shownRows bounds the table that a coordinator has to read. The run's report has every row.
const shownRows = 40

// Status is a run at a glance.
type Status struct {
	ID      string       `json:"run"`
	Name    string       `json:"name"`
	State   State        `json:"state"` // running, asking, accepted or stopped
	Project string       `json:"project,omitempty"`
	Notes   []string     `json:"notes"`
	Steps   []StepStatus `json:"steps"`
	Changed []string     `json:"changed,omitempty"`
	Risks   []string     `json:"risks,omitempty"`
	Report  string       `json:"report,omitempty"` // the final report, with each step's handoff
	Diff    string       `json:"diff,omitempty"`   // of the whole run

	fault    string
	stopping bool // told to stop, with turns still to cancel
}

// StepStatus is one step of a run.
type StepStatus struct {
	ID         string    `json:"id"`
	Needs      []string  `json:"needs,omitempty"`
	State      State     `json:"state"`
	Route      string    `json:"route"`
	Specialist string    `json:"specialist,omitempty"` // of its latest attempt
	Attempts   int       `json:"attempts,omitempty"`
	Status     string    `json:"status,omitempty"`
	Verdict    string    `json:"verdict,omitempty"`
	Summary    string    `json:"summary,omitempty"`
	Verified   string    `json:"verified,omitempty"` // by what, besides its own word; empty means only claimed
	Findings   []Finding `json:"findings,omitempty"`
	Report     string    `json:"report,omitempty"`
	Question   string    `json:"question,omitempty"`
	Next       []string  `json:"next,omitempty"` // the command that answers it
}

// Status describes the run as it was last read.
func (r *Run) Status() Status {
	m := r.m
	status := Status{ID: r.ID, Name: m.Name, State: Running, Project: m.Project, Notes: m.Notes, Changed: slices.Sorted(maps.Keys(m.changed)), fault: m.fault}
	switch {
	case m.over() && m.stopped:
		status.State = Stopped
	case m.stopped:
		status.stopping = true
	case m.finished:
		status.State = Accepted
	case len(m.questions()) > 0:
		status.State = Asking
	}
	if m.finished {
		status.Report = r.reportPath()
		if _, err := os.Stat(r.diffPath()); err == nil {
			status.Diff = r.diffPath()
		}
	}
	verified := m.verifications()
	for _, s := range m.steps {
		status.Steps = append(status.Steps, m.describe(s, verified[s]))
		for _, risk := range s.openRisks() {
			status.Risks = append(status.Risks, s.ID+": "+risk)
		}
	}
	return status
}

// verifications says what backs each accepted step besides its own word.
func (m *machine) verifications() map[*step][]string {
	verified := map[*step][]string{}
	for _, s := range m.steps {
		if s.state != Accepted || s.last == nil {
			continue
		}
		for _, check := range s.last.Passed {
			verified[s] = append(verified[s], "check "+check)
		}
		if subject := m.subject(s); s.Judges && !s.overruled && subject != s {
			verified[subject] = append(verified[subject], "step "+s.ID)
		}
	}
	return verified
}

func (m *machine) describe(s *step, verified []string) StepStatus {
	job := *s.Job
	job.Agent = m.agent(s)
	row := StepStatus{ID: s.ID, Needs: s.Needs, State: s.state, Route: job.Route(), Attempts: s.attempt, Verified: few(verified), Findings: slices.Clone(s.findings)}
	if last := s.last; last != nil {
		row.Specialist, row.Status, row.Verdict, row.Summary, row.Report = last.Name, last.Status, last.Verdict, last.Summary, last.Report
	}
	if s.state == Running && !s.withdrawn {
		row.Specialist = m.specialist(s)
	}
	if m.stopped && !s.state.satisfies() && s.state != Running {
		row.State = Stopped
	} else if s.question != nil {
		row.Question, row.Next = s.question.Message, s.question.Next
	}
	return row
}

func (s *step) openRisks() []string {
	risks := slices.Concat(s.risks, s.openFindings())
	if s.last == nil {
		return risks
	}
	risks = slices.Concat(risks, s.last.Risks, s.last.marked(markNotRun))
	if s.last.Status == reports.DoneWithConcerns && len(s.last.Risks) == 0 {
		risks = append(risks, "done with concerns: "+s.last.Summary)
	}
	return risks
}

// Done counts the steps that are accepted or skipped.
func (s Status) Done() (done int) {
	for _, step := range s.Steps {
		if step.State.satisfies() {
			done++
		}
	}
	return done
}

// Text is the status for a reader, with long lists cut.
func (s Status) Text() string {
	state := string(s.State)
	if s.stopping {
		state = "stopping"
	}
	lines := []string{fmt.Sprintf("plan %s (run %s): %s", s.Name, s.ID, state), stepTable(s.Steps[:min(len(s.Steps), shownRows)])}
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+value)
		}
	}
	if len(s.Steps) > shownRows {
		add("", fmt.Sprintf("and %d more steps; --json has them all", len(s.Steps)-shownRows))
	}
	add("fault: ", s.fault)
	add("changed: ", few(s.Changed))
	add("open risks:", listed(s.Risks[:min(len(s.Risks), shownRows)]))
	add("diff: ", s.Diff)
	add("report: ", s.Report)
	return strings.Join(lines, "\n")
}

func stepTable(steps []StepStatus) string {
	rows := [][]string{{"STEP", "STATE", "SPECIALIST", "ROUTE", "EVIDENCE"}}
	for _, s := range steps {
		evidence := "-"
		switch {
		case s.Verified != "":
			evidence = "verified by " + s.Verified
		case s.Verdict != "":
			evidence = "verdict " + s.Verdict
		case s.Status != "":
			evidence = "claimed " + s.Status
		}
		rows = append(rows, []string{s.ID, string(s.State), cmp.Or(s.Specialist, "-"), s.Route, evidence})
	}
	return strings.TrimSuffix(textfile.Table(rows), "\n")
}
