package specialists

import (
	"cmp"
	"slices"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/surface"
)

// Summary is one specialist at a glance.
type Summary struct {
	Name         string          `json:"name"`
	ID           string          `json:"id"`
	State        State           `json:"state"`
	Terminal     string          `json:"terminal"`
	Surface      surface.Surface `json:"surface"`
	Runner       string          `json:"runner"`
	Model        string          `json:"model"`
	Effort       string          `json:"effort"`
	Access       string          `json:"access"`
	Role         string          `json:"role,omitempty"`
	Project      string          `json:"project,omitempty"`
	Owner        string          `json:"owner"`
	Yours        bool            `json:"yours"`
	Assignment   int             `json:"assignment"` // the one that the rest describes: the oldest open one, else the last
	Queued       int             `json:"queued,omitempty"`
	Ending       runners.Ending  `json:"ending,omitempty"`
	ChecksFailed bool            `json:"checks_failed,omitempty"`
	Undelivered  int             `json:"undelivered,omitempty"` // endings that are owed to the owner
	Question     string          `json:"question,omitempty"`
	Seconds      int             `json:"seconds"`
	Usage        runners.Usage   `json:"usage,omitzero"`
	// Text and Tools are the running turn so far.
	Text  string   `json:"-"`
	Tools []string `json:"-"`
}

// Summarize describes a specialist.
func (c *Coordinator) Summarize(d *Dossier) Summary {
	a := cmp.Or(d.Next(), d.Last())
	settings := a.Effective().Or(a.Wanted()).Or(d.Settings)
	s := Summary{
		Name: d.Name, ID: d.ID, State: d.State(), Terminal: d.Terminal(), Surface: d.Place.Surface, Runner: d.Runner,
		Model: settings.Model, Effort: settings.Effort, Access: Access(d.Charter.Write), Role: d.Charter.Role, Project: d.Project,
		Owner: d.Owner.ID(), Yours: c.owns(d), Assignment: a.Number, Question: d.Activity.Question,
	}
	if d.Activity.Switched {
		s.Question = d.switched().Message
	}
	for _, other := range d.Current {
		if other.Open() && other != a {
			s.Queued++
		} else if !other.Open() && other.Terms.Endpoint != Handoff && !other.told(toldEnding) {
			s.Undelivered++
		}
	}
	if !a.Open() {
		s.ChecksFailed = a.Settled.ChecksFailed
		s.Ending, s.Usage, s.Seconds = a.Settled.Ending, a.Settled.Usage, int(a.Settled.At.Sub(a.Recorded).Seconds())
		return s
	}
	s.Seconds = int(time.Since(a.Recorded).Seconds())
	if concern := d.Concern(a); concern != nil {
		s.Question = concern.Message
	}
	if progress := published[Progress](d.progressPath()); progress.Assignment == a.Number {
		s.Usage, s.Text, s.Tools = progress.Usage, progress.Text, progress.Tools
	}
	return s
}

// peekedText is how much of a finished answer a peek shows.
const peekedText = 2000

// Peek describes a specialist with its turn so far or, when that has ended, the start of its report.
func (c *Coordinator) Peek(name string) (Summary, error) {
	d, err := c.Find(name)
	if err != nil {
		return Summary{}, err
	}
	summary := c.Summarize(d)
	if d.Next() == nil {
		report, err := d.Report(d.Last())
		summary.Text = report.Preview(peekedText).Text
		return summary, err
	}
	return summary, nil
}

// List describes the specialists here that are at work or recent, whoever owns them; with all, every one in the journal.
func (c *Coordinator) List(all bool) ([]Summary, error) {
	load := c.Roster
	if all {
		load = c.History
	}
	dossiers, err := load()
	summaries := []Summary{}
	for _, d := range dossiers {
		if all || c.Listed(d) {
			summaries = append(summaries, c.Summarize(d))
			err = cmp.Or(err, c.reviveDrive(d))
		}
	}
	return summaries, err
}

// Listed reports whether a specialist is here, and neither closed nor a launch that came to nothing.
func (c *Coordinator) Listed(d *Dossier) bool {
	return c.Here(d) && (d.Closed.IsZero() || d.State() != Exited) && !d.stillborn()
}

// stillborn reports whether the launch failed for certain before anything existed.
func (d *Dossier) stillborn() bool {
	return d.Last().Number == 1 && d.Last().void() && d.Launch.Exit != nil && d.Terminal() == ""
}

// Details is a specialist's charter, identity and receipts.
type Details struct {
	Summary
	Charter      Charter              `json:"charter"`
	Checkout     string               `json:"checkout"`
	Conversation runners.Conversation `json:"conversation"`
	HostPID      int                  `json:"host_pid,omitempty"`
	RunnerPID    int                  `json:"runner_pid,omitempty"`
	Exit         string               `json:"exit,omitempty"`
	Worker       string               `json:"worker,omitempty"` // after supervised work: retained, reused or released
	Inbox        string               `json:"inbox"`
	Receipts     []*Receipt           `json:"receipts"`
}

// shownReceipts bounds what show prints; `report --assignment` reaches the rest.
const shownReceipts = 50

// Show describes a specialist in full.
func (c *Coordinator) Show(name string) (*Details, error) {
	d, err := c.Find(name)
	if err != nil {
		return nil, err
	}
	details := &Details{Summary: c.Summarize(d), Charter: d.Charter, Checkout: d.Place.Checkout, Conversation: d.Conversation, Inbox: d.InboxDir()}
	if d.Launch.Exit != nil {
		details.Exit = d.Launch.Exit.Reason
	} else if d.Launch.Claim != nil {
		details.HostPID = d.Launch.Claim.Host.PID
		if d.Launch.Agent != nil {
			details.RunnerPID = d.Launch.Agent.PID
		}
	}
	for number := max(1, d.Last().Number-shownReceipts+1); number <= d.Last().Number; number++ {
		a, err := d.Assignment(number)
		if err != nil {
			return nil, err
		}
		details.Receipts = append(details.Receipts, c.Receipt(d, a))
	}
	switch {
	case !slices.ContainsFunc(details.Receipts, func(r *Receipt) bool { return r.Dispatch != "" && r.Stage == "settled" }):
	case !d.Closed.IsZero():
		details.Worker = "released"
	case d.Next() != nil:
		details.Worker = "reused"
	default:
		details.Worker = "retained"
	}
	return details, nil
}
