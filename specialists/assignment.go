package specialists

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"orca-delegate/specialists/config"
	"orca-delegate/specialists/runners"
)

// Assignment is one brief given to one specialist. It has one ending and one report.
type Assignment struct {
	Number   int       `json:"number,omitempty"`
	Key      string    `json:"key,omitempty"`
	Recorded time.Time `json:"recorded,omitzero"`
	Digest   string    `json:"digest,omitempty"`  // of the brief as given
	Content  string    `json:"content,omitempty"` // a hash of the request, which a repeat of the key must match
	Launch   int       `json:"launch,omitempty"`  // the one that serves it
	Terms    Terms     `json:"terms,omitzero"`
	Settings *Settings `json:"settings,omitempty"` // what the agent must have before it gets the brief

	Requests map[string]string `json:"requests,omitempty"` // Orca request ids by purpose, journaled before use
	Task     *Task             `json:"task,omitempty"`
	Dispatch string            `json:"dispatch,omitempty"`

	Hold      *Hold               `json:"hold,omitempty"`
	Release   *Release            `json:"release,omitempty"`
	Started   *Started            `json:"started,omitempty"`
	Steers    map[string]Steer    `json:"steers,omitempty"`
	Questions map[string]Question `json:"questions,omitempty"`
	Finishes  map[string]Finish   `json:"finishes,omitempty"`
	Round     int                 `json:"round,omitempty"` // fix rounds, each journaled before it is sent
	Cancel    *Cancel             `json:"cancel,omitempty"`
	Settled   *Settlement         `json:"settled,omitempty"`
	Accounted time.Time           `json:"accounted,omitzero"` // when its Dispatch was known to be over

	Answered time.Time            `json:"answered,omitzero"` // when its caller's output was flushed
	Told     map[string]time.Time `json:"told,omitempty"`    // the notices that have reached the owner
}

// Terms are an assignment's own conditions.
type Terms struct {
	Endpoint   Endpoint       `json:"endpoint"`
	Supervisor string         `json:"supervisor,omitempty"` // the pane whose Run it belongs to; empty if unsupervised
	Write      []string       `json:"write,omitempty"`      // within the charter's; none means read-only
	Checks     []config.Check `json:"checks,omitempty"`     // as they were configured and trusted when it was recorded
	TimeLimit  time.Duration  `json:"time_limit,omitempty"`
	CostLimit  float64        `json:"cost_limit,omitempty"`
	Overdue    time.Duration  `json:"overdue,omitempty"` // when the owner is told that it is taking long
	Errand     string         `json:"errand,omitempty"`  // which takes its ending in the owner's place
	Aside      bool           `json:"aside,omitempty"`   // a round that the user began in the tab; it has no brief
}

func (t Terms) hasCheck(name string) bool {
	return slices.ContainsFunc(t.Checks, func(check config.Check) bool { return check.Name == name })
}

// Endpoint is how an assignment's ending reaches its owner.
type Endpoint string

// The endpoints.
const (
	Handoff Endpoint = "handoff"
	Wait    Endpoint = "wait"
	Notify  Endpoint = "notify"
)

// Settings are a model and an effort. Empty means the runner's default, or not known.
type Settings struct {
	Model  string `json:"model"`
	Effort string `json:"effort"`
}

// Or fills what s leaves empty.
func (s Settings) Or(other Settings) Settings {
	return Settings{cmp.Or(s.Model, other.Model), cmp.Or(s.Effort, other.Effort)}
}

// Admits reports whether nothing in effective contradicts s. A model may be named without its provider.
func (s Settings) Admits(effective Settings) bool {
	effective = effective.Or(s)
	wanted := s.Or(effective)
	return wanted.Effort == effective.Effort &&
		(wanted.Model == effective.Model || strings.HasSuffix(effective.Model, "/"+wanted.Model))
}

func (s Settings) String() string {
	text := cmp.Or(s.Model, "its default model")
	if s.Effort != "" {
		text += " at effort " + s.Effort
	}
	return text
}

// Task is an assignment's place in Orca's orchestration.
type Task struct {
	Run string `json:"run"`
	ID  string `json:"id"`
}

// Hold keeps a brief back until the user decides. It lapses when the assignment's Settings change.
type Hold struct {
	Wanted    Settings `json:"wanted"`
	Effective Settings `json:"effective"`
	Refusal   string   `json:"refusal"`
}

// Release is journaled before the brief goes to the agent, and so it goes at most once.
type Release struct {
	At           time.Time            `json:"at"`
	Conversation runners.Conversation `json:"conversation"`
	Position     int64                `json:"position"`  // the transcript's size
	Effective    Settings             `json:"effective"` // read from the agent beforehand, where it can be
}

// Started is the runner's own record of the brief.
type Started struct {
	At           time.Time            `json:"at"`
	Conversation runners.Conversation `json:"conversation"`
	Turn         string               `json:"turn"`
	Delivery     runners.Delivery     `json:"delivery"`
	Effective    Settings             `json:"effective"`
}

// Steer is a correction of the running turn. Its text is a file beside the brief.
type Steer struct {
	At       time.Time `json:"at"`
	Released bool      `json:"released,omitempty"`
	Handed   bool      `json:"handed,omitempty"`
	Seen     bool      `json:"seen,omitempty"`
	Refusal  string    `json:"refusal,omitempty"`
}

// Question is what a specialist asked its owner. After a handoff it is a blocker, which waits for no answer.
type Question struct {
	At        time.Time `json:"at"`
	Text      string    `json:"text"`
	Options   []string  `json:"options,omitempty"`
	Message   string    `json:"message,omitempty"` // Orca's id for it, under supervision
	Answer    *string   `json:"answer,omitempty"`
	Collected bool      `json:"collected,omitempty"` // the specialist has the answer, so the same words are a new question
	Relayed   bool      `json:"relayed,omitempty"`   // Orca has the answer too
}

// Finish is the specialist's own word on its work. It is provisional until the turn ends; the last one decides.
type Finish struct {
	At      time.Time `json:"at"`
	Status  string    `json:"status"`
	Verdict string    `json:"verdict,omitempty"`
	Summary string    `json:"summary,omitempty"`
	Files   []string  `json:"files,omitempty"`
	Round   int       `json:"round,omitempty"`
}

// Cancel asks for the turn to stop. It is also the fence: no release follows it.
type Cancel struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

// Settlement is the one ending. The report is on disk before it is written.
type Settlement struct {
	At           time.Time      `json:"at"`
	Ending       runners.Ending `json:"ending"`
	Evidence     string         `json:"evidence"`
	Code         string         `json:"code,omitempty"` // the problem that kept it from running
	Abandoned    bool           `json:"abandoned,omitempty"`
	Usage        runners.Usage  `json:"usage,omitzero"`
	Effective    Settings       `json:"effective,omitzero"` // some runners say only at the end
	ChecksFailed bool           `json:"checks_failed,omitempty"`
}

// Open reports whether the assignment has yet to end.
func (a *Assignment) Open() bool { return a.Settled == nil }

// Supervised reports whether it has, or will have, a Task and a Dispatch.
func (a *Assignment) Supervised() bool { return a.Terms.Supervisor != "" }

// Wanted is what the agent must have before it gets the brief.
func (a *Assignment) Wanted() Settings {
	if a.Settings == nil {
		return Settings{}
	}
	return *a.Settings
}

// Effective is the model and effort that were read from the agent.
func (a *Assignment) Effective() (effective Settings) {
	if a.Release != nil {
		effective = a.Release.Effective
	}
	if a.Started != nil {
		effective = a.Started.Effective.Or(effective)
	}
	if a.Settled != nil {
		effective = a.Settled.Effective.Or(effective)
	}
	return effective
}

// Held reports whether the brief waits for a decision about the model.
func (a *Assignment) Held() bool {
	return a.Open() && a.Release == nil && a.Hold != nil && a.Hold.Wanted == a.Wanted()
}

// LastFinish is the specialist's deciding word, or nil if it gave none in the latest round.
func (a *Assignment) LastFinish() *Finish {
	if last, found := a.Finishes[serial("finish", len(a.Finishes))]; found && last.Round == a.Round {
		return &last
	}
	return nil
}

// Unreported reports whether the turn ended with its Dispatch still active, and the owner has not cancelled it.
func (a *Assignment) Unreported() bool {
	return !a.Open() && a.Settled.Ending == runners.Unreported && a.Cancel == nil
}

// NeedsDrive reports whether something about the assignment is still to be done in Orca.
func (a *Assignment) NeedsDrive() bool {
	return a.Supervised() && a.Accounted.IsZero() && !a.Unreported()
}

func (a *Assignment) told(what string) bool { return !a.Told[what].IsZero() }

// over reports whether nobody needs to look at the assignment again.
func (a *Assignment) over() bool {
	return !a.Open() && a.told(toldEnding) && (!a.Supervised() || !a.Accounted.IsZero())
}
