package host

import (
	"context"
	"fmt"
	"slices"

	"orca-delegate/specialists"
	"orca-delegate/specialists/checks"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/scope"
)

// outcome is a turn that has ended, on its way to a report.
type outcome struct {
	runners.Turn
	verdicts []checks.Verdict
}

// fix is a failed check that goes back to the specialist, and what stands if it cannot.
type fix struct {
	feedback string
	outcome  outcome
}

// conclude takes an ended turn through its checks to its settlement, beside the loop, since both can take long.
func (h *host) conclude(t *turn, ended runners.Turn) {
	ended.Usage, ended.Earlier = add(t.usage, ended.Usage), slices.Concat(t.earlier, ended.Earlier)
	t.concluding = true
	d, round := h.d, t.round
	go func() {
		result, feedback := outcome{Turn: ended}, ""
		if ended.Ending == runners.Completed {
			result.verdicts, feedback = h.check(t, d, round, ended.Text)
		}
		h.post(func() {
			if feedback == "" {
				h.settle(t, result)
				return
			}
			t.concluding, t.fix = false, &fix{feedback, result}
		})
	}()
}

func (h *host) sendFix(t *turn) error {
	pending := t.fix
	if h.gone != nil || h.stopping != "" || t.work.Err() != nil || h.activity.Switched {
		t.fix = nil
		h.settle(t, pending.outcome)
		return nil
	}
	if h.ready == nil {
		return nil
	}
	if err := h.d.AssignmentLog(t.number).Append(specialists.Assignment{Round: t.round + 1}); err != nil {
		return err
	}
	t.fix, t.round = nil, t.round+1
	t.usage, t.earlier = pending.outcome.Usage, append(pending.outcome.Earlier, pending.outcome.Text)
	h.deliver(t, runners.Prompt{ID: fmt.Sprintf("%s-fix%d", t.prompt.ID, t.round), Brief: pending.feedback})
	return nil
}

// settle stores the report, then tells Orca if the work is supervised, and only then records the ending.
func (h *host) settle(t *turn, result outcome) {
	t.concluding = true
	wrote, hasTools := slices.Clone(t.wrote), h.runner.Traits().Tools
	go func() {
		changed, revision, gap := t.changes(wrote)
		var d *specialists.Dossier
		var a *specialists.Assignment
		var report reports.Report
		h.persist(func() (err error) {
			if d, err = h.folder.Read(); err != nil {
				return err
			}
			if a, err = d.Assignment(t.number); err != nil {
				return err
			}
			if a.Cancel != nil && (result.Ending != runners.Completed || len(result.verdicts) > 0) {
				result.Ending, result.Error = runners.Cancelled, a.Cancel.Reason
			}
			draft := d.Draft(a, result.Turn)
			draft.Changed, draft.Revision, draft.Gaps = changed, revision, append(draft.Gaps, gap...)
			draft.Refused = t.refusedPaths()
			for _, verdict := range result.verdicts {
				draft.Checks = append(draft.Checks, reports.Check(verdict))
			}
			report, err = reports.Save(d.ReportDir(t.number), draft)
			return err
		})
		if report.Path != "" { // else the host is being ended with no journal, and a reader settles from the transcript
			var settlement specialists.Settlement
			if d.Place.Remote != nil {
				settlement = remoteSettlement(a, result.Ending)
			} else if a.Supervised() && (result.Ending == runners.Completed || result.Ending == runners.UserInterrupted) {
				settlement = h.reportToOrca(t.work, d, a, report, hasTools)
			}
			settlement.ChecksFailed = report.ChecksFailed()
			h.persist(func() error { return d.Settle(a, result.Turn, settlement) })
		}
		t.stopWork()
		h.post(func() { h.running.Store(nil) })
	}()
}

// changes lists what changed in the checkout during the turn, or says why that is not known.
func (t *turn) changes(wrote []string) ([]reports.Change, reports.Revision, []reports.Gap) {
	var changed []string
	var revision reports.Revision
	var gaps []reports.Gap
	markedBefore := t.marked.Load()
	mark, err := t.mark()
	if revision = mark.Revision; err == nil && markedBefore { // a mark that is taken only now has nothing to differ from
		changed, revision, err = reports.Changed(context.Background(), mark)
	}
	if err != nil {
		gaps = []reports.Gap{{Kind: reports.GapMissing, Detail: "the changed files could not be listed: " + err.Error()}}
	}
	return reports.Attribute(t.checkout, changed, wrote, scope.Scope(t.terms.Write).Matches), revision, gaps
}
