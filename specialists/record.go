package specialists

import (
	"cmp"
	"context"
	"slices"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/scope"
	"orca-delegate/specialists/textfile"
	"orca-delegate/surface"
)

// draft is an assignment that has passed its checks and is not yet in the journal.
type draft struct {
	Assignment
	brief, header string
}

// prepare refuses, before any side effect, what the runner, Orca or the configuration cannot do.
func (c *Coordinator) prepare(ctx context.Context, op operation, s Specialist, wanted Settings, proof surface.Proof) (*draft, error) {
	d := &draft{brief: op.Brief, Assignment: Assignment{
		Key: op.key, Content: op.content, Digest: reports.Digest(op.Brief), Settings: &wanted,
		Terms: Terms{Endpoint: op.Endpoint, Errand: op.Errand, Write: op.Write, TimeLimit: op.TimeLimit, CostLimit: op.CostLimit},
	}}
	if op.Endpoint == Notify {
		d.Terms.Overdue = cmp.Or(op.Timeout, DefaultOverdue)
	}
	if err := c.ifNobodyToWake(op.Request, nil); err != nil {
		return nil, err
	}
	configured, err := c.configOf(s.Owner.Checkout)
	if err != nil {
		return nil, err
	}
	if d.Terms.Checks, err = configured.Checks(op.Checks); err != nil {
		return nil, err
	}
	if op.OutputDir != "" {
		if err := scope.Scope(op.Write).Allows(s.Place.Checkout, op.OutputDir+"/result"); err != nil {
			return nil, problem.Input("outside_scope", "%s cannot save files in %s with access %s; add --write for that folder", s.Name, op.OutputDir, Access(op.Write))
		}
	}
	if err := s.checkProxied(op.Request); err != nil {
		return nil, err
	}
	runner, err := c.RunnerOf(s)
	if err != nil {
		return nil, err
	}
	if err := c.checkRunner(runner, s, &d.Assignment, op.isStart); err != nil {
		return nil, err
	}
	if op.Supervise || s.Place.Remote != nil {
		if d.Terms.Supervisor, err = c.supervisor(ctx, proof); err != nil {
			return nil, err
		}
	}
	if s.Place.Remote != nil {
		sources, err := c.Sources(op.From)
		d.header = WholeAttachments(sources)
		return d, err
	}
	attached, err := c.attach(op.From)
	attached = textfile.Paragraphs(op.Preface, attached)
	d.header = s.header(d.Terms, op.Request, runner.Traits().Tools, attached)
	return d, err
}

// checkRunner does not hold a missing executable against a follow-up: the agent runs with its tab's PATH.
func (c *Coordinator) checkRunner(runner runners.Runner, s Specialist, a *Assignment, isStart bool) error {
	s.Conversation = runners.Conversation{}
	if !isStart && a.Wanted() == (Settings{}) && slices.Equal(a.Terms.Write, s.Charter.Write) {
		return nil
	}
	err := runner.Check(c.RunnerLaunch(s, a))
	if (!isStart || s.Place.Remote != nil) && problem.Is(err, "runner_missing") {
		return nil
	}
	return err
}

// supervisor returns the pane whose Run a supervised assignment will belong to.
func (c *Coordinator) supervisor(ctx context.Context, proof surface.Proof) (string, error) {
	if proof.Verdict != surface.Inside {
		return "", problem.Input("needs_tab", "a Run belongs to its coordinator's pane, so --supervise must be called from an Orca tab").Then("surface")
	}
	orca, err := c.Orca(ctx)
	if err != nil {
		return "", err
	}
	if err := orca.Require(orcaclient.Orchestration, orcaclient.PlainDispatch); err != nil {
		return "", err
	}
	return proof.Pane, c.checkNesting(ctx, orca, proof)
}

// admit keeps the limit on running assignments and keeps writers apart. The caller holds the journal's lock.
func (c *Coordinator) admit(op operation, s Specialist) error {
	configured, err := c.Config()
	if err != nil {
		return err
	}
	if ids, err := receipts.Names(c.Journal.Path(rosterFolder)); err != nil || len(op.Write) == 0 && len(ids) < configured.Limits.Concurrency {
		return err
	}
	roster, err := op.roster()
	if err != nil {
		return err
	}
	roster = slices.DeleteFunc(slices.Clone(roster), func(d *Dossier) bool { return d.ID == s.ID || d.Next() == nil })
	if len(roster) >= configured.Limits.Concurrency {
		return problem.Ask(problem.Coordinator, "concurrency_limit",
			"%d specialists are at work, which is the limit (limits.concurrency); wait for one, then repeat the call", len(roster)).Then("wait", "--any")
	}
	for _, other := range roster {
		if !s.sharesCheckout(other.Specialist) {
			continue
		}
		for _, a := range other.Current {
			if a.Open() && other.ID != c.Getenv(SpecialistVariable) && scope.Overlaps(a.Terms.Write, op.Write) {
				if err := c.needApproval("scope_overlap", op.key+other.ID, "Let %s %s while %s may %s in the same checkout? Otherwise wait for %[3]s, narrow --write, or use --worktree",
					s.Name, Access(op.Write), other.Name, Access(a.Terms.Write)); err != nil {
					return err
				}
			}
		}
	}
	return c.checkWithinParent(op.Write)
}

// checkWithinParent keeps a specialist from granting more than it has.
func (c *Coordinator) checkWithinParent(write []string) error {
	parent, err := c.load(c.Getenv(SpecialistVariable))
	if parent != nil && !scope.Covers(parent.Charter.Write, write) {
		return problem.Failed("outside_scope", "your own access is %s, so you cannot grant %s", Access(parent.Charter.Write), Access(write))
	}
	return err
}

// commit journals an assignment. Its log comes last: until that has a line, nothing else here means anything.
func (c *Coordinator) commit(held receipts.Held, id string, d *draft) error {
	folder := FolderOf(c.Journal, id)
	if err := receipts.WriteFile(folder.TextPath(d.Number, BriefText), []byte(d.brief)); err != nil {
		return err
	}
	err := receipts.Unmark(folder.TextPath(d.Number, HeaderText)) // of a call that was killed here
	if err == nil && d.header != "" {
		err = receipts.WriteFile(folder.TextPath(d.Number, HeaderText), []byte(d.header))
	}
	if err != nil {
		return err
	}
	if d.Launch == d.Number {
		if err := receipts.Mark(c.Journal.Path(rosterFolder, id)); err != nil {
			return err
		}
	}
	if err := Point(c.keyPointer(d.Key), id, d.Number); err != nil {
		return err
	}
	if err := receipts.Mark(folder.duePath(d.Number)); err != nil {
		return err
	}
	d.Recorded = receipts.Now()
	log := folder.AssignmentLog(d.Number)
	if err = log.AppendHeld(held, d.Assignment); err != nil {
		if written, unread := log.Read(); unread != nil || written.Number != 0 { // only its sync failed
			return folder.unsettled(err)
		}
	}
	return err
}

// RecordAside keeps a round that the user had with the specialist after interrupting it, for the owner to get.
func (d *Dossier) RecordAside(turn runners.Turn) error {
	return receipts.InFolder(d.Dir, func(held receipts.Held) error {
		now, err := d.Read()
		if err != nil {
			return err
		}
		last := now.Last()
		aside := Assignment{Number: last.Number + 1, Launch: last.Launch, Recorded: receipts.Now(), Terms: Terms{Endpoint: last.Terms.Endpoint, Aside: true}}
		turn.Ending = runners.UserInterrupted
		if err := d.DiscardReport(held, aside.Number); err != nil {
			return err
		}
		if _, err := reports.Save(d.ReportDir(aside.Number), now.Draft(&aside, turn)); err != nil {
			return err
		}
		if err := receipts.Mark(d.duePath(aside.Number)); err != nil {
			return err
		}
		aside.Settled = &Settlement{At: aside.Recorded, Ending: turn.Ending, Evidence: "the user talked to the specialist", Usage: turn.Usage}
		return d.AssignmentLog(aside.Number).AppendHeld(held, aside)
	})
}
