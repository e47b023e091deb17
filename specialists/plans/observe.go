package plans

import (
	"cmp"
	"slices"

	"orca-delegate/specialists"
	"orca-delegate/specialists/projects"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// observe reduces a report to the facts that the gate goes by.
func (a *attempt) observe(d *specialists.Dossier, report reports.Report) *outcome {
	o := &outcome{
		Ending: runners.Ending(report.Ending), Error: textfile.OneLine(report.Error, maxExcerpt), Status: report.Status, Verdict: report.Verdict,
		Summary: textfile.OneLine(cmp.Or(report.Summary, report.Text), maxExcerpt), Revision: report.Revision,
		Specialist: d.ID, Name: d.Name, Assignment: report.Assignment, Report: report.Path, Identity: "conversation " + report.Conversation,
	}
	if a.On != "" {
		o.Revision = reports.Revision{} // it is of another checkout
	}
	if report.Dispatch != "" {
		o.Identity = report.Task + ", " + report.Dispatch
	}
	if assignment, _ := d.Assignment(report.Assignment); assignment != nil && assignment.Settled.Abandoned {
		o.Ending = endingUnknown
	}
	text, err := report.Whole()
	if o.claims = readClaims(text + "\n#\n" + report.Summary); err != nil {
		o.Flaws = append(o.Flaws, err.Error())
	}
	var changed []string
	for _, change := range report.Changed {
		switch changed = append(changed, change.Path); {
		case change.Outside && change.Written:
			o.Strayed = append(o.Strayed, change.Path)
		case !change.Outside && change.Path != a.Note && !projects.IsBoard(change.Path):
			o.Changed = append(o.Changed, change.Path)
		}
	}
	if a.Judges {
		o.Moved = firstMoved(changed, a.judged)
	}
	for _, check := range report.Checks {
		if check.Passed {
			o.Passed = append(o.Passed, check.Name)
		} else {
			o.Flaws = append(o.Flaws, "the check "+check.Name+" failed: "+textfile.OneLine(cmp.Or(check.Error, check.Output), maxExcerpt))
		}
	}
	for _, gap := range report.Gaps {
		if slices.Contains([]string{reports.GapCut, reports.GapEmpty, reports.GapAmbiguous}, gap.Kind) {
			o.Flaws = append(o.Flaws, gap.Detail)
		}
	}
	if a.Note != "" && !a.Judges {
		if flaw := noteFlaw(a.c.Checkout, a.Job); flaw != "" {
			o.Flaws = append(o.Flaws, flaw)
		}
	}
	return o
}
