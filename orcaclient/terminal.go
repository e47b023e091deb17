package orcaclient

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// everyRow lifts the default limit of 200 rows, past which a missing row would prove nothing.
const everyRow = 10000

// Terminal is one pane. Which fields are set depends on the call.
type Terminal struct {
	Handle       string     `json:"handle"`
	TabID        string     `json:"tabId"`
	LeafID       string     `json:"leafId"`
	PtyID        string     `json:"ptyId"`
	WorktreeID   string     `json:"worktreeId"`
	WorktreePath string     `json:"worktreePath"`
	HostID       string     `json:"executionHostId"` // "local", or the SSH or WSL host
	Title        string     `json:"title"`
	Preview      string     `json:"preview"`
	Connected    bool       `json:"connected"`
	LastOutputAt int64      `json:"lastOutputAt"` // in Unix milliseconds
	AgentWait    *AgentWait `json:"agentWait"`    // set by ShowTerminal when a person is needed
}

// AgentWait says why an agent waits for a person.
type AgentWait struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// PaneKey is the identity that outlives a handle.
func (t Terminal) PaneKey() string { return t.TabID + ":" + t.LeafID }

// SamePane compares pane keys as Orca does: by their leaf, which a pane keeps when it is moved to another tab.
func SamePane(a, b string) bool {
	_, leaf, _ := strings.Cut(a, ":")
	return a == b || leaf != "" && strings.HasSuffix(b, ":"+leaf)
}

// Caller makes calls on this terminal's behalf.
func (t Terminal) Caller() Caller { return Caller{Handle: t.Handle, PaneKey: t.PaneKey()} }

func onTerminal(handle string) field { return need("terminal", "terminal", handle) }

// ResolvePane finds the terminal that a pane key names now, or fails with CodeNoTerminal.
// hint is the handle that the pane is thought to have, if any; it saves the executable a listing.
func (c *Client) ResolvePane(ctx context.Context, paneKey, hint string) (Terminal, error) {
	request := call{method: "terminal.resolvePane", fields: []field{need("paneKey", "", paneKey)}}
	if err := request.validate(); err != nil {
		return Terminal{}, err
	}
	known, err := c.ready(ctx)
	if err != nil {
		return Terminal{}, err
	}
	if c.transportFor(known) == CLI {
		found, err := c.searchPane(ctx, paneKey, hint)
		found.TabID, _, _ = strings.Cut(paneKey, ":") // as the runtime answers, so that a pane has one key
		return found, err
	}
	found, err := askFor[Terminal](ctx, c, "terminal", request)
	if _, path, ok := strings.Cut(found.WorktreeID, "::"); ok && found.WorktreePath == "" {
		found.WorktreePath = path
	}
	return found, err
}

func (c *Client) searchPane(ctx context.Context, paneKey, hint string) (Terminal, error) {
	if hint != "" {
		shown, err := c.ShowTerminal(ctx, hint)
		if err == nil && SamePane(shown.PaneKey(), paneKey) && shown.Connected {
			return shown, nil
		}
		if err != nil && OutcomeOf(err) != Refused && CodeOf(err) != CodeUnsupported {
			return Terminal{}, err
		}
	}
	list, err := c.ListTerminals(ctx, "")
	if err != nil {
		return Terminal{}, err
	}
	var matches []Terminal
	for _, terminal := range list.Terminals {
		if SamePane(terminal.PaneKey(), paneKey) {
			matches = append(matches, terminal)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) == 0 && list.Complete():
		return Terminal{}, failed(Refused, CodeNoTerminal, "Orca has no terminal in pane %s", paneKey)
	}
	return Terminal{}, call{}.explain(failed(Unknown, "pane_unresolved", "Orca's list of terminals does not settle which one is in pane %s", paneKey))
}

// CreateTerminalRequest opens a tab without taking the focus.
type CreateTerminalRequest struct {
	RequestID string // where Supports and Transport allow, a repeat adopts the first tab; see CreateIsRepeatable
	Worktree  string // a selector such as "id:…" or "path:…"
	Title     string
	Command   string // typed into the tab's shell
}

// CreatedTerminal is a tab that Orca opened or adopted. An adopted one has no TabID or PaneKey.
type CreatedTerminal struct {
	Handle     string `json:"handle"`
	TabID      string `json:"tabId"`
	PaneKey    string `json:"paneKey"`
	PtyID      string `json:"ptyId"`
	WorktreeID string `json:"worktreeId"`
	HostID     string `json:"executionHostId"`
	Title      string `json:"title"`
	Surface    string `json:"surface"` // "visible", or "background" when no window shows the tab
	Warning    string `json:"warning"`
}

// CreateIsRepeatable reports whether repeating CreateTerminal adopts the first tab instead of opening a second.
func (c *Client) CreateIsRepeatable() bool {
	return c.repeatable(CreateTerminalRequest{}.call(), c.facts())
}

func (r CreateTerminalRequest) call() call {
	return call{
		method: "terminal.create", command: "terminal create", needs: []Feature{Terminals},
		effect: keyed, keyedBy: RepeatableCreate, requestID: r.RequestID,
		fields: []field{
			need("worktree", "worktree", r.Worktree), opt("title", "title", r.Title), opt("command", "command", r.Command),
			// The key alone opens a second tab; so does asking for the focus.
			opt("clientMutationId", "", r.RequestID), opt("reconcileExisting", "", true),
		},
	}
}

// CreateTerminal opens a tab.
func (c *Client) CreateTerminal(ctx context.Context, r CreateTerminalRequest) (CreatedTerminal, error) {
	created, err := askFor[CreatedTerminal](ctx, c, "terminal", r.call())
	if err == nil && created.Handle == "" {
		err = badReply("the new terminal has no handle")
	}
	return created, err
}

// ShowTerminal describes one terminal. A handle that Orca does not know is refused as "terminal_handle_stale".
func (c *Client) ShowTerminal(ctx context.Context, handle string) (Terminal, error) {
	return askFor[Terminal](ctx, c, "terminal", call{method: "terminal.show", command: "terminal show", fields: []field{onTerminal(handle)}})
}

// TerminalList is the terminals that Orca can see.
type TerminalList struct {
	Terminals []Terminal `json:"terminals"`
	Truncated bool       `json:"truncated"`
	HostScope struct {
		Omitted []string `json:"omittedHostIds"`
	} `json:"hostScope"`
}

// Complete reports whether a terminal's absence from the list means anything.
func (l TerminalList) Complete() bool {
	return l.Terminals != nil && !l.Truncated && len(l.HostScope.Omitted) == 0
}

// ListTerminals lists the terminals of one worktree, or with no selector of all.
func (c *Client) ListTerminals(ctx context.Context, worktree string) (TerminalList, error) {
	return ask[TerminalList](ctx, c, call{
		method: "terminal.list", command: "terminal list",
		fields: []field{opt("worktree", "worktree", worktree), opt("limit", "limit", everyRow), opt("includeVisualLayouts", "", new(false))},
	})
}

// Screen is what a terminal shows.
type Screen struct {
	Lines  []string `json:"tail"`
	Status string   `json:"status"` // running, exited or unknown
	Source string   `json:"source"` // "screen"; anything else is the raw stream, in which a TUI is illegible
}

// Text joins the lines.
func (s Screen) Text() string { return strings.Join(s.Lines, "\n") }

// ReadScreen reads the rendered screen, or the end of the stream from an Orca that cannot render one.
func (c *Client) ReadScreen(ctx context.Context, handle string) (Screen, error) {
	return askFor[Screen](ctx, c, "terminal", call{
		method: "terminal.read", command: "terminal read",
		fields: []field{onTerminal(handle), opt("screen", "screen", c.Supports(ScreenReads))},
	})
}

// FocusTerminal brings a tab to the front, and reports whether the view moved.
func (c *Client) FocusTerminal(ctx context.Context, handle string) (moved bool, err error) {
	focus, err := askFor[struct {
		Navigated *bool `json:"navigated"` // absent where Orca always navigates
	}](ctx, c, "focus", call{
		method: "terminal.focus", command: "terminal switch", effect: converges,
		fields: []field{onTerminal(handle), opt("navigation", "", "host")},
	})
	return err == nil && *cmp.Or(focus.Navigated, new(true)), err
}

// ClosePane closes one pane, never the rest of its tab. It succeeds only once Orca says that the process is
// gone or no longer shows the pane as connected; otherwise the outcome is Unknown, and it is safe to repeat.
func (c *Client) ClosePane(ctx context.Context, handle string) error {
	// Orca closes the whole tab of a pane in which it finds no process to end. So this looks first, and asks only once.
	if ended, err := c.endedBesideOthers(ctx, handle); ended || err != nil {
		return err
	}
	closed, err := askFor[struct {
		Killed bool `json:"ptyKilled"`
	}](ctx, c, "close", call{method: "terminal.close", command: "terminal close", effect: once, fields: []field{onTerminal(handle)}})
	if closed.Killed || err != nil && OutcomeOf(err) != Unknown {
		return err
	}
	shown, showErr := c.ShowTerminal(ctx, handle)
	if showErr == nil && !shown.Connected || IsGone(showErr) {
		return nil
	}
	return cmp.Or[error](err, failed(Unknown, "close_unconfirmed", "Orca accepted the close of %s but has not confirmed that it ended; closing it again is safe", handle))
}

// endedBesideOthers reports whether a pane's process is gone while its tab may have live ones.
func (c *Client) endedBesideOthers(ctx context.Context, handle string) (bool, error) {
	shown, err := c.ShowTerminal(ctx, handle)
	if err != nil || shown.Connected {
		return false, err
	}
	list, err := c.ListTerminals(ctx, "id:"+shown.WorktreeID)
	return !list.Complete() || slices.ContainsFunc(list.Terminals, func(t Terminal) bool { return t.TabID == shown.TabID && t.Handle != handle }), err
}

// IsGone reports whether Orca said that it has no such live terminal. A handle can go stale while its pane lives.
func IsGone(err error) bool {
	switch CodeOf(err) {
	case CodeNoTerminal, "terminal_handle_stale", "terminal_gone", "terminal_exited":
		return true
	}
	return false
}
