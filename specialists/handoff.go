package specialists

import (
	"os"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/briefs"
	"orca-delegate/specialists/reports"
)

// Sources returns whole reports. Each name is a specialist, whose last report is meant, or a native child's
// report as FILE#CHILD/TURN.
func (c *Coordinator) Sources(names []string) ([]briefs.Source, error) {
	refs := make([]briefs.Ref, len(names))
	for i, name := range names {
		refs[i].Name = name
		if _, err := c.Find(name); !problem.Is(err, "specialist_unknown") {
			continue
		}
		path, child, turn := briefs.SplitSelector(name)
		if _, err := os.Stat(c.Abs(path)); err == nil || strings.ContainsAny(path, `/\`) {
			refs[i] = briefs.Ref{File: c.Abs(path), Child: child, Turn: turn}
		}
	}
	return c.sources(refs)
}

func (c *Coordinator) sources(refs []briefs.Ref) ([]briefs.Source, error) {
	sources := make([]briefs.Source, len(refs))
	for i, ref := range refs {
		var err error
		if sources[i], err = c.source(ref); err != nil {
			return nil, err
		}
		if ref.Digest != "" && ref.Digest != sources[i].Digest {
			return nil, problem.Ask(problem.Coordinator, "source_changed",
				"the report of %s is not the one that this brief was drafted from; draft it again", ref.Name).Then("brief", "new", "--from", ref.Name)
		}
	}
	return sources, nil
}

func (c *Coordinator) source(ref briefs.Ref) (briefs.Source, error) {
	if ref.File != "" {
		return briefs.FromFile(ref.File, ref.Child, ref.Turn)
	}
	delivered, err := c.Report(ref.Name, ref.Assignment)
	if err != nil && problem.From(err).Kind == problem.KindPending {
		err = problem.Ask(problem.Coordinator, "handoff_incomplete", "%s has not finished, so it has no report to hand on", ref.Name).Then("wait", ref.Name)
	}
	if err != nil {
		return briefs.Source{}, err
	}
	return briefs.FromReport(delivered.Report)
}

// CheckBrief compares a brief with reports: those that from names, else those that the brief itself names.
func (c *Coordinator) CheckBrief(brief string, from []string) (*briefs.Coverage, error) {
	sources, err := c.Sources(from)
	if len(from) == 0 {
		var refs []briefs.Ref
		if refs, err = briefs.Named(brief); err == nil {
			sources, err = c.sources(refs)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(sources) == 0 {
		return nil, problem.Input("no_sources", "the brief names no reports to compare it with; give them with --from").Then("help", "brief", "check")
	}
	coverage := briefs.Check(brief, sources)
	return &coverage, coverage.Err()
}

func (c *Coordinator) attach(names []string) (string, error) {
	sources, err := c.Sources(names)
	return briefs.Attachments(sources), err
}

// checkHandoff keeps a writer from starting without everything that its scouts and planners found.
// The Ack records which reports went to it, so that later writers are not held to them.
func (c *Coordinator) checkHandoff(op operation, s Specialist) (handedOn Ack, err error) {
	if len(op.Write) == 0 || op.Errand != "" {
		return nil, nil
	}
	roster, err := op.roster()
	if err != nil {
		return nil, err
	}
	given := slices.Clone(op.From)
	named, _ := briefs.Named(op.Brief) // a brief that is no sound draft names nothing
	for _, ref := range named {
		given = append(given, ref.Name)
	}
	for _, d := range roster {
		related := d.Project == s.Project && (c.owns(d) || s.Project != "" && d.Owner.Checkout == c.Checkout)
		last := d.Last()
		if !related || !slices.Contains([]string{"scout", "planner"}, d.Charter.Role) || last.told(toldHanded) || last.void() || last.Terms.Errand != "" {
			continue
		}
		handedOn = append(handedOn, d.teller(last, toldHanded))
		if d.listedIn(op.Without) {
			continue
		}
		if err := d.checkHandedOn(s.Name, d.listedIn(given)); err != nil {
			return nil, err
		}
	}
	return handedOn, nil
}

func (d *Dossier) listedIn(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name == d.ID || strings.EqualFold(name, d.Name) })
}

func (d *Dossier) checkHandedOn(writer string, given bool) error {
	incomplete := func(what string) *problem.Problem {
		return problem.Ask(problem.Coordinator, "handoff_incomplete",
			"%s was not started: the %s %s %s. To go on without it, repeat the call with --without %q", writer, d.Charter.Role, d.Name, what, d.Name)
	}
	if d.Next() != nil {
		return incomplete("has not finished").Then("wait", d.Name)
	}
	report, err := d.Report(d.Last())
	switch {
	case err != nil:
		return err
	case len(report.Gaps) > 0:
		return incomplete("has a gap in its report: "+report.Gaps[0].Detail).Then("report", d.Name)
	case d.verdict(d.Last(), report) != nil:
		return incomplete("ended as "+report.Ending).Then("report", d.Name)
	case !given:
		return incomplete("is left out; attach its report with --from").Then("brief", "new", "--from", d.Name)
	}
	return nil
}

// SendFiles copies files into a specialist's inbox. Nothing there is overwritten, and the specialist is not prompted.
func (c *Coordinator) SendFiles(name string, paths []string) ([]reports.File, []reports.Skipped, error) {
	d, err := c.findOwnOrByPerson(name)
	if err != nil {
		return nil, nil, err
	}
	if d.Place.Remote != nil {
		return nil, nil, problem.Input("remote_limit", "%s is on another machine, which has no inbox of ours; put the text in its brief", d.Name)
	}
	return reports.CopyFiles(c.Checkout, c.absAll(paths), d.InboxDir())
}
