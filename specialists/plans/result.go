package plans

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

func (r *Run) reportPath() string { return filepath.Join(r.dir, "report.md") }

func (r *Run) diffPath() string { return filepath.Join(r.dir, "changes.diff") }

// result is what the owner of a finished run is told.
func (r *Run) result() *reports.Report {
	text := r.Status().Text()
	result := &reports.Report{
		Specialist: "plan " + r.m.Name, Ending: string(runners.Completed), Text: text, Path: r.reportPath(), Files: []reports.File{}, Revision: r.m.revision,
	}
	whole, _ := os.ReadFile(result.Path) // the text stands without it
	result.Bytes, result.Digest = int64(len(whole)), reports.Digest(string(whole))
	if r.m.stopped {
		result.Ending, result.Error = string(runners.Cancelled), "plan "+r.m.Name+" was stopped"
	}
	return result
}

// writeReport stores the diff and the final report. It comes before the event that finishes the run.
func (r *Run) writeReport(ctx context.Context) error {
	if r.origin.Base.Tree != "" && (len(r.m.changed) > 0 || slices.ContainsFunc(r.m.Jobs, (*Job).writes)) {
		now, err := reports.Snapshot(ctx, r.m.Checkout)
		if err != nil {
			return err
		}
		patch, err := reports.Diff(ctx, r.m.Checkout, r.origin.Base, now)
		if err := cmp.Or(err, receipts.WriteFile(r.diffPath(), []byte(patch))); err != nil {
			return err
		}
	}
	status := r.Status()
	parts := []string{
		"# Plan " + r.m.Name, strings.TrimSpace(listed(r.m.Notes)), section("Goal", r.m.Goal), section("Steps", "```\n"+stepTable(status.Steps)+"\n```"),
		section("Files changed", listed(status.Changed)), section("Open risks", listed(status.Risks)), section("Decisions", listed(r.m.decisions)),
	}
	for i, s := range r.m.steps {
		if s.last != nil {
			parts = append(parts, section("Phase handoff: "+s.ID, r.m.handoff(s, status.Steps[i])))
		}
	}
	return receipts.WriteFile(r.reportPath(), []byte(textfile.Paragraphs(parts...)+"\n"))
}

// handoff is written from what was observed, so that no specialist can leave it out or get it wrong.
func (m *machine) handoff(s *step, row StepStatus) string {
	o, delivery, next := s.last, "partial", "none"
	if s.state == Accepted && !s.overruled {
		delivery = "complete"
	} else if o.Status == reports.Blocked {
		delivery = "blocked"
	}
	if len(s.dependents) > 0 {
		next = "step " + s.dependents[0].ID
	}
	block := listed([]string{
		"Phase / runner: " + cmp.Or(s.Phase, s.Kind, s.ID) + "; " + row.Route,
		"Verification mode: " + cmp.Or(m.verification(s), "not applicable"),
		"Orca identity: " + o.Identity,
		"Worktree: " + m.Checkout,
		"Target: " + cmp.Or(o.Revision.String(), "no Git revision"),
		"Skills applied: " + cmp.Or(s.Skill, "none"),
		"Delivery: " + delivery,
		"Summary: " + o.Summary,
		"Artifacts: " + few(append([]string{o.Report}, o.Changed...)),
		"Evidence / verdict: " + cmp.Or(o.Verdict, o.Status) + "; claimed: " + cmp.Or(o.Evidence, "see the criteria") + "; verified by: " + cmp.Or(row.Verified, "nothing"),
		"Context / blockers: " + cmp.Or(few(s.openRisks()), "none"),
		"Next action: " + next,
	})
	for _, criterion := range o.Criteria {
		block += "\n- Criterion: " + criterion.Text
	}
	for _, finding := range s.findings {
		block += fmt.Sprintf("\n- Finding (open: %t): %s", finding.Open, finding)
	}
	return block
}
