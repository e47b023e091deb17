package plans

import (
	"cmp"
	"slices"

	"orca-delegate/specialists/projects"
	"orca-delegate/specialists/scope"
)

// subject is the step that fixes what s finds, or s itself when there is none.
func (m *machine) subject(s *step) *step { return cmp.Or(m.byID[s.Repairs], s) }

// judge acts on a verdict that passed the gate.
func (m *machine) judge(s *step, o *outcome) {
	if o.Moved != "" {
		m.void(s, o.Moved)
		return
	}
	s.verdictAt = o.Revision
	blockers := s.record(o)
	stuck := slices.IndexFunc(blockers, func(f Finding) bool { return f.Fixes >= fixesOfBlocker })
	switch subject := m.subject(s); {
	case len(blockers) == 0 && (o.Verdict == verdictIncomplete || s.Phase == phaseVerify && len(o.marked(markNotRun)) > 0):
		if !m.requireIndependence(s) {
			m.ask(s, s, Retry, "verdict_incomplete", "could not judge everything: %s", o.Summary)
		}
	case len(blockers) == 0:
		m.pass(s)
	case subject == s:
		m.ask(s, s, Retry, "verdict_failed", "rejects the work, and no step repairs it: %s", blockers[0].Text)
	case stuck >= 0:
		m.ask(s, subject, Retry, "same_blocker", "still finds %s after %d fixes: %s (%s: %s)",
			blockers[stuck].ID, blockers[stuck].Fixes, blockers[stuck].Text, subject.ID, blockers[stuck].Disposition)
	case s.repairs >= repairRounds:
		m.ask(s, subject, Retry, "repairs_exhausted", "still rejects the work after %d repairs: %s", s.repairs, blockers[0].Text)
	default:
		m.land(s, "rejects the work, so %s repairs it: %s", subject.ID, blockers[0].Text)
		m.repair(s)
	}
}

// record closes the findings that a new verdict no longer lists, adds its new ones, and returns those that block.
func (s *step) record(o *outcome) (blockers []Finding) {
	if s.Private { // only its verdict counts, and a BLOCK never gets here
		return nil
	}
	listed := slices.Clone(o.Findings)
	if !slices.ContainsFunc(listed, Finding.blocks) {
		for _, failed := range o.marked(markFail) {
			listed = append(listed, newFinding("", "required", failed))
		}
	}
	if o.rejects() && !slices.ContainsFunc(listed, Finding.blocks) {
		listed = append(listed, newFinding("F0", "required", cmp.Or(o.Summary, "the verdict is fail; see the report")))
	}
	for i := range s.findings {
		s.findings[i].Open = false
	}
	for _, finding := range listed {
		if i := slices.IndexFunc(s.findings, func(old Finding) bool { return old.ID == finding.ID }); i < 0 {
			s.findings = append(s.findings, finding)
		} else if !s.findings[i].blocks() { // a second line with its id cannot soften it
			s.findings[i].Severity, s.findings[i].Text, s.findings[i].Open = finding.Severity, finding.Text, true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.findings), func(f Finding) bool { return !f.blocks() })
}

// repair sends the work back to its author. A private verdict does not go with it.
func (m *machine) repair(judge *step) {
	subject := m.subject(judge)
	judge.repairs++
	for i, finding := range judge.findings {
		if finding.blocks() {
			judge.findings[i].Fixes++
		}
	}
	if judge.Judges && !judge.Private && !slices.Contains(subject.owed, judge) {
		subject.owed = append(subject.owed, judge)
	}
	m.reopen(subject, everyStep)
	m.move(judge, Waiting)
}

// requireIndependence answers weak evidence with the verification that was skipped. It reports whether there was one.
func (m *machine) requireIndependence(judge *step) (found bool) {
	for _, s := range m.steps {
		if s.state == Skipped && s.Repairs == judge.Repairs {
			found, m.independent = true, cmp.Or(m.independent, "step "+judge.ID+" found the evidence weak")
			m.reopen(s, everyStep)
		}
	}
	if found {
		m.land(judge, "finds the evidence weak, so it is verified independently")
		m.move(judge, Waiting)
	}
	return found
}

// void has the work judged again, with all that rests on the verdict. What writers did since then stands.
func (m *machine) void(s *step, file string) {
	m.reopen(s, func(after *step) bool { return !after.writes() })
	s.stale = false
	if s.voids++; s.voids > voidRetries {
		m.ask(s, s, Retry, "verdict_void", "has had its verdict voided %d times, last by a change to %s; find out what keeps changing the checkout", s.voids, file)
		return
	}
	m.again(s, file+" changed, which voids the verdict")
}

// standing returns the judges whose verdicts must still hold. An increment's is about a revision that is meant to pass.
func (m *machine) standing() []*step {
	return slices.DeleteFunc(slices.Clone(m.steps), func(s *step) bool { return !s.Judges || s.state != Accepted || s.overruled || s.Note != "" })
}

// firstMoved returns a changed file that a verdict on these globs is about, or "". No globs means the whole checkout.
func firstMoved(changed []string, judged scope.Scope) string {
	for _, path := range changed {
		if !projects.IsBoard(path) && (len(judged) == 0 || judged.Matches(path)) {
			return path
		}
	}
	return ""
}
