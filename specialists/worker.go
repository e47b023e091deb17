package specialists

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/surface/process"
)

// maxWords bounds a summary, question or answer, which live in the log and pass through Orca.
const maxWords = 32 << 10

// Failed is the status of a specialist that tried and did not succeed.
const Failed = "failed"

// self returns the specialist that the caller is, and its running assignment. The model need remember nothing:
// the id is in the environment and, should that be lost, the agent is among the caller's ancestors.
func (c *Coordinator) self() (*Dossier, *Assignment, error) {
	d, err := c.load(c.Getenv(SpecialistVariable))
	if d == nil && err == nil {
		d, err = c.selfByAncestry()
	}
	switch {
	case err != nil:
		return nil, nil, err
	case d == nil:
		return nil, nil, problem.Input("not_a_specialist", "this is for specialists that orca-delegate started. If Orca dispatched you itself, follow its preamble")
	case d.Running() == nil:
		return nil, nil, problem.Failed("not_running", "%s has no running assignment; answer the user directly", d.Name)
	}
	return d, d.Running(), nil
}

func (c *Coordinator) selfByAncestry() (*Dossier, error) {
	ancestors, _ := process.Ancestors(c.Caller.PID) // with none, nobody matches
	roster, err := c.Roster()
	for _, ancestor := range ancestors {
		for _, d := range roster {
			if d.Launch.Claim != nil && d.Launch.Claim.Host == ancestor.ID {
				return d, nil
			}
		}
	}
	return nil, err
}

func checkWords(what, text string) error {
	if len(text) > maxWords {
		return problem.Input(what+"_too_large", "the %s may have at most %d bytes; put the rest in a file and name that", what, maxWords)
	}
	return checkText(what, text)
}

// Finish records the calling specialist's own word on its work. It takes effect when the turn ends.
func (c *Coordinator) Finish(finish Finish) ([]reports.Skipped, error) {
	finish.Status, finish.Verdict = strings.ToLower(finish.Status), strings.ToLower(finish.Verdict)
	if statuses := append(slices.Clone(reports.Statuses), Failed); !slices.Contains(statuses, finish.Status) {
		return nil, problem.Input("status_unknown", "no status %q; use one of %s", finish.Status, strings.Join(statuses, ", "))
	}
	if finish.Verdict != "" && !slices.Contains(reports.Verdicts, finish.Verdict) {
		return nil, problem.Input("verdict_unknown", "no verdict %q; use one of %s", finish.Verdict, strings.Join(reports.Verdicts, ", "))
	}
	if err := checkWords("summary", cmp.Or(strings.TrimSpace(finish.Summary), "none")); err != nil {
		return nil, err
	}
	d, a, err := c.self()
	if err != nil {
		return nil, err
	}
	finish.Files = c.absAll(finish.Files)
	selection, err := reports.Select(d.Place.Checkout, finish.Files)
	if err != nil {
		return nil, err
	}
	finish.Round = a.Round
	return selection.Skipped, d.RecordFinish(a.Number, finish)
}

func (c *Coordinator) absAll(paths []string) []string {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		// The folder is resolved, since the checkout is known by its real path; a last element that is a link stays one.
		dir, name := filepath.Split(c.Abs(path))
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		absolute[i] = filepath.Join(dir, name)
	}
	return absolute
}

// RecordFinish adds a specialist's word to its running assignment. It outranks earlier ones whatever the clock says.
func (f Folder) RecordFinish(number int, finish Finish) error {
	_, err := f.AssignmentLog(number).Update(func(a Assignment) (*Assignment, error) {
		if !a.Open() {
			return nil, problem.Failed("not_running", "the assignment has ended, so this status came too late")
		}
		finish.At = receipts.Now()
		return &Assignment{Finishes: map[string]Finish{serial("finish", len(a.Finishes)+1): finish}}, nil
	})
	return err
}

// serial makes ids that sort in order.
func serial(kind string, number int) string { return fmt.Sprintf("%s-%04d", kind, number) }
