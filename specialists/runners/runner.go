// Package runners defines how an agent program is started, given a prompt and observed.
// Each program has one adapter in a folder below; none of them knows the journal or Orca.
package runners

import (
	"context"
	"encoding/json"
	"errors"
	"os"
)

// Runner is the adapter for one agent program.
type Runner interface {
	Traits() Traits
	// Check refuses, with no side effect, a launch that this runner cannot honour.
	Check(Launch) error
	// Open begins a session. Events go to observe, in order, from any goroutine; observe does not block.
	Open(launch Launch, observe func(Event)) (Session, error)
	// Salvage reads what became of a prompt from the saved conversation, after every process has died.
	// position is the transcript's size when the prompt was released. A turn that never ended has no Ending.
	Salvage(conversation Conversation, position int64, prompt Prompt) (turn Turn, started bool)
}

// Session is one agent conversation. It may span several processes, one at a time.
type Session interface {
	// Deliver hands over a prompt, once. It is called only after Ready, and returns without waiting for the turn.
	// If the agent has just become busy, the adapter holds the prompt until it is idle.
	Deliver(Prompt) error
	// Steer corrects the running turn. Steered follows once the agent has recorded the text.
	Steer(Prompt) error
	// Interrupt stops the delivered prompt's turn, which then ends as Cancelled.
	Interrupt() error
	// Configure changes the model and effort between turns. Ready follows, with what is in effect.
	Configure(model, effort string) error
	// Close ends the agent. Exited follows.
	Close() error
}

// ErrUnsupported is returned by a Session for something that its runner cannot do.
var ErrUnsupported = errors.New("this runner cannot do that")

// Traits is what a runner can prove, as `runners` lists it and receipts state it.
type Traits struct {
	Name       string `json:"name"`
	Executable string `json:"executable"`
	Channel    string `json:"channel"` // how a prompt reaches it in a tab
	Guard      string `json:"guard"`   // what holds read-only access and write scopes
	Model      string `json:"model"`   // when its effective model and effort can be read
	Steers     bool   `json:"steers"`
	Forks      bool   `json:"forks"`
	Tools      bool   `json:"tools"` // its model is offered the launch's Tools
	LiveScope  bool   `json:"-"`     // MayWrite alone holds its access, so that can change without a restart
	Tried      bool   `json:"tried"` // the adapter is tested against the real program
}

// Launch is everything that an agent is started with.
type Launch struct {
	Name     string   // the specialist's
	Dir      string   // the working directory
	StateDir string   // a private folder that outlives the process
	CacheDir string   // a private folder that launches share, so that caches stay warm; empty means StateDir
	Self     string   // the absolute path of orca-delegate, for hooks
	Env      []string // the agent's whole environment; the executable is looked up on its PATH
	Headless bool     // no terminal; otherwise the agent gets this process's standard streams
	Terminal *os.File // stands in for those streams, as a test's PTY does; usually nil

	Model, Effort string // empty means the runner's own default
	Instructions  string // the standing charter: a system prompt where the runner has one, else a header

	Write      []string // globs under Dir that may be written; none means read-only
	AllowTools []string // a role's tool allowlist; none means no restriction
	DenyTools  []string

	Resume Conversation // the zero value starts a new one
	Fork   string       // a transcript to start from a copy of

	// Tools are offered to the model, where the runner has the means, and served by CallTool.
	Tools    []Tool
	CallTool func(ctx context.Context, name string, input json.RawMessage) (string, error)
	// MayWrite judges a path as a file tool received it. The error's text is for the model.
	MayWrite func(path string) error
	// BeforeTool, if set, returns once any of the agent's tools may run.
	BeforeTool func()
	// AgentStatus is Orca's view of the tab: "working", "permission", "idle" or "". It is nil without a tab.
	AgentStatus func(context.Context) (string, error)
}

// Tool is a tool that the specialist's model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Conversation is the agent's own identity for a session.
type Conversation struct {
	ID         string `json:"id,omitempty"`
	Transcript string `json:"transcript,omitempty"` // a file, where the runner keeps one
}

// Prompt is a brief on its way to an agent.
type Prompt struct {
	ID     string // unique; safe in file names and headers
	Header string // goes before the brief; may be empty
	Brief  string
}

// Text is the message as the agent should receive it.
func (p Prompt) Text() string {
	if p.Header == "" {
		return p.Brief
	}
	return p.Header + "\n\n" + p.Brief
}
