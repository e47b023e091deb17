package orcaclient

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// SendRequest types into a terminal. Line breaks and control characters in Text act as keys.
type SendRequest struct {
	Terminal  string
	Text      string
	Enter     bool
	Interrupt bool

	// These apply to text with Enter, on an Orca with SendReceipts. Elsewhere a send has no key and is never repeated.
	RequestID  string
	WaitSubmit time.Duration // how long Orca may watch for the turn to start; rounded up to seconds
}

// Sent is input that Orca wrote. That alone does not show that an agent took it.
type Sent struct {
	Accepted      bool           `json:"accepted"`
	BytesWritten  int            `json:"bytesWritten"`
	RefusedReason string         `json:"refusedReason"`
	Prompt        *PromptReceipt `json:"prompt"` // nil without SendReceipts
}

// PromptReceipt is what newer Orca observed of a prompt. Its values are open sets.
type PromptReceipt struct {
	RequestID   string   `json:"requestId"`
	Stages      []string `json:"stages"`
	Provider    string   `json:"provider"`
	Observation string   `json:"observation"`
}

// TurnStarted reports whether Orca saw the agent begin a turn.
func (s Sent) TurnStarted() bool {
	return s.Prompt != nil && slices.Contains(s.Prompt.Stages, "turn_started")
}

// Send types into a terminal. Input that Orca did not accept is an error.
func (c *Client) Send(ctx context.Context, r SendRequest) (Sent, error) {
	known, err := c.ready(ctx)
	if err != nil {
		return Sent{}, err
	}
	prompt := r.Text != "" && r.Enter && !r.Interrupt
	request := call{method: "terminal.send", command: "terminal send", effect: once, fields: []field{
		onTerminal(r.Terminal), opt("text", "text", r.Text), opt("enter", "enter", r.Enter), opt("interrupt", "interrupt", r.Interrupt),
		opt("agentPrompt", "", prompt), opt("client", "", map[string]string{"id": "orca-delegate", "type": "desktop"}),
	}}
	if prompt && r.RequestID != "" && known.supports(SendReceipts) {
		seconds := int64((r.WaitSubmit + time.Second - 1) / time.Second)
		request.effect, request.requestID, request.needs = ledgered, r.RequestID, []Feature{SendReceipts}
		request.fields = append(request.fields, opt("waitSubmitMs", "", seconds*1000), opt("", "wait-submit", seconds))
		request = request.waiting(slow, r.WaitSubmit)
	}
	sent, err := askFor[struct {
		Sent
		Accepted *bool `json:"accepted"`
	}](ctx, c, "send", request)
	switch {
	case err != nil:
		return Sent{}, err
	case sent.Accepted == nil:
		return sent.Sent, badReply("it does not say whether the input was accepted")
	case !*sent.Accepted && sent.BytesWritten > 0:
		return sent.Sent, failed(Unknown, "input_refused", "Orca stopped after %d bytes of input to %s", sent.BytesWritten, r.Terminal)
	case !*sent.Accepted:
		return sent.Sent, failed(Refused, "input_refused", "Orca did not accept input for %s: %s", r.Terminal, cmp.Or(sent.RefusedReason, "another device may hold the terminal"))
	}
	sent.Sent.Accepted = true
	return sent.Sent, nil
}

// waiting moves a call that Orca may hold for long out of the short lane.
func (c call) waiting(in lane, wait time.Duration) call {
	if c.wait = wait; wait > time.Second {
		c.lane = in
	}
	return c
}

// AgentState is what Orca believes an agent is doing. Orca can go on believing it after the agent has exited.
type AgentState string

// The states. Any other value is one that this package does not know.
const (
	AgentUnknown AgentState = ""
	AgentWorking AgentState = "working"
	AgentBlocked AgentState = "permission"
	AgentIdle    AgentState = "idle"
)

// AgentStatus is Orca's view of the agent in a terminal.
type AgentStatus struct {
	Running bool       `json:"isRunningAgent"`
	State   AgentState `json:"status"`
}

// AgentStatus asks what the terminal's agent is doing. Through the executable, only agents with status hooks show.
func (c *Client) AgentStatus(ctx context.Context, handle string) (AgentStatus, error) {
	known, err := c.ready(ctx)
	if err != nil {
		return AgentStatus{}, err
	}
	if c.transportFor(known) != CLI {
		return askFor[AgentStatus](ctx, c, "agentStatus", call{method: "terminal.agentStatus", fields: []field{onTerminal(handle)}})
	}
	terminal, err := c.ShowTerminal(ctx, handle)
	if err != nil {
		return AgentStatus{}, err
	}
	if terminal.AgentWait != nil {
		return AgentStatus{Running: true, State: AgentBlocked}, nil
	}
	agents, err := c.Agents(ctx)
	for _, agent := range agents {
		if SamePane(agent.PaneKey, terminal.PaneKey()) && terminal.Connected {
			return AgentStatus{Running: true, State: agent.state()}, nil
		}
	}
	return AgentStatus{}, err
}

// Agent is the last report of an agent's status hooks.
type Agent struct {
	PaneKey     string `json:"paneKey"`
	Type        string `json:"agentType"`
	State       string `json:"state"` // working, blocked, waiting or done
	Unconfirmed bool   `json:"restoredUnconfirmed"`
}

func (a Agent) state() AgentState {
	switch {
	case a.Unconfirmed:
		return AgentUnknown
	case a.State == "done":
		return AgentIdle
	case a.State == "blocked" || a.State == "waiting":
		return AgentBlocked
	}
	return AgentState(a.State)
}

// Agents lists the agents of every worktree.
func (c *Client) Agents(ctx context.Context) ([]Agent, error) {
	worktrees, err := askFor[[]struct {
		Agents []Agent `json:"agents"`
	}](ctx, c, "worktrees", call{method: "worktree.ps", command: "worktree ps", fields: []field{opt("limit", "limit", everyRow)}})
	var agents []Agent
	for _, worktree := range worktrees {
		agents = append(agents, worktree.Agents...)
	}
	return agents, err
}
