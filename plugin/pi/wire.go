package pi

import (
	"encoding/json"

	"orca-delegate/plugin"
)

// event is a line from the extension:
//
//	open               the first, for each conversation that Pi loads
//	call, command      a tool call or a slash command, which gets one reply with its ID
//	cancel, answer     Escape during that request; the user's choice in its dialog
//	woken, held        Pi took a wake-up, or was busy
//	recorded           a message that Delivers has joined the conversation
//	changed, settled   the session file may have grown; a run has ended
type event struct {
	Type     string          `json:"type"`
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Text     string          `json:"text"`
	Input    json.RawMessage `json:"input"`
	Delivers []string        `json:"delivers"`
	State    state           `json:"state"`
}

// state is Pi's, at the moment of an event.
type state struct {
	Session  string `json:"session"`
	File     string `json:"file"` // empty when Pi saves nothing
	Dir      string `json:"dir"`
	Mode     string `json:"mode"` // tui, rpc, print or json
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Effort   string `json:"effort"`
	Idle     bool   `json:"idle"`
}

// order is a line to the extension: setup, reply, dialog, wake, widget, warn, or probe, which asks for the state.
type order struct {
	Type    string        `json:"type"`
	ID      string        `json:"id,omitempty"`
	Text    string        `json:"text"`
	Details details       `json:"details,omitzero"`
	Failed  bool          `json:"failed,omitempty"`
	Prompt  bool          `json:"prompt,omitempty"` // a command's reply is to be said to the model
	Options []string      `json:"options,omitempty"`
	Tools   []plugin.Tool `json:"tools,omitempty"`
	Rows    []row         `json:"rows,omitempty"`
}

// details are stored with a message in the session file. The model does not see them.
type details struct {
	Delivers []string `json:"delivers,omitempty"` // the ids of the notices, or of the result, that it holds
	Shown    string   `json:"shown,omitempty"`
}
