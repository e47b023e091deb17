package specialists

import (
	"cmp"
	"strings"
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
	// Unstarted is set while the agent has not begun on the brief, and Behind if something else must end first.
	Unstarted bool `json:"-"`
	Behind    bool `json:"-"`
	// Text and Tools are the running turn so far.
	Text  string   `json:"-"`
	Tools []string `json:"-"`
}

// NeedsSomeone reports whether the specialist cannot go on until somebody answers or looks.
func (s Summary) NeedsSomeone() bool { return s.Question != "" || s.State == Unknown }

// Phase is the state in words for a live view, where only a brief that the agent has begun is "working".
func (s Summary) Phase() string {
	switch {
	case s.State != Working && s.State != Starting:
		return strings.ReplaceAll(string(s.State), "_", " ")
	case s.Behind:
		return "queued"
	case s.Unstarted:
		return string(Starting)
	}
	return string(s.State)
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
	s.Seconds, s.Unstarted, s.Behind = int(time.Since(a.Recorded).Seconds()), a.Started == nil, d.queued(a)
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
