package plans

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// How often the engine goes on by itself before it asks.
const (
	contextRetries = 1
	missRetries    = 2
	voidRetries    = 2
	fixesOfBlocker = 2
	repairRounds   = 5 // for a judge that finds something new each time
)

// The endings that are the plan's own. The rest are an assignment's.
const (
	endingRefused runners.Ending = "not_started"
	endingUnknown runners.Ending = "unknown"
)

// The verdicts that the engine tells apart.
const (
	verdictFail       = "fail"
	verdictBlock      = "block"
	verdictIncomplete = "incomplete"
)

// outcome is what was observed of one attempt.
type outcome struct {
	Ending  runners.Ending `json:"ending"`
	Error   string         `json:"error,omitempty"`
	Status  string         `json:"status,omitempty"`
	Verdict string         `json:"verdict,omitempty"`
	Summary string         `json:"summary,omitempty"`
	claims

	Specialist string           `json:"specialist,omitempty"` // its id
	Name       string           `json:"name,omitempty"`
	Assignment int              `json:"assignment,omitempty"`
	Report     string           `json:"report,omitempty"`
	Identity   string           `json:"identity,omitempty"` // in Orca, or in the runner
	Revision   reports.Revision `json:"revision,omitzero"`
	Changed    []string         `json:"changed,omitempty"` // within its scope
	Strayed    []string         `json:"strayed,omitempty"` // written by its own tools outside it
	Moved      string           `json:"moved,omitempty"`   // a file that changed while it was being judged
	Passed     []string         `json:"passed,omitempty"`  // the checks that we ran
	Flaws      []string         `json:"flaws,omitempty"`   // failed checks, and whatever else we saw to be wrong
}

func (o *outcome) rejects() bool { return o.Verdict == verdictFail || o.Verdict == verdictBlock }

// end decides what follows from an attempt.
func (m *machine) end(s *step, o *outcome) {
	s.last, m.revision = o, cmp.Or(o.Revision, m.revision)
	for _, path := range slices.Concat(o.Changed, o.Strayed) {
		m.changed[path] = true
	}
	if len(o.Strayed) > 0 {
		s.risks = append(s.risks, "wrote outside its scope: "+few(o.Strayed))
	}
	said := cmp.Or(o.Summary, "see its report")
	judged := s.Judges && o.rejects() // a judge that rejects the work often calls itself blocked
	switch {
	case m.stopped:
		m.move(s, Stopped)
	case s.withdrawn:
		m.move(s, Waiting)
	case o.Ending == endingRefused:
		m.ask(s, s, Retry, "step_not_started", "could not start: %s", o.Error)
	case o.Ending == endingUnknown:
		m.ask(s, s, Replace, "step_unknown", "was given up (%s), and what it did is not known; look at the checkout first", o.Error)
	case o.Ending == runners.Unreported:
		m.ask(s, s, Retry, codeUnreported, "ended without reporting, so it is neither done nor failed")
	case o.Ending == runners.Cancelled, o.Ending == runners.UserInterrupted:
		m.ask(s, s, Retry, "step_interrupted", "ended as %s: %s", o.Ending, cmp.Or(o.Error, said))
	case o.Ending != runners.Completed:
		m.miss(s, fmt.Sprintf("it ended as %s: %s", o.Ending, o.Error))
	case s.Private && judged:
		s.verdictAt = o.Revision
		m.askOf(problem.User, s, m.subject(s), Retry, "checkpoint_blocked", "says BLOCK, so no further task begins until the user decides: %s", said)
	case o.Status == reports.Blocked && !judged:
		m.ask(s, s, Retry, "step_blocked", "is blocked: %s", said)
	case o.Status == reports.NeedsContext && !judged:
		if s.contexts++; s.contexts > contextRetries {
			m.ask(s, s, Retry, "step_needs_context", "still needs context: %s", said)
		} else {
			m.again(s, "it lacked context ("+said+"). Look for it in the reports and the checkout, or ask")
		}
	default:
		m.gate(s, o)
	}
}

// gate tells completion from acceptance.
func (m *machine) gate(s *step, o *outcome) {
	for _, judge := range s.owed {
		for i, finding := range judge.findings {
			judge.findings[i].Disposition = cmp.Or(o.Dispositions[finding.ID], finding.Disposition)
		}
	}
	switch shortfalls := s.shortfalls(o); {
	case len(shortfalls) > 0:
		m.miss(s, strings.Join(shortfalls, "; "))
	case s.Judges:
		m.judge(s, o)
	default:
		if s.writes() && len(o.marked(markNotRun)) > 0 {
			m.independent = cmp.Or(m.independent, "step "+s.ID+" left a criterion NOT RUN")
		}
		m.pass(s)
	}
}

func (s *step) marksCriteria() bool {
	return s.Phase == phaseBuild || s.Phase == phaseVerify && !s.Private
}

func (s *step) shortfalls(o *outcome) []string {
	found := slices.Clone(o.Flaws)
	lacks := func(lacking bool, what string) {
		if lacking {
			found = append(found, what)
		}
	}
	lacks(o.Status == "", "it gave no status")
	lacks(o.Status != "" && !slices.Contains(reports.Statuses, o.Status), "it said that it failed: "+o.Summary)
	lacks(o.Evidence == "" && len(o.Criteria) == 0 && (!s.Judges || len(o.Findings) == 0), `its report has no "Evidence:" line for done_when`)
	lacks(s.marksCriteria() && len(o.Criteria) == 0, "it marked no criterion PASS, FAIL, NOT RUN or NOT APPLICABLE")
	lacks(s.writes() && len(o.marked(markFail)) > 0, "a criterion failed: "+few(o.marked(markFail)))
	lacks(len(o.Strayed) > 0, "it wrote outside its scope: "+few(o.Strayed))
	lacks(s.Judges && o.Verdict == "", "it gave no verdict")
	for _, judge := range s.owed {
		for _, finding := range judge.findings {
			lacks(finding.blocks() && o.Dispositions[finding.ID] == "" && !s.stale, "it did not say whether "+finding.ID+" is fixed or disputed")
		}
	}
	return found
}

func (m *machine) miss(s *step, reason string) {
	if s.misses++; s.misses > missRetries {
		s.tell("An earlier attempt was not accepted, because " + reason + ".")
		m.ask(s, s, Retry, "step_failed", "was not accepted after %d attempts: %s", s.attempt, reason)
		return
	}
	m.again(s, reason)
}

func (m *machine) again(s *step, reason string) {
	s.tell("An earlier attempt was not accepted, because " + reason + ".")
	m.land(s, "is tried again, because %s", reason)
	m.move(s, Waiting)
}

func (m *machine) pass(s *step) {
	if s.Gate == byCoordinator && !s.stale {
		m.ask(s, s, Accept, codeGate, "has passed its checks and waits for you: %s", s.last.Summary)
		return
	}
	m.accept(s)
}

func (m *machine) accept(s *step) {
	if s.stale {
		m.move(s, Waiting)
		return
	}
	s.reasons, s.owed, s.misses, s.contexts = nil, nil, 0, 0
	if s.last == nil {
		m.land(s, "accepted")
	} else {
		m.land(s, "accepted (%s): %s", cmp.Or(s.last.Verdict, s.last.Status, string(s.last.Ending)), s.last.Summary)
	}
	m.move(s, Accepted)
}

func (m *machine) land(s *step, format string, args ...any) {
	m.landed = append(m.landed, s.ID+" "+strings.TrimSuffix(textfile.OneLine(fmt.Sprintf(format, args...), maxExcerpt), ":"))
}

// few lists the first items, and counts the rest.
func few(items []string) string {
	const shown = 10
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
