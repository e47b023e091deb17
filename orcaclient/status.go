package orcaclient

import (
	"context"
	"encoding/json"
)

// Status describes a runtime that answered.
type Status struct {
	RuntimeID    string   `json:"runtimeId"` // new after each restart
	AppVersion   string   `json:"appVersion"`
	Ready        bool     `json:"ready"` // false while the window is still loading its tabs
	Capabilities []string `json:"capabilities"`
}

// wireStatus holds both forms: the runtime's own, and the one that the CLI builds from it.
type wireStatus struct {
	Status
	GraphStatus  string `json:"graphStatus"`
	Protocol     int    `json:"runtimeProtocolVersion"`
	OldestClient int    `json:"minCompatibleRuntimeClientVersion"`
	Runtime      *struct {
		Status
		State     string `json:"state"`
		Reachable bool   `json:"reachable"`
	} `json:"runtime"`
}

func statusCall() call { return call{method: "status.get", command: "status"} }

// Status asks the runtime itself. Unlike `orca status`, it fails when Orca is down.
func (c *Client) Status(ctx context.Context) (Status, error) {
	wire, err := ask[wireStatus](ctx, c, statusCall())
	if err != nil {
		return Status{}, err
	}
	return c.readStatus(ctx, wire)
}

func (c *Client) readStatus(ctx context.Context, wire wireStatus) (Status, error) {
	status, state := wire.Status, wire.GraphStatus
	if built := wire.Runtime; built != nil {
		if !built.Reachable {
			return Status{}, c.whyUnreachable(ctx, built.State)
		}
		status, state = built.Status, built.State
	}
	if status.RuntimeID == "" {
		return Status{}, statusCall().explain(badReply("its status names no runtime"))
	}
	status.Ready = state == "ready"
	return status, nil
}

// whyUnreachable looks for itself, because the CLI reports a sandbox's refusal as an Orca that is down or starting.
func (c *Client) whyUnreachable(ctx context.Context, state string) error {
	if c.remote == nil && !c.env.relayed() {
		if _, err := c.probeSocket(ctx); CodeOf(err) == CodeDenied {
			return notSent(asError(err).Problem)
		}
	}
	if state == "starting" {
		return failed(NotSent, CodeNotRunning, "Orca is starting, or too busy to answer; try again shortly").retryable()
	}
	return notRunning("its state is " + state)
}

func (c *Client) probeSocket(ctx context.Context) (wireStatus, error) {
	file, err := c.readRuntimeFile()
	if err != nil {
		return wireStatus{}, err
	}
	return decodeStatus(c.overSocket(ctx, file.RuntimeID, statusCall()))
}

func decodeStatus(answer reply, err error) (wireStatus, error) {
	var wire wireStatus
	if err != nil {
		return wire, err
	}
	result, err := answer.outcome()
	if err != nil {
		return wire, err
	}
	if err := json.Unmarshal(result, &wire); err != nil {
		return wire, badReply("status: %w", err)
	}
	return wire, nil
}

// askRuntime learns which runtime is there, and whether its socket may stand in for the executable.
func (c *Client) askRuntime(ctx context.Context) (runtimeFacts, error) {
	release, err := c.slots.take(ctx, short)
	if err != nil {
		return runtimeFacts{}, err
	}
	defer release()
	facts, err := c.probeRuntime(ctx)
	if err != nil {
		// Whatever became of this question, the call that it came before was not sent.
		cause := asError(err)
		return runtimeFacts{}, &Error{Outcome: NotSent, Problem: statusCall().explain(cause).Problem, transient: cause.transient}
	}
	return facts, nil
}

func (c *Client) probeRuntime(ctx context.Context) (runtimeFacts, error) {
	// Read first: should Orca restart during the question, these facts then count as stale.
	file, _ := c.readRuntimeFile()
	facts := runtimeFacts{Published: file.RuntimeID}
	var wire wireStatus
	var err error
	if c.remote != nil && !c.forceCLI {
		if wire, err = decodeStatus(c.remote.exchange(ctx, newEnvelope(statusCall()))); err == nil && !wire.compatible() {
			err = failed(NotSent, CodeUnsupported, "the paired Orca speaks protocol %d and this program %d; set ORCA_DELEGATE_TRANSPORT=cli", wire.Protocol, protocolVersion)
		}
	} else {
		wire, err = decodeStatus(c.overCLI(ctx, digest{}, statusCall()))
	}
	if err != nil {
		return facts, err
	}
	if facts.Status, err = c.readStatus(ctx, wire); err != nil {
		return facts, err
	}
	if c.remote != nil || c.env.relayed() || file.RuntimeID != facts.RuntimeID || file.address() == "" {
		return facts, nil
	}
	direct, err := c.probeSocket(ctx)
	if err != nil && (asError(err).transient || ctx.Err() != nil) {
		return facts, err // a passing fault must not condemn this runtime to the slow transport
	}
	facts.Socket = err == nil && direct.compatible() && direct.Protocol <= protocolVersion
	return facts, nil
}

func (w wireStatus) compatible() bool {
	return w.Protocol >= oldestProtocol && w.OldestClient <= protocolVersion
}

// Session is the root process of a local terminal.
type Session struct {
	ID      string `json:"sessionId"` // the terminal's PtyID
	PaneKey string `json:"paneKey"`   // can be empty
	PID     int    `json:"pid"`
}

// Sessions lists root processes, from Orca's memory diagnostics. A tab that survived a restart can be missing.
func (c *Client) Sessions(ctx context.Context) ([]Session, error) {
	worktrees, err := askFor[[]struct {
		Sessions []Session `json:"sessions"`
	}](ctx, c, "worktrees", call{method: "diagnostics.memory", command: "diagnostics memory"})
	var sessions []Session
	for _, worktree := range worktrees {
		sessions = append(sessions, worktree.Sessions...)
	}
	return sessions, err
}
