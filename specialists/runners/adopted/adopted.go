// Package adopted works with an agent that we did not start, in a tab that stays the user's.
//
// The keyboard is the only way in, so one plain line is typed that points to the brief's file, and the answer comes
// back in a report file. Each key is journaled before it is sent: a session that takes a prompt up again types nothing twice.
package adopted

import (
	"context"
	"path/filepath"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
)

// Tab is where the agent was found.
type Tab struct {
	Pane     string `json:"pane"`
	Terminal string `json:"terminal"` // the pane's handle at the time
	Program  string `json:"program"`  // in front at the time; under any other, nothing is typed
}

// New returns the adapter for the agent in a tab.
func New(tab Tab, orca func(context.Context) (*orcaclient.Client, error)) runners.Runner {
	return runner{tab, orca}
}

type runner struct {
	tab  Tab
	orca func(context.Context) (*orcaclient.Client, error)
}

func (r runner) Traits() runners.Traits {
	return runners.Traits{
		Name: r.tab.Program, Channel: "a line typed into its tab, which points to the brief's file",
		Guard: "instructions only; we did not start it", Model: "never", LiveScope: true,
	}
}

func (runner) Check(launch runners.Launch) error {
	if launch.Model != "" || launch.Effort != "" {
		return problem.Input("adopted_limit", "we did not start %s, so its model and effort are set in its tab; leave them out", launch.Name).Then("attach", launch.Name)
	}
	return nil
}

func (r runner) Open(launch runners.Launch, observe func(runners.Event)) (runners.Session, error) {
	s := &session{runner: r, launch: launch, observe: observe, prompts: make(chan runners.Prompt, 1), interrupts: make(chan struct{}, 1)}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go s.run(ctx)
	return s, nil
}

// Salvage finds nothing: a host that is killed here is started again, and reads the report file itself.
func (runner) Salvage(runners.Conversation, int64, runners.Prompt) (runners.Turn, bool) {
	return runners.Turn{}, false
}

// progress is how far a prompt has come.
type progress struct {
	Folder    string    `json:"folder,omitempty"`  // of the brief and the report
	Request   string    `json:"request,omitempty"` // Orca's key for the line, where it has one
	Typing    time.Time `json:"typing,omitzero"`   // journaled before the line is sent
	Entered   bool      `json:"entered,omitempty"` // Orca has confirmed the line and its Enter
	Started   bool      `json:"started,omitempty"`
	MayNudge  bool      `json:"may_nudge,omitempty"`
	HasNudged bool      `json:"has_nudged,omitempty"` // journaled before that Enter
}

func progressLog(stateDir, promptID string) receipts.Log[progress] {
	return receipts.Log[progress]{Path: filepath.Join(stateDir, promptID+".jsonl")}
}

// AllowNudge lets the session press Enter once for a prompt, if it finds that prompt's line alone in the input box.
func AllowNudge(stateDir, promptID string) error {
	return progressLog(stateDir, promptID).Append(progress{MayNudge: true})
}
