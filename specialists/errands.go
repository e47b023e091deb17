package specialists

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/reports"
)

const errandFolder = "errands"

// Errand is work that a drive does for an owner through assignments of its own, such as a plan.
// The owner hears of the errand, and not of those assignments.
type Errand struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Owner   Owner  `json:"owner"`
	Project string `json:"project,omitempty"` // whoever adopts it is the owner from then on
	Wake    bool   `json:"wake,omitempty"`    // a listener is woken; otherwise only a wait is told

	Drive     []string        `json:"drive,omitempty"` // the arguments of its drive, while it needs one
	Questions []Posted        `json:"questions,omitempty"`
	Result    *reports.Report `json:"result,omitempty"`
}

// Posted is a problem in the form that the journal keeps.
type Posted struct {
	ID   string       `json:"id"` // never used again within its errand
	Exit problem.Kind `json:"exit"`
	problem.Problem
}

// Post returns a problem in the journal's form.
func Post(id string, p *problem.Problem) Posted { return Posted{id, p.Kind, *p} }

// Err returns the problem again.
func (p Posted) Err() *problem.Problem {
	p.Kind = p.Exit
	return &p.Problem
}

// ErrandLease is held by an errand's drive.
func (c *Coordinator) ErrandLease(id string) receipts.Lease {
	return receipts.Lease{Path: c.Journal.Path("errand-marks", id, ".drive")}
}

func (c *Coordinator) errandMark(e Errand, what string) string {
	return c.Journal.Path("errand-marks", e.ID, receipts.Hash(what))
}

func (c *Coordinator) errandTold(e Errand, what string) bool {
	_, err := os.Stat(c.errandMark(e, what))
	return err == nil
}

// ErrandDelivered reports whether an errand's result has reached its owner.
func (c *Coordinator) ErrandDelivered(id string) bool {
	return c.errandTold(Errand{ID: id}, toldEnding)
}

// errandOpen reports whether an errand has yet to end. An empty id names none.
func (c *Coordinator) errandOpen(id string) bool {
	if id == "" {
		return false
	}
	e := published[Errand](c.Journal.Path(errandFolder, id))
	return e.ID != "" && e.Result == nil
}

// ForgetErrand deletes all that the journal has of an errand.
func (c *Coordinator) ForgetErrand(id string) error {
	if err := receipts.Unmark(c.Journal.Path(errandFolder, id)); err != nil {
		return err
	}
	return os.RemoveAll(c.Journal.Path("errand-marks", id))
}

// PostErrand replaces what the journal says of an errand, unless its result has been delivered.
func (c *Coordinator) PostErrand(e Errand) error {
	path := c.Journal.Path(errandFolder, e.ID)
	if c.errandTold(e, toldEnding) {
		return receipts.Unmark(path)
	}
	content, err := json.Marshal(e)
	if posted, _ := os.ReadFile(path); err != nil || bytes.Equal(posted, content) {
		return err
	}
	return receipts.WriteFile(path, content)
}

// ReviveErrand starts the drive that an errand needs, unless it runs.
func (c *Coordinator) ReviveErrand(e Errand) error {
	if len(e.Drive) == 0 {
		return nil
	}
	return c.Revive(c.ErrandLease(e.ID), e.Drive...)
}

// OwnsErrand reports whether an errand's notices are the caller's.
func (c *Coordinator) OwnsErrand(e Errand) bool {
	return c.ProjectOwner(e.Project, e.Owner).ID() == c.Owner().ID()
}

// ErrandNotice returns what ends a wait for an errand: its result, else its first question, else nil.
func (c *Coordinator) ErrandNotice(e Errand) *Notice {
	// Once the owner knows that a person is needed in a tab, waiting is all that it can do.
	notices := c.errandNotices(e, func(question Posted) bool { return question.Code != codePerson })
	if len(notices) == 0 {
		return nil
	}
	if !c.OwnsErrand(e) { // an onlooker's wait must not use up the owner's wake-up
		notices[0].Ack = nil
	}
	return &notices[0]
}

// errandNotices leaves out the questions that were told, except those that repeat selects.
func (c *Coordinator) errandNotices(e Errand, repeat func(Posted) bool) (notices []Notice) {
	notice := func(what string) Notice {
		return Notice{ID: e.ID + "/" + what, Specialist: e.Name, Ack: Ack{func() error { return receipts.Mark(c.errandMark(e, what)) }}}
	}
	if e.Result != nil {
		result := notice(toldEnding)
		result.Report, result.Ack = e.Result, append(result.Ack, func() error { return c.PostErrand(e) })
		return []Notice{result}
	}
	for _, question := range e.Questions {
		if repeat(question) || !c.errandTold(e, question.ID) {
			asked := notice(question.ID)
			asked.Problem = question.Err()
			notices = append(notices, asked)
		}
	}
	return notices
}

// errands returns the caller's errands that are open or undelivered, and restarts the drives that died.
func (c *Coordinator) errands() (own []Errand, err error) {
	ids, err := receipts.Names(c.Journal.Path(errandFolder))
	for _, id := range ids {
		e := published[Errand](c.Journal.Path(errandFolder, id))
		if e.ID == "" || c.errandTold(e, toldEnding) || !c.OwnsErrand(e) {
			continue
		}
		if err := c.ReviveErrand(e); err != nil {
			return nil, err
		}
		own = append(own, e)
	}
	return own, err
}

// errandsDriven reports whether one of the caller's errands has a drive, whose death would change no file.
func (c *Coordinator) errandsDriven() bool {
	own, _ := c.errands() // the next look at the notices reports it
	return slices.ContainsFunc(own, func(e Errand) bool { return len(e.Drive) > 0 })
}

// errandWakeUps returns the notices that a listener is woken for.
func (c *Coordinator) errandWakeUps() (notices []Notice, err error) {
	own, err := c.errands()
	for _, e := range own {
		if e.Wake {
			notices = append(notices, c.errandNotices(e, func(Posted) bool { return false })...)
		}
	}
	return notices, err
}

// surveyErrands adds the caller's errands to a wait that names nobody.
func (c *Coordinator) surveyErrands(s *survey) error {
	own, err := c.errands()
	for _, e := range own {
		switch notice := c.ErrandNotice(e); {
		case notice == nil:
			s.errandsOpen = append(s.errandsOpen, e.Name)
		case notice.Report != nil:
			s.results = append(s.results, *notice)
		case s.asked == nil:
			s.asked = notice
		}
	}
	return err
}
