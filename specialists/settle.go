package specialists

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// Draft is the report of a turn, with everything that the journal knows about it.
func (d *Dossier) Draft(a *Assignment, turn runners.Turn) reports.Draft {
	effective := Settings{turn.Model, turn.Effort}.Or(a.Effective())
	draft := reports.Draft{Earlier: textfile.Paragraphs(turn.Earlier...), Workspace: d.Place.Checkout, Report: reports.Report{
		Specialist: d.Name, Assignment: a.Number, Ending: string(turn.Ending), Text: turn.Text, Error: turn.Error,
		Conversation: d.Conversation.ID, Turn: turn.ID, Dispatch: a.Dispatch, Model: effective.Model, Effort: effective.Effort,
		Tokens: int64(turn.Usage.InputTokens + turn.Usage.OutputTokens), Cost: turn.Usage.Cost,
	}}
	if a.Task != nil {
		draft.Task = a.Task.ID
	}
	if turn.Cut {
		draft.Gaps = append(draft.Gaps, reports.Gap{Kind: reports.GapCut, Detail: "the answer hit the model's output limit"})
	}
	if turn.Shared {
		draft.Gaps = append(draft.Gaps, reports.Gap{Kind: reports.GapConflict, Detail: "a second process has worked in this conversation, and the specialist saw none of that; end the other one"})
	}
	if a.Started != nil && a.Started.Delivery == runners.Altered {
		draft.Gaps = append(draft.Gaps, reports.Gap{Kind: reports.GapAmbiguous, Detail: "the runner recorded another text than the brief"})
	}
	if a.LastFinish() == nil {
		block := reports.ReadStatus(turn.Text)
		draft.Status, draft.Verdict, draft.Summary = block.Status, block.Verdict, block.Summary
		draft.Gaps = append(draft.Gaps, block.Gaps...)
	}
	for _, finish := range a.finishesInOrder() {
		draft.Attached = append(draft.Attached, finish.Files...)
	}
	return draft
}

func (a *Assignment) finishesInOrder() (finishes []Finish) {
	for _, id := range slices.Sorted(maps.Keys(a.Finishes)) {
		finishes = append(finishes, a.Finishes[id])
	}
	return finishes
}

// Settle stores a turn's report and then records its ending.
func (d *Dossier) Settle(a *Assignment, turn runners.Turn, settlement Settlement) error {
	return receipts.InFolder(d.Dir, func(held receipts.Held) error { return d.settleHeld(held, a.Number, turn, settlement) })
}

// settleHeld does nothing to an assignment that has ended. A report that is already stored stands.
func (d *Dossier) settleHeld(held receipts.Held, number int, turn runners.Turn, settlement Settlement) error {
	_, err := d.AssignmentLog(number).UpdateHeld(held, func(a Assignment) (*Assignment, error) {
		if !a.Open() {
			return nil, nil
		}
		if a.Release == nil {
			if err := d.DiscardReport(held, number); err != nil {
				return nil, err
			}
		}
		draft := d.Draft(&a, turn)
		if len(a.Terms.Checks) > 0 && turn.Ending == runners.Completed { // a host stores its own report, with the verdicts
			draft.Gaps = append(draft.Gaps, reports.Gap{Kind: reports.GapMissing, Detail: "the host died before the checks gave a verdict"})
		}
		if _, err := reports.Save(d.ReportDir(number), draft); err != nil {
			return nil, err
		}
		settlement.At, settlement.Usage, settlement.Effective = receipts.Now(), turn.Usage, Settings{turn.Model, turn.Effort}
		settlement.Ending = cmp.Or(settlement.Ending, turn.Ending)
		settlement.Evidence = cmp.Or(settlement.Evidence, turn.Error, "the runner ended the turn")
		return &Assignment{Settled: &settlement}, nil
	})
	return err
}

// DiscardReport removes what a process that died left of an ending that never reached the log. The first report
// to be stored is final, so that one would stand for the work that now gets its number.
func (f Folder) DiscardReport(_ receipts.Held, number int) error {
	return os.RemoveAll(f.ReportDir(number))
}

// Refuse ends an assignment whose brief was not released, and fences it. It reports whether it came in time.
func (d *Dossier) Refuse(number int, ending runners.Ending, cause *problem.Problem) (refused bool, err error) {
	err = receipts.InFolder(d.Dir, func(held receipts.Held) error {
		a, err := d.AssignmentLog(number).Read()
		if refused = err == nil && a.Open() && a.Release == nil; !refused {
			return err
		}
		return d.settleHeld(held, number, runners.Turn{Ending: ending, Error: cause.Message}, Settlement{Code: cause.Code, Abandoned: cause.Code == codeAbandoned})
	})
	return refused, err
}

// EndLaunch settles every open assignment and records the exit, all under one lock, so none is left behind.
// What a released one produced is read from the transcript. only, if given, can still call it off.
func (d *Dossier) EndLaunch(cause *problem.Problem, only func(*Dossier) bool) (ended bool, err error) {
	err = receipts.InFolder(d.Dir, func(held receipts.Held) error {
		now, err := d.Read()
		if err != nil || now.Launch.Number != d.Launch.Number || now.Launch.Exit != nil || only != nil && !only(now) {
			return err
		}
		for _, a := range now.Current {
			if a.Open() {
				turn, settlement := now.remains(held, a, cause)
				if err := now.settleHeld(held, a.Number, turn, settlement); err != nil {
					return err
				}
			}
		}
		ended = true
		return d.LaunchLog(d.Launch.Number).AppendHeld(held, Launch{Exit: &Exit{At: receipts.Now(), Reason: cause.Message}})
	})
	return ended, err
}

// remains is what is left of an assignment that nobody will finish.
func (d *Dossier) remains(held receipts.Held, a *Assignment, cause *problem.Problem) (runners.Turn, Settlement) {
	settlement := Settlement{Abandoned: cause.Code == codeAbandoned}
	lost := runners.Turn{Ending: runners.AgentExited, Error: cause.Message}
	if a.Release == nil {
		settlement.Code = cause.Code
		if d.Launch.Ready.IsZero() {
			lost.Ending = runners.Failed
		}
		if settlement.Abandoned || !d.Closed.IsZero() {
			lost.Ending = runners.Cancelled
		}
		return lost, settlement
	}
	turn := d.turnInTranscript(held, a)
	if turn.Ending == "" || a.Round > 0 { // the transcript's turn is from before the checks failed
		turn.Ending, turn.Error = lost.Ending, lost.Error
		return turn, settlement
	}
	settlement.Evidence = "read from the transcript, because " + cause.Message
	if a.Supervised() && turn.Ending == runners.Completed {
		settlement.Ending = runners.Unreported
	}
	return turn, settlement
}

func (d *Dossier) turnInTranscript(held receipts.Held, a *Assignment) runners.Turn {
	runner, known := builtIn(d.Runner)
	prompt, err := d.Prompt(a)
	if !known || err != nil {
		return runners.Turn{}
	}
	conversation := a.Release.Conversation
	if a.Started != nil {
		conversation = a.Started.Conversation
	}
	turn, started := runner.Salvage(conversation, a.Release.Position, prompt)
	if started && a.Started == nil {
		// If this fails, so does the settlement that follows it.
		_ = d.AssignmentLog(a.Number).AppendHeld(held, Assignment{Started: &Started{
			At: receipts.Now(), Conversation: conversation, Turn: turn.ID, Delivery: runners.Unverified,
		}})
	}
	return turn
}

func (d *Dossier) salvage() error {
	_, err := d.EndLaunch(problem.Failed("host_died", "the host and its runner were killed"),
		func(now *Dossier) bool { return now.hostDied && !now.agentMayLive() })
	_ = d.UpdateBoard() // a board that cannot be written must not hide the ending
	return err
}

// Report returns a settled assignment's report. Its ending and status are the settlement's, which under
// supervision is only known after the report is stored.
func (d *Dossier) Report(a *Assignment) (reports.Report, error) {
	report, err := reports.Load(d.ReportDir(a.Number))
	if err != nil {
		return report, err
	}
	if report.Ending = string(a.Settled.Ending); a.Settled.Ending != runners.Completed {
		report.Error = cmp.Or(report.Error, a.Settled.Evidence)
	}
	if last := a.LastFinish(); last != nil {
		report.Status, report.Verdict, report.Summary = last.Status, last.Verdict, last.Summary
		for _, finish := range a.finishesInOrder()[:len(a.Finishes)-1] {
			if finish.Status != last.Status || finish.Summary != last.Summary {
				report.Superseded = append(report.Superseded, finish.Status+": "+finish.Summary)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.Questions)) {
		if a.Questions[id].Answer == nil {
			report.Blockers = append(report.Blockers, a.Questions[id].Text)
		}
	}
	return report, nil
}
