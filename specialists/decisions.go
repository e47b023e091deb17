package specialists

import (
	"fmt"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/surface"
)

const decisionPrefix = "decision-"

func (c *Coordinator) decisionLog(id string) receipts.Log[Decision] {
	return receipts.Log[Decision]{Path: c.Journal.Path("decisions", id+logSuffix)}
}

// needApproval is nil once the user has approved exactly this question about this subject.
func (c *Coordinator) needApproval(code, subject, format string, args ...any) error {
	question := fmt.Sprintf(format, args...)
	id := decisionPrefix + receipts.Hash(c.Checkout, code, subject, question)[:10]
	decision, err := c.decisionLog(id).Update(func(decision Decision) (*Decision, error) {
		if decision.Question != "" {
			return nil, nil
		}
		return &Decision{Question: question}, nil
	})
	if err != nil || !decision.Approved.IsZero() {
		return err
	}
	return problem.Ask(problem.User, code, "%s", question).Then("approve", id)
}

// Confirm is needApproval for a question that a person answers by making the call themselves.
func (c *Coordinator) Confirm(code, subject, format string, args ...any) error {
	if surface.ByPerson(c.Caller) {
		return nil
	}
	return c.needApproval(code, subject, format, args...)
}

// Approval is the user's answer to one of our questions.
type Approval struct {
	Subject  string   // a decision's id, or the specialist whose brief is held
	Settings Settings // for a held brief; empty means what the runner has
	InDialog bool     // the user gave it in their agent's own dialog, which the model cannot operate
}

// RequirePerson refuses a decision that comes through an agent. It guards against mistakes; it is no security boundary.
func (c *Coordinator) RequirePerson(command ...string) error {
	if surface.ByPerson(c.Caller) {
		return nil
	}
	return problem.Ask(problem.User, "needs_person", "this is the user's decision, and an agent is making the call. "+
		"Ask the user to run `orca-delegate %s` in a terminal", strings.Join(command, " ")).Then(command...)
}

// Approve records the user's decision, and says in words what follows from it.
func (c *Coordinator) Approve(approval Approval) (string, error) {
	if !approval.InDialog {
		if err := c.RequirePerson("approve", approval.Subject); err != nil {
			return "", err
		}
	}
	if !strings.HasPrefix(approval.Subject, decisionPrefix) || CheckName("decision", approval.Subject) != nil {
		return c.approveSettings(approval)
	}
	decision, err := c.decisionLog(approval.Subject).Update(func(decision Decision) (*Decision, error) {
		if decision.Question == "" {
			return nil, problem.Input("decision_unknown", "no decision %q is open; repeat the call that asked, to get its id", approval.Subject)
		}
		return &Decision{Approved: receipts.Now()}, nil
	})
	return "approved: " + decision.Question + "\nThe call that asked can now be repeated.", err
}

func (c *Coordinator) approveSettings(approval Approval) (string, error) {
	d, err := c.Find(approval.Subject)
	if err != nil {
		return "", err
	}
	next := d.Next()
	if next == nil || !next.Held() {
		return "", problem.Input("decision_unknown", "%s has no brief that waits for approval", d.Name).Then("show", d.Name)
	}
	settings := next.Hold.Effective
	if approval.Settings != (Settings{}) {
		settings = approval.Settings.Or(next.Wanted())
	}
	return fmt.Sprintf("%s gets its brief once it runs %s.", d.Name, settings), d.AssignmentLog(next.Number).Append(Assignment{Settings: &settings})
}
