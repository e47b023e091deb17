package specialists

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// claimPatience outlasts the 15 s for which Orca waits on a shell profile before it types the command anyway.
const claimPatience = 22 * time.Second

// What an owner can have been told of an assignment.
const (
	toldEnding  = "ending"
	toldOverdue = "overdue"
	toldHanded  = "handed_on" // its report went to a writer
)

const (
	codeAbandoned = "abandoned"
	codeTabStuck  = "tab_stuck"
	codePerson    = "waiting_for_person"
)

// Concern is what keeps an open assignment from going on by itself.
type Concern struct {
	ID string // new for each new concern of the assignment
	*problem.Problem
}

// Concern returns what an open assignment needs, or nil.
func (d *Dossier) Concern(a *Assignment) *Concern {
	if !a.Open() {
		return nil
	}
	next := d.Next()
	switch question := next.openQuestion(); {
	case d.hostDied:
		return &Concern{"lost", d.lostContact()}
	case d.Activity.Unsure.Code != "" && !d.proxyDied:
		return d.unsure(next)
	case d.Activity.Question != "":
		return &Concern{"person-" + strconv.FormatInt(d.Activity.Asked.UnixMicro(), 36), problem.Ask(problem.User, codePerson,
			"%s waits for a person in its tab: %s. The work goes on once that is answered there", d.Name, textfile.OneLine(d.Activity.Question, 500)).Then("attach", d.Name)}
	case d.Activity.Switched:
		return &Concern{"switched", d.switched()}
	case next.Held():
		return &Concern{"hold-" + receipts.Hash(next.Hold.Wanted.String())[:6], d.held(next.Hold)}
	case question != "" && (d.Place.Remote == nil || next.Started != nil): // from afar, it can overtake the news of the start
		return &Concern{question, d.asked(next.Questions[question])}
	case next.Release == nil && slices.ContainsFunc(d.Current, (*Assignment).Unreported):
		return &Concern{"unreported", d.unreported()}
	case d.Launch.Claim != nil || receipts.Since(d.awaitingClaimSince()).Abs() < claimPatience: // the clock may have been set back
		return nil
	case d.Launch.Tab != nil:
		return &Concern{"stuck", problem.Ask(problem.User, codeTabStuck,
			"the tab of %s is open but has not run its command; a shell profile may have swallowed it. "+
				"Look at the tab and run the command there, or give up with `orca-delegate recover %s --abandon`", d.Name, next.Key).Then("attach", d.Name)}
	}
	return &Concern{"unopened", problem.Unknown("launch_unknown", "the launch of %s was recorded and then left unfinished", d.Name).Then("recover", next.Key)}
}

func (d *Dossier) awaitingClaimSince() time.Time {
	switch {
	case d.Launch.Tab != nil:
		return d.Launch.Tab.At
	case d.Launch.Opening != nil:
		return d.Launch.Opening.At
	}
	return d.Next().Recorded
}

func (d *Dossier) asked(question Question) *problem.Problem {
	options := ""
	if len(question.Options) > 0 {
		options = "\nOptions: " + strings.Join(question.Options, " | ")
	}
	return problem.Ask(problem.Coordinator, "question", "%s asks: %s%s", d.Name, question.Text, options).Then("answer", d.Name, "--file", "-")
}

func (d *Dossier) held(hold *Hold) *problem.Problem {
	return problem.Ask(problem.User, "model_mismatch", "%s should run %s, but %s. Its brief is held. Let it run %s instead?",
		d.Name, hold.Wanted, cmp.Or(hold.Refusal, "the runner has "+hold.Effective.String()), hold.Effective).Then("approve", d.Name)
}

func (d *Dossier) switched() *problem.Problem {
	return problem.Ask(problem.User, "conversation_changed",
		"the tab of %s shows another conversation than its own. Switch back to %s there, or start a fresh specialist",
		d.Name, d.Conversation.ID).Then("attach", d.Name)
}

func (d *Dossier) unreported() *problem.Problem {
	return problem.Ask(problem.Coordinator, "unreported",
		"%s ended a turn without reporting, so its Dispatch is still active. Read its report, then cancel it to free the specialist",
		d.Name).Then("cancel", d.Name)
}

func (d *Dossier) lostContact() *problem.Problem {
	return problem.Unknown("contact_lost", "the host of %s died while its agent may still run, so nothing was sent or replaced. "+
		"End the agent in its tab; its report is then read from the transcript", d.Name).Then("recover", cmp.Or(d.Last().Key, d.ID))
}
