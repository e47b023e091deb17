package specialists

import (
	"cmp"
	"path/filepath"
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
	"orca-delegate/surface"
)

// Receipt states what was observed of an assignment, and nothing more.
type Receipt struct {
	Specialist string          `json:"specialist"`
	Assignment int             `json:"assignment"`
	Key        string          `json:"key"`
	Stage      receipts.Stage  `json:"stage"`
	Status     string          `json:"status"` // the stage in words, such as "handed off"
	Replayed   bool            `json:"replayed"`
	Surface    surface.Surface `json:"surface"`
	Terminal   string          `json:"terminal,omitempty"`
	Place      string          `json:"place,omitempty"` // "chosen, not proven", when so
	Worktree   *Worktree       `json:"worktree,omitempty"`
	Runner     string          `json:"runner"`
	Model      string          `json:"model"`
	Effort     string          `json:"effort"`
	Unverified []string        `json:"unverified,omitempty"` // fields that were asked for and not observed
	Access     string          `json:"access"`
	Digest     string          `json:"digest"`

	Delivery runners.Delivery `json:"delivery,omitempty"`
	Run      string           `json:"run,omitempty"`
	Task     string           `json:"task,omitempty"`
	Dispatch string           `json:"dispatch,omitempty"`
	Channel  string           `json:"channel,omitempty"` // how Orca's preamble reached the agent
	Result   string           `json:"result"`            // where the final answer is, or will be
	Report   *reports.Report  `json:"report,omitempty"`

	// Only show has these.
	Steps     []receipts.Step `json:"steps,omitempty"`
	Checks    []CheckResult   `json:"checks,omitempty"`
	FixRounds int             `json:"fix_rounds,omitempty"`

	Ack `json:"-"`
}

// Ack records that a result has reached whoever asked for it. Call it once the output is flushed:
// until then a repeat gets the same result again.
type Ack []func() error

// Acknowledge runs it.
func (ack Ack) Acknowledge() error {
	for _, record := range ack {
		if err := record(); err != nil {
			return err
		}
	}
	return nil
}

// Receipt describes an assignment as it stands.
func (c *Coordinator) Receipt(d *Dossier, a *Assignment) *Receipt {
	steps := d.steps(a)
	observed := a.Effective()
	settings := observed.Or(a.Wanted())
	r := &Receipt{
		Specialist: d.Name, Assignment: a.Number, Key: a.Key, Stage: steps[len(steps)-1].Stage, Status: d.status(a), Steps: steps,
		Surface: d.Place.Surface, Terminal: d.Terminal(), Worktree: d.Place.Worktree, Runner: d.Runner,
		Model: settings.Model, Effort: settings.Effort, Access: Access(a.Terms.Write), Digest: a.Digest,
		Dispatch: a.Dispatch, Result: filepath.Join(d.ReportDir(a.Number), reports.AnswerName),
	}
	if observed.Model == "" {
		r.Unverified = append(r.Unverified, "model")
	}
	if observed.Effort == "" {
		r.Unverified = append(r.Unverified, "effort")
	}
	if d.Place.Chosen {
		r.Place = "chosen, not proven"
	}
	if a.Started != nil {
		r.Delivery = a.Started.Delivery
	}
	if a.Task != nil {
		r.Run, r.Task = a.Task.Run, a.Task.ID
	}
	if runner, err := c.RunnerOf(d.Specialist); err == nil {
		r.Access += " (" + runner.Traits().Guard + ")"
		if a.Dispatch != "" {
			r.Channel = "dispatch, then the runner's " + runner.Traits().Channel
		}
		d.describeProxy(r, runner)
	}
	return r
}

const handedOff = "handed off"

func (d *Dossier) status(a *Assignment) string {
	switch {
	case !a.Open():
		return "ended: " + string(a.Settled.Ending)
	case a.Started != nil:
		return "working"
	case a.Release != nil:
		return "written, start not seen"
	case a.Held():
		return "held"
	case d.queued(a):
		return "queued"
	case a.Launch != a.Number:
		return "about to get the brief"
	}
	return "starting"
}

// queued reports whether something else has to end before an assignment can begin.
func (d *Dossier) queued(a *Assignment) bool {
	return a.Open() && a.Release == nil && (d.Next().Number != a.Number || d.Activity.Busy && (a.Launch != a.Number || d.Place.Proxied()))
}

func (d *Dossier) steps(a *Assignment) []receipts.Step {
	steps := []receipts.Step{{Stage: receipts.Recorded, At: a.Recorded, Evidence: "the brief is in the journal"}}
	launch := d.Launch
	if a.Launch != launch.Number {
		launch, _ = d.LaunchLog(a.Launch).Read() // an unreadable one shows fewer stages, never more
	}
	if a.Launch == a.Number || a.Release != nil {
		steps = append(steps, launch.steps()...)
	}
	if a.Release != nil {
		steps = append(steps, receipts.Step{Stage: receipts.InputAccepted, At: a.Release.At, Evidence: "the host released the brief to the runner"})
	}
	if a.Started != nil {
		steps = append(steps, receipts.Step{Stage: receipts.TurnStarted, At: a.Started.At, Evidence: "the runner began turn " + cmp.Or(a.Started.Turn, "(no id)")})
	}
	if !a.Open() {
		steps = append(steps, receipts.Step{Stage: receipts.Settled, At: a.Settled.At, Evidence: a.Settled.Evidence})
	}
	return slices.Clip(steps)
}

func (l Launch) steps() (steps []receipts.Step) {
	switch {
	case l.Tab != nil && l.Tab.Visible:
		steps = append(steps, receipts.Step{Stage: receipts.TabOpen, At: l.Tab.At, Evidence: "Orca opened the terminal tab " + l.Tab.Terminal})
	case l.Tab != nil:
		steps = append(steps, receipts.Step{Stage: receipts.TabOpen, At: l.Tab.At, Evidence: "Orca opened the terminal " + l.Tab.Terminal + ", and did not say that a window shows it"})
	case l.Claim != nil && l.Claim.Terminal != "":
		steps = append(steps, receipts.Step{Stage: receipts.TabOpen, At: l.Claim.At, Evidence: "the host claimed the launch in " + l.Claim.Terminal})
	}
	if !l.Ready.IsZero() {
		steps = append(steps, receipts.Step{Stage: receipts.AgentReady, At: l.Ready, Evidence: "the runner can take a prompt"})
	}
	return steps
}
