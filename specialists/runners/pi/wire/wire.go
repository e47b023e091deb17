// Package wire holds what passes between the Pi adapter and Pi: link messages and session entries.
// The extension, specialist.ts, declares the same messages.
package wire

import (
	"encoding/json"

	"orca-delegate/specialists/runners"
)

// LinkFlag carries the link's address. Unlike a variable, a flag does not reach a Pi nested in this one.
const LinkFlag = "--orca-delegate-link"

// Notice is a message from the extension.
type Notice struct {
	Type    NoticeType      `json:"type"`
	State   *State          `json:"state,omitempty"`
	ID      string          `json:"id,omitempty"` // of a tool call
	Name    string          `json:"name,omitempty"`
	Text    string          `json:"text,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Aborted bool            `json:"aborted,omitempty"`
	Models  []Model         `json:"models,omitempty"`
}

// NoticeType says what happened in Pi.
type NoticeType string

// The notices, each with the fields that it uses.
const (
	Opened      NoticeType = "opened"       // ID: a conversation is loaded, at the start, on a switch or after a reload. The Reply lets Pi go on
	Closed      NoticeType = "closed"       // Text: why it is being unloaded
	Changed     NoticeType = "changed"      // nothing but State
	Found       NoticeType = "found"        // Models, in answer to Find
	Selected    NoticeType = "selected"     // in answer to Select; Text says why it failed
	Held        NoticeType = "held"         // Pi was not free, and did not get the prompt
	UserInput   NoticeType = "user_input"   // a person submitted a message
	Running     NoticeType = "running"      // a run began
	Settled     NoticeType = "settled"      // Aborted: the run is over, retries included
	Answering   NoticeType = "answering"    // an assistant's message began
	Delta       NoticeType = "delta"        // Text: more of the assistant's message
	ToolBegan   NoticeType = "tool_began"   // ID, Name
	ToolEnded   NoticeType = "tool_ended"   // ID
	Wrote       NoticeType = "wrote"        // Text: the path
	DialogBegan NoticeType = "dialog_began" // Text: its title
	DialogEnded NoticeType = "dialog_ended"
	Pause       NoticeType = "pause"  // ID: a tool is about to run. The Reply lets it
	Guard       NoticeType = "guard"  // ID, Text: may this path be written? The Reply is the path to use
	Call        NoticeType = "call"   // ID, Name, Input: a call of one of our tools; needs a Reply
	Cancel      NoticeType = "cancel" // ID: the call was aborted
)

// Quit is the Text of Closed when Pi itself is ending.
const Quit = "quit"

// State is Pi at the moment of a notice.
type State struct {
	Conversation runners.Conversation `json:"conversation"`
	Leaf         string               `json:"leaf"` // the last entry that was recorded
	Idle         bool                 `json:"idle"`
	Model        string               `json:"model"`  // provider/id
	Usable       bool                 `json:"usable"` // Pi has credentials for it
	Effort       string               `json:"effort"`
}

// Model is a model that Pi knows.
type Model struct {
	Name   string `json:"name"`   // provider/id
	Usable bool   `json:"usable"` // Pi has credentials for it
}

// Command is a message to the extension.
type Command struct {
	Type   CommandType    `json:"type"`
	ID     string         `json:"id,omitempty"`
	Text   string         `json:"text"`
	Failed bool           `json:"failed,omitempty"`
	Model  string         `json:"model,omitempty"`
	Effort string         `json:"effort,omitempty"`
	Tools  []runners.Tool `json:"tools,omitempty"`
}

// CommandType says what Pi is to do.
type CommandType string

// The commands, each with the fields that it uses.
const (
	Setup  CommandType = "setup"  // Text: the instructions; Tools. Always the first
	Find   CommandType = "find"   // Model: list the models with this name or id
	Select CommandType = "select" // Model, and Effort unless that stays
	Prompt CommandType = "prompt" // Text; ID: the conversation that it is for
	Steer  CommandType = "steer"  // Text; ID: the correction's
	Abort  CommandType = "abort"
	Probe  CommandType = "probe" // answer with Changed
	Reply  CommandType = "reply" // ID, Text, Failed
)
