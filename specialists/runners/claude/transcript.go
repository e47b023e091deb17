package claude

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

const notification = "<task-notification>"

// entry is a line of the transcript.
type entry struct {
	Type, Subtype, Operation string
	PromptID, Effort, Error  string
	Content                  blocks // of a queue operation
	Origin                   struct{ Kind string }
	Message                  struct {
		ID, Model  string
		Content    blocks
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Input      int `json:"input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			Output     int `json:"output_tokens"`
		}
	}
	PromptSubmitEnding struct{ Ending struct{ Kind, Reason string } }
	Attachment         struct {
		Type   string
		Prompt blocks
	}
	IsSidechain, IsMeta, IsCompactSummary, IsAPIErrorMessage bool
	PendingBackgroundAgentCount, PendingWorkflowCount        int
}

type block struct {
	Type, Text, ID, Name string
	Call                 string `json:"tool_use_id"`
}

// blocks is a message's content, which may be shortened to a string.
type blocks []block

func (c *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c blocks) text() string {
	var text strings.Builder
	for _, block := range c {
		text.WriteString(block.Text)
	}
	return text.String()
}

func (a *agent) Read(b *turns.Book, line json.RawMessage) {
	var e entry
	if json.Unmarshal(line, &e) != nil || e.IsSidechain {
		return
	}
	switch {
	case e.Type == "user":
		a.readUser(b, e)
	case e.Type == "assistant":
		a.readAssistant(b, e)
	case e.Attachment.Type == "queued_command": // taken in the middle of a turn
		a.hear(b, "", e.Attachment.Prompt.text())
	case e.PromptSubmitEnding.Ending.Kind == "blocked_by_hook":
		if reason := e.PromptSubmitEnding.Ending.Reason; reason != turns.Withdrawn && (b.Admitted() || b.Awaited() && b.Launch.Headless) {
			a.prompted = time.Time{}
			b.Reject("one of Claude Code's hooks refused the prompt: " + reason)
		}
	case e.Type == "queue-operation":
		a.readQueue(b, e.Operation, e.Content.text())
	case e.Subtype == "turn_duration" && b.Running() && e.PendingBackgroundAgentCount+e.PendingWorkflowCount+len(a.queued) > 0:
		b.Continues()
	case e.Subtype == "turn_duration":
		b.Idle()
	}
}

func (a *agent) readUser(b *turns.Book, e entry) {
	for _, block := range e.Message.Content {
		if block.Type == "tool_result" {
			b.Returned(block.Call)
		}
	}
	text := e.Message.Content.text()
	switch {
	case e.Origin.Kind != "":
		a.hear(b, e.PromptID, text)
	case strings.HasPrefix(text, "[Request interrupted by user"):
		b.Conclude(runners.UserInterrupted, "")
		a.stop(b)
	case e.IsMeta && strings.HasPrefix(text, "Your response above was cut off"):
		a.cut = true
	case text != "" && !e.IsMeta && !e.IsCompactSummary && !isLocalCommand(text):
		a.hear(b, e.PromptID, text) // a headless prompt has no origin
	}
}

// isLocalCommand spots the record of a slash or shell command that starts no turn.
func isLocalCommand(text string) bool {
	return strings.HasPrefix(text, "<command-") || strings.HasPrefix(text, "<local-command-") || strings.HasPrefix(text, "<bash-")
}

func (a *agent) hear(b *turns.Book, promptID, text string) {
	a.cut = false
	a.queued = slices.DeleteFunc(a.queued, func(queued string) bool { return strings.Contains(text, queued) })
	if strings.HasPrefix(text, notification) {
		b.Continues()
	} else {
		b.Heard(promptID, text)
	}
}

func (a *agent) readQueue(b *turns.Book, operation, text string) {
	if operation != "enqueue" {
		a.queued = slices.DeleteFunc(a.queued, func(queued string) bool { return queued == text })
	} else if b.Running() && strings.HasPrefix(text, notification) || b.Steering(text) {
		a.queued = append(a.queued, text)
	}
}

func (a *agent) readAssistant(b *turns.Book, e entry) {
	message := e.Message
	if e.IsAPIErrorMessage {
		if e.Error == "max_output_tokens" {
			b.CutShort()
		}
		b.Conclude(runners.Failed, message.Content.text())
		a.stop(b)
	}
	if message.Model == "<synthetic>" {
		return
	}
	b.Model, b.Effort = message.Model, e.Effort
	if b.Running() {
		b.Continues()
	}
	if message.ID != a.counted {
		if !a.cut {
			a.answer = message.ID
		}
		a.counted = message.ID
		used := message.Usage
		b.Spent(runners.Usage{InputTokens: used.Input + used.CacheRead + used.CacheWrite, OutputTokens: used.Output})
	}
	a.cut = message.StopReason == "max_tokens"
	for _, block := range message.Content {
		b.Said(a.answer, block.Text)
		if block.Type == "tool_use" {
			b.Called(block.ID, block.Name)
		}
	}
	if message.StopReason == "end_turn" || message.StopReason == "stop_sequence" {
		b.Conclude(runners.Completed, "")
	}
}

// stop handles the endings that no turn_duration follows.
func (a *agent) stop(b *turns.Book) {
	a.queued = nil
	b.Idle()
}
