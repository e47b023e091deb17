package specialists

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
)

// WaitRequest says what to wait for.
type WaitRequest struct {
	Names   []string      // none means all of the caller's specialists
	Any     bool          // return at the first ending
	Timeout time.Duration // zero means WaitTimeout
	// Progress, if set, sees the specialists that are waited for after each change, and a few times a second.
	Progress func([]*Dossier)
}

// Waited is what a wait found.
type Waited struct {
	Reports []reports.Report `json:"reports"`
	Pending []string         `json:"pending,omitempty"`
	Mail    []Mail           `json:"mail,omitempty"` // that Orca had for this pane and that is about no specialist of ours
	Ack     `json:"-"`
}

// awaited is a specialist and the assignments of it that a wait is for.
type awaited struct {
	Folder
	numbers []int
}

// Wait blocks until the assignments have ended, or one needs a decision. The result comes with an error too.
func (c *Coordinator) Wait(ctx context.Context, r WaitRequest) (*Waited, error) {
	deadline := time.Now().Add(cmp.Or(r.Timeout, WaitTimeout))
	list, err := c.awaited(r.Names)
	if err != nil {
		return nil, err
	}
	var watcher *receipts.Watcher
	for {
		dossiers := make([]*Dossier, len(list))
		for i, one := range list {
			if dossiers[i], err = one.Load(); err != nil {
				return nil, err
			}
			if err := c.reviveDrive(dossiers[i]); err != nil {
				return nil, err
			}
		}
		if r.Progress != nil {
			r.Progress(dossiers)
		}
		round, err := c.survey(list, dossiers, ctx.Err() != nil || time.Now().After(deadline))
		if err != nil {
			return nil, err
		}
		if len(r.Names) == 0 {
			if err := c.surveyErrands(&round); err != nil {
				return nil, err
			}
		}
		if round.late || round.concern != nil || round.asked != nil || slices.ContainsFunc(round.mail, Mail.urgent) || round.over(r.Any) {
			return c.conclude(ctx, round, r.Any)
		}
		if watcher == nil { // only now: most of a short call's time would go to setting one up
			watcher = receipts.Watch()
			defer watcher.Close()
			for _, one := range list {
				watcher.Add(one.Dir)
			}
			continue
		}
		_ = watcher.Wait(ctx, min(deathPoll, time.Until(deadline))) // the next round sees ctx
	}
}

// awaited selects what is open or undelivered. A specialist that is named and has neither gives its last report again.
func (c *Coordinator) awaited(names []string) (list []awaited, err error) {
	var dossiers []*Dossier
	if len(names) == 0 {
		dossiers, err = c.Roster()
		dossiers = slices.DeleteFunc(dossiers, func(d *Dossier) bool { return !c.owns(d) })
	}
	for _, name := range names {
		d, err := c.Find(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(dossiers, func(other *Dossier) bool { return other.ID == d.ID }) {
			dossiers = append(dossiers, d)
		}
	}
	for _, d := range dossiers {
		one := awaited{Folder: d.Folder}
		for _, a := range d.Current {
			if !a.told(toldEnding) && (a.Terms.Errand == "" || len(names) > 0) {
				one.numbers = append(one.numbers, a.Number)
			}
		}
		if len(one.numbers) == 0 && len(names) > 0 {
			one.numbers = []int{d.Last().Number}
		}
		if len(one.numbers) > 0 {
			list = append(list, one)
		}
	}
	return list, err
}

// assigned is an assignment with its specialist.
type assigned struct {
	*Dossier
	a *Assignment
}

type survey struct {
	ended     []assigned
	pending   []string
	concern   *Concern
	concerned assigned
	mail      []Mail
	late      bool

	errandsOpen []string
	results     []Notice // of errands
	asked       *Notice  // by an errand
}

func (s survey) over(anyOne bool) bool {
	return len(s.pending)+len(s.errandsOpen) == 0 || anyOne && len(s.ended)+len(s.results) > 0
}

func (c *Coordinator) survey(list []awaited, dossiers []*Dossier, late bool) (s survey, err error) {
	s.late = late
	for i, d := range dossiers {
		for _, number := range list[i].numbers {
			a, err := d.Assignment(number)
			if err != nil {
				return s, err
			}
			if !a.Open() {
				s.ended = append(s.ended, assigned{d, a})
				continue
			}
			if !slices.Contains(s.pending, d.Name) {
				s.pending = append(s.pending, d.Name)
			}
			if concern := d.Concern(a); s.concern == nil && concern != nil && (late || concern.interrupts(a)) {
				s.concern, s.concerned = concern, assigned{d, a}
			}
		}
	}
	s.mail, err = c.unreadMail()
	return s, err
}

func (c *Coordinator) conclude(ctx context.Context, s survey, anyOne bool) (*Waited, error) {
	waited := &Waited{Reports: []reports.Report{}, Pending: slices.Concat(s.pending, s.errandsOpen), Mail: s.mail}
	var failure error
	for _, ended := range s.ended {
		report, err := ended.Report(ended.a)
		if err != nil {
			return nil, err
		}
		waited.Reports = append(waited.Reports, report)
		failure = cmp.Or(failure, ended.verdict(ended.a, report))
		if c.owns(ended.Dossier) { // an onlooker's wait must not use up the owner's wake-up
			waited.Ack = append(waited.Ack, ended.teller(ended.a, toldEnding))
		}
	}
	for _, result := range s.results {
		waited.Reports, waited.Ack = append(waited.Reports, *result.Report), append(waited.Ack, result.Ack...)
		if result.Report.Error != "" && failure == nil {
			failure = problem.Failed(result.Report.Ending, "%s", result.Report.Error)
		}
	}
	for _, mail := range s.mail {
		waited.Ack = append(waited.Ack, c.mailReader(mail))
	}
	switch {
	case s.concern != nil:
		if c.owns(s.concerned.Dossier) {
			waited.Ack = append(waited.Ack, s.concerned.teller(s.concerned.a, s.concern.ID))
		}
		return waited, c.illustrate(ctx, s.concerned.Dossier, s.concern)
	case s.asked != nil:
		waited.Ack = append(waited.Ack, s.asked.Ack...)
		return waited, s.asked.Problem
	case s.over(anyOne):
		return waited, failure
	case slices.ContainsFunc(s.mail, Mail.urgent):
		return waited, problem.Ask(problem.Coordinator, "mail", "Orca has mail for you that is about none of these specialists; act on it, then wait again").Then(append([]string{"wait"}, s.pending...)...)
	}
	return waited, stillPending("still at work: "+strings.Join(waited.Pending, ", "), s.pending...)
}

// Delivered is a report, and the means to record that it was read.
type Delivered struct {
	reports.Report
	Ack `json:"-"`
}

// Report returns the report of a specialist's assignment. Zero means the last one.
func (c *Coordinator) Report(name string, number int) (*Delivered, error) {
	d, a, err := c.findAssignment(name, number)
	if err != nil {
		return nil, err
	}
	if a.Open() {
		return nil, stillPending(d.Name+" is "+d.status(a)+" and has no report for this assignment yet", d.Name)
	}
	report, err := d.Report(a)
	delivered := &Delivered{Report: report}
	if c.owns(d) {
		delivered.Ack = Ack{d.teller(a, toldEnding)}
	}
	return delivered, err
}

func (c *Coordinator) findAssignment(name string, number int) (*Dossier, *Assignment, error) {
	d, err := c.Find(name)
	if err != nil {
		return nil, nil, err
	}
	a, err := d.Assignment(cmp.Or(number, d.Last().Number))
	if err == nil && a == nil {
		err = problem.Input("assignment_unknown", "%s has assignments 1 to %d, and no %d", d.Name, d.Last().Number, number).Then("show", d.Name)
	}
	return d, a, err
}
