package specialists

import (
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/adopted"
	"orca-delegate/surface"
	"orca-delegate/surface/process"
)

// The types here and in assignment.go are the journal's format, which docs/journal.md describes.

// Specialist is an agent with a name, an owner and a charter.
type Specialist struct {
	ID      string    `json:"id,omitempty"`
	Name    string    `json:"name,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Owner   Owner     `json:"owner,omitzero"`
	Depth   int       `json:"depth,omitempty"` // 1 for a specialist that no specialist started
	Project string    `json:"project,omitempty"`
	Charter Charter   `json:"charter,omitzero"`
	Runner  string    `json:"runner,omitempty"`
	Place   Place     `json:"place,omitzero"`
	Fork    string    `json:"fork,omitempty"` // the transcript that it starts from a copy of
	// Conversation is the one that its assignments belong to, once the agent has named it.
	Conversation runners.Conversation `json:"conversation,omitzero"`
	Settings     Settings             `json:"settings,omitzero"` // of its latest turn
	Closed       time.Time            `json:"closed,omitzero"`   // when its owner ended it
}

// Owner is the coordinator that a specialist answers to.
type Owner struct {
	Conversation string `json:"conversation"` // such as "pi:ID"
	Pane         string `json:"pane"`
	Checkout     string `json:"checkout"`
}

// Charter is what a specialist is for and what it may touch. Only the user changes it.
type Charter struct {
	Responsibility string   `json:"responsibility"`
	Deliverable    string   `json:"deliverable"`
	Write          []string `json:"write"` // none means read-only
	Delegates      bool     `json:"delegates"`
	Amended        bool     `json:"amended"` // since the agent was given its standing instructions
	Role           string   `json:"role"`
	Instructions   string   `json:"instructions"` // the role's, as they were at the start
	AllowTools     []string `json:"allow_tools"`
	DenyTools      []string `json:"deny_tools"`
}

// Place is where a specialist runs.
type Place struct {
	Surface   surface.Surface `json:"surface"`
	Checkout  string          `json:"checkout"`            // the coordinator's, until a Worktree exists
	Workspace string          `json:"workspace,omitempty"` // Orca's id for it
	Chosen    bool            `json:"chosen,omitempty"`    // by the user, where it could not be proven
	Shell     string          `json:"shell,omitempty"`     // the coordinator's, which new tabs are taken to run too
	Worktree  *Worktree       `json:"worktree,omitempty"`
	Transport string          `json:"transport,omitempty"` // the one that its coordinator insisted on
	Adopted   *adopted.Tab    `json:"adopted,omitempty"`
	Remote    *Remote         `json:"remote,omitempty"`
}

// Worktree is a separate checkout that was asked for by name.
type Worktree struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"` // empty until it exists
	Base    string `json:"base"`
	Omitted bool   `json:"omitted_edits,omitempty"` // the coordinator had uncommitted work, which is not in it
	Request string `json:"request,omitempty"`       // journaled before we make it; empty if it was there already
	Shell   string `json:"shell,omitempty"`         // the pane that Orca opened with it
}

// Launch is one life of a specialist's host. It has the number of the assignment that called for it.
type Launch struct {
	Number  int         `json:"number,omitempty"`
	Opening *Opening    `json:"opening,omitempty"`
	Tab     *Tab        `json:"tab,omitempty"`
	Claim   *Claim      `json:"claim,omitempty"`
	Agent   *process.ID `json:"agent,omitempty"` // the runner's process; the zero ID between two
	Ready   time.Time   `json:"ready,omitzero"`
	Exit    *Exit       `json:"exit,omitempty"` // also the fence: no claim follows it
}

// Opening is the intent to open a tab, journaled before Orca is asked.
type Opening struct {
	At         time.Time `json:"at"`
	Transport  string    `json:"transport"`
	Repeatable bool      `json:"repeatable"` // Orca opens one tab however often it is asked
}

// Tab is Orca's answer to the opening.
type Tab struct {
	At       time.Time `json:"at"`
	Terminal string    `json:"terminal"`
	Visible  bool      `json:"visible"`
}

// Claim is written by the one host that may start the agent.
type Claim struct {
	At       time.Time  `json:"at"`
	Host     process.ID `json:"host"`
	Terminal string     `json:"terminal,omitempty"`
	Pane     string     `json:"pane,omitempty"`
}

// Exit ends a launch.
type Exit struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

// Activity is what a host last saw of its agent. It is replaced, not logged, and counts only while that host lives.
type Activity struct {
	Busy     bool      `json:"busy,omitempty"`     // with something other than an assignment
	Question string    `json:"question,omitempty"` // that waits for a person in the tab
	Asked    time.Time `json:"asked,omitzero"`
	Switched bool      `json:"switched,omitempty"` // to a conversation other than the specialist's

	Unsure  runners.Unsure `json:"unsure,omitzero"`
	Doubted time.Time      `json:"doubted,omitzero"`
}

// Progress is a running turn so far. Like Activity, it is replaced.
type Progress struct {
	Assignment int           `json:"assignment"`
	Text       string        `json:"text"`
	Tools      []string      `json:"tools,omitempty"`
	Usage      runners.Usage `json:"usage,omitzero"`
}

// Decision is a question for the user, and their approval of it.
type Decision struct {
	Question string    `json:"question,omitempty"`
	Approved time.Time `json:"approved,omitzero"`
}
