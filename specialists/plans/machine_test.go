package plans

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/scope"
)

const evidence = "Evidence: seen\n- PASS: it works\n"

func said(status, verdict, report string) outcome {
	return outcome{Ending: runners.Completed, Status: status, Verdict: verdict, Report: "report.md", claims: readClaims(report)}
}

func done(report string) outcome { return said(reports.Done, "", evidence+report) }

func verdict(word, report string) outcome { return said(reports.Done, word, evidence+report) }

// story plays a run on the machine alone.
type story struct {
	*machine
	t testing.TB
}

func tell(t testing.TB, p *Program) story { return story{newMachine("run1", p), t} }

// runs starts all that may start, and wants these steps to be running.
func (s story) runs(want ...string) story {
	s.t.Helper()
	s.startAll()
	var got []string
	for _, running := range inOrder(s.running) {
		got = append(got, running.ID)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("running %q, want %q, after:\n%s", got, want, strings.Join(s.landed, "\n"))
	}
	return s
}

func (s story) startAll() {
	for next := s.next(); next != nil; next = s.next() {
		s.apply(event{Step: next.ID, Started: true})
	}
}

// ends gives outcomes to a step that is the only one running each time.
func (s story) ends(id string, outcomes ...outcome) story {
	s.t.Helper()
	for _, o := range outcomes {
		s.runs(id).apply(event{Step: id, Attempt: s.byID[id].attempt, Ended: &o})
	}
	return s
}

func (s story) asks(id, code string) story {
	s.t.Helper()
	if q := s.runs().byID[id].question; q == nil || q.Code != code {
		s.t.Fatalf("%s asks %+v, want %s, after:\n%s", id, q, code, strings.Join(s.landed, "\n"))
	}
	return s
}

func (s story) answer(id, choice string) story {
	s.apply(event{Step: id, Answer: &Answer{Choice: choice, Text: "my reason"}})
	return s
}

func TestWhatIsRetriedAndWhatIsAsked(t *testing.T) {
	with := func(change func(*outcome)) outcome {
		o := done("")
		change(&o)
		return o
	}
	p := compiled(t, planOf("id: a, kind: test", "id: b, kind: search, needs: [a]"), Options{})
	for reason, c := range map[string]struct {
		outcome  outcome
		attempts int
		code     string
	}{
		"is blocked":        {said(reports.Blocked, "", ""), 1, "step_blocked"},
		"context":           {said(reports.NeedsContext, "", ""), 2, "step_needs_context"},
		"Evidence":          {said(reports.Done, "", "Trust me."), 3, "step_failed"},
		"no status":         {said("", "", evidence), 3, "step_failed"},
		"criterion failed":  {done("- FAIL: it is slow"), 3, "step_failed"},
		"check lint failed": {with(func(o *outcome) { o.Flaws = []string{"the check lint failed"} }), 3, "step_failed"},
		"outside its scope": {with(func(o *outcome) { o.Strayed = []string{"x"} }), 3, "step_failed"},
		"no quota":          {outcome{Ending: runners.Failed, Error: "no quota"}, 3, "step_failed"},
		"not known":         {outcome{Ending: endingUnknown}, 1, "step_unknown"},
		"without reporting": {outcome{Ending: runners.Unreported}, 1, codeUnreported},
		"user_interrupted":  {outcome{Ending: runners.UserInterrupted}, 1, "step_interrupted"},
	} {
		s := tell(t, p).ends("a", slices.Repeat([]outcome{c.outcome}, c.attempts)...).asks("a", c.code)
		if a := s.byID["a"]; !strings.Contains(a.question.Message, reason) || c.attempts > 1 && !strings.Contains(s.packet(a, reports.Revision{}), reason) {
			t.Errorf("%q is missing from the question or the retry: %s", reason, a.question.Message)
		}
		s.answer("a", Retry).ends("a", done("")).runs("b")
	}
}

func TestAStepStartsWithoutWaitingForItsWave(t *testing.T) {
	s := tell(t, compiled(t, planOf("id: a, kind: search, gate: coordinator", "id: slow, kind: search", "id: b, kind: search, needs: [a]"), Options{})).runs("a", "slow")
	s.apply(event{Step: "a", Attempt: 1, Ended: new(done(""))})
	s.runs("slow").answer("a", Accept).runs("slow", "b")
}

func TestSameBlockerAfterTwoFixesAsksAndAReplacementResetsNothing(t *testing.T) {
	rejected, disputed := verdict("fail", "- F1 Critical: it leaks"), done("F1: disputed - it does not")
	s := tell(t, compiled(t, feature(), Options{Goal: "G", Skip: []string{"plan"}})).
		ends("implement", done("")).ends("review", rejected).
		ends("implement", done("I ignored it."), disputed).ends("review", verdict("pass", "- F1 Critical: it still leaks")).
		ends("implement", disputed).ends("review", rejected).asks("review", "same_blocker").answer("review", Replace)
	if implementer, reviewer := s.specialist(s.byID["implement"]), s.specialist(s.byID["review"]); implementer != "implement-run1-2" || reviewer != "review-run1" {
		t.Errorf("the work goes to %s and %s", implementer, reviewer)
	}
	s.ends("implement", disputed).ends("review", rejected).asks("review", "same_blocker").answer("review", Accept).asks("accept", codeGate)
	if risks := s.byID["review"].openRisks(); len(risks) != 1 || !strings.Contains(risks[0], "accepted despite same_blocker") {
		t.Errorf("risks: %q", risks)
	}
}

func TestWeakEvidenceRequiresIndependentVerification(t *testing.T) {
	p := compiled(t, feature(), Options{Goal: "G", Skip: []string{"plan"}})
	tell(t, p).ends("implement", done("- NOT RUN: the migration")).runs("verify")
	tell(t, p).ends("implement", done("")).ends("review", verdict("incomplete", "")).
		ends("verify", verdict("pass", "")).ends("review", verdict("incomplete", "")).asks("review", "verdict_incomplete")
}

func TestOurBoardVoidsNoVerdict(t *testing.T) {
	if moved := firstMoved([]string{"projects/site/board.md", "docs/a.md", "src/a.go"}, scope.Scope{"src", "projects"}); moved != "src/a.go" {
		t.Errorf("the verdict is void for %q", moved)
	}
}

func drawProgram(t *rapid.T) *Program {
	p := &Program{Name: "p", Concurrency: rapid.IntRange(1, 4).Draw(t, "concurrency")}
	for i := range rapid.IntRange(1, 9).Draw(t, "steps") {
		job := &Job{Step: Step{ID: fmt.Sprint("s", i)}, Seat: fmt.Sprint("s", i)}
		if i > 0 {
			for _, need := range rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 0, 3, rapid.ID).Draw(t, "needs") {
				job.Needs = append(job.Needs, p.Jobs[need].ID)
			}
		}
		switch kind := rapid.SampledFrom([]string{"writer", "judge", "reader", "grader", "standby", "gated", "by hand"}).Draw(t, "kind"); {
		case kind == "writer":
			job.Write = []string{rapid.SampledFrom([]string{"a", "b", "**"}).Draw(t, "scope")}
		case kind == "gated":
			job.Gate = byCoordinator
		case kind == "by hand":
			job.By = byPerson
		case kind != "reader" && len(job.Needs) > 0:
			job.Repairs, job.Judges, job.Private = job.Needs[0], true, kind == "grader"
			if kind == "standby" {
				job.When = "independent"
			}
		}
		p.Jobs = append(p.Jobs, job)
	}
	return p
}

func drawOutcome(t *rapid.T) *outcome {
	moved := verdict("pass", "")
	moved.Moved = "a"
	return new(rapid.SampledFrom([]outcome{
		verdict("pass", "F0: fixed\nF1: fixed"), verdict("pass", "F0: fixed\nF1: fixed"), verdict("fail", "F0: fixed\nF1: disputed"), verdict("fail", "- F1 Required: no"),
		verdict("incomplete", ""), verdict("block", ""), moved, said(reports.Blocked, "", ""), said(reports.NeedsContext, "", ""), said("", "", ""),
		{Ending: runners.Failed},
		{Ending: runners.Unreported},
		{Ending: endingUnknown},
		{Ending: endingRefused},
	}).Draw(t, "outcome"))
}

// trial drives a machine at random, through a journal from which it is rebuilt at each kill.
type trial struct {
	*machine
	t        *rapid.T
	journal  [][]byte
	launched map[string]bool
}

func (r *trial) commit(e event) {
	line, err := json.Marshal(e)
	if err != nil {
		r.t.Fatal(err)
	}
	r.journal = append(r.journal, line)
	r.read(line)
}

func (r *trial) read(line []byte) {
	var e event
	if err := json.Unmarshal(line, &e); err != nil {
		r.t.Fatal(err)
	}
	r.apply(e)
}

func (r *trial) kill() {
	describe := func() (rows []StepStatus) {
		for _, s := range r.steps {
			rows = append(rows, r.describe(s, nil))
		}
		return rows
	}
	before := describe()
	r.machine = newMachine(r.id, r.Program)
	for _, line := range r.journal {
		r.read(line)
	}
	if difference := gocmp.Diff(before, describe()); difference != "" {
		r.t.Fatalf("a kill changed the run:\n%s", difference)
	}
}

func (r *trial) launch(s *step) {
	for _, id := range s.Needs {
		if need := r.byID[id]; need.state != Accepted && (need.state != Skipped || need.When == "") {
			r.t.Fatalf("%s starts while %s is %s", s.ID, id, need.state)
		}
	}
	running := 0
	for _, other := range r.steps {
		if other.state == Running {
			running++
			if other == s || scope.Overlaps(s.Write, other.Write) || s.Judges && other.writes() || s.writes() && other.Judges || running >= r.Concurrency {
				r.t.Fatalf("%s starts beside %s", s.ID, other.ID)
			}
		}
	}
	r.commit(event{Step: s.ID, Started: true})
	key := fmt.Sprint(s.ID, "/", s.attempt)
	if r.launched[key] {
		r.t.Fatalf("%s runs twice", key)
	}
	r.launched[key] = true
}

func TestRandomRunsKeepThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &trial{machine: newMachine("run1", drawProgram(t)), t: t, launched: map[string]bool{}}
		// The coordinator's patience is finite; past it, every question is accepted.
		for turn, patience := 0, 10; !r.over(); turn++ {
			running, asking := inOrder(r.running), inOrder(r.asking)
			action := rapid.SampledFrom([]string{"go on", "go on", "go on", "end", "kill", "meddle"}).Draw(t, "action")
			switch next := r.next(); {
			case turn > 20000:
				t.Fatal("the run does not end")
			case action == "kill" && turn < 200:
				r.kill()
			case action == "meddle" && patience > 0:
				patience--
				r.meddle(rapid.SampledFrom(r.steps).Draw(t, "step"))
			case next != nil && (action != "end" || len(running) == 0):
				r.launch(next)
			case len(running) > 0:
				s := rapid.SampledFrom(running).Draw(t, "ending")
				r.commit(event{Step: s.ID, Attempt: s.attempt, Ended: drawOutcome(t)})
			case len(asking) > 0:
				r.commit(event{Step: asking[0].ID, Answer: &Answer{Choice: Accept}})
			default:
				t.Fatalf("nothing runs and nothing asks, after:\n%s", strings.Join(r.landed, "\n"))
			}
		}
		if i := slices.IndexFunc(r.steps, func(s *step) bool { return !s.state.satisfies() }); i >= 0 && !r.stopped {
			t.Fatalf("the run ended with %s %s", r.steps[i].ID, r.steps[i].state)
		}
	})
}

// meddle does something from outside: an answer, an edit of judged work, or a late word from an earlier attempt.
func (r *trial) meddle(s *step) {
	answer := Answer{Choice: rapid.SampledFrom([]string{Retry, Replace, Retry, Replace, Accept, Stop}).Draw(r.t, "answer"), Text: "why"}
	if slices.Contains(r.standing(), s) && !r.stopped {
		r.commit(event{Step: s.ID, Void: "a"})
	} else if addressed, err := r.addressee(s.ID, answer); err == nil {
		r.commit(event{Step: cmp.Or(addressed, s).ID, Answer: &answer})
	}
	state, last := s.state, s.last
	if r.commit(event{Step: s.ID, Attempt: s.attempt - 1, Ended: drawOutcome(r.t)}); s.state != state || s.last != last {
		r.t.Fatalf("an earlier attempt moved %s", s.ID)
	}
}
