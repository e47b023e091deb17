package codex

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

// entry is a line of the rollout.
type entry struct {
	Type    string
	Payload struct {
		Type, Name, Reason string
		Model, Effort      string
		Turn               string `json:"turn_id"`
		Call               string `json:"call_id"`
		Item               item
		Error              *struct{ Message string }
		Info               struct {
			Last  tokens `json:"last_token_usage"`
			Total tokens `json:"total_token_usage"`
		}
	}
}

type tokens struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

type item struct {
	Type, ID, Status string
	Content          []struct{ Text string }
	Changes          map[string]struct {
		MovedTo string `json:"move_path"`
	}
	Receivers []string `json:"receiver_thread_ids"`
}

func (i item) text() string {
	var text strings.Builder
	for _, part := range i.Content {
		text.WriteString(part.Text)
	}
	return text.String()
}

func (a *agent) Read(b *turns.Book, line json.RawMessage) {
	var e entry
	if json.Unmarshal(line, &e) != nil {
		return
	}
	payload := e.Payload
	if e.Type == "turn_context" {
		b.Model, b.Effort = payload.Model, payload.Effort
	}
	switch payload.Type {
	case "task_started":
		a.interrupted, a.lingering = false, false
	case "item_completed":
		a.readItem(b, payload.Turn, payload.Item)
	case "function_call", "custom_tool_call":
		b.Called(payload.Call, payload.Name)
		if payload.Name == "request_user_input" {
			b.Block("Codex asks a question in its tab.")
		}
	case "function_call_output", "custom_tool_call_output":
		b.Unblock()
		b.Returned(payload.Call)
	case "token_count":
		if used := payload.Info; used.Total != a.counted && used.Total != (tokens{}) {
			a.counted = used.Total
			b.Spent(runners.Usage{InputTokens: used.Last.Input, OutputTokens: used.Last.Output})
		}
	case "turn_aborted":
		a.interrupted, a.subagents = payload.Reason == "interrupted", nil
		b.Conclude(runners.UserInterrupted, "")
		b.Idle()
	case "task_complete":
		a.complete(b, e)
	}
}

func (a *agent) readItem(b *turns.Book, turnID string, item item) {
	switch item.Type {
	case "UserMessage":
		b.Heard(turnID, item.text())
	case "AgentMessage":
		b.Said(item.ID, item.text())
	case "FileChange":
		if item.Status != "completed" {
			return
		}
		for _, path := range slices.Sorted(maps.Keys(item.Changes)) {
			b.Wrote(path)
			if target := item.Changes[path].MovedTo; target != "" {
				b.Wrote(target)
			}
		}
	case "CollabAgentToolCall":
		if b.Running() && item.Status == "completed" {
			a.subagents = append(a.subagents, item.Receivers...)
		}
	}
}

func (a *agent) complete(b *turns.Book, e entry) {
	switch failure := e.Payload.Error; {
	case b.Admitted() && e.Payload.Turn == a.admitted:
		b.Reject("Codex ended the turn with no record of the prompt; one of its hooks may have refused it")
	case failure == nil:
		b.Conclude(runners.Completed, "")
	case strings.Contains(failure.Message, "max_output_tokens"):
		b.CutShort()
	default:
		b.Conclude(runners.Failed, failure.Message)
	}
	a.lingering = true
	a.Look(b)
}

// Look ends a turn whose subagents have all stopped. It also stands in for the hook that an idle Codex never fires.
func (a *agent) Look(b *turns.Book) {
	b.Up()
	if !a.lingering {
		return
	}
	a.subagents = slices.DeleteFunc(a.subagents, func(thread string) bool { return hasStopped(b.Conversation.Transcript, thread) })
	if len(a.subagents) == 0 {
		a.lingering = false
		b.Idle()
	}
}

// hasStopped reads a subagent's own rollout, as one that fails fires no hook.
// Rollouts are filed under sessions/YEAR/MONTH/DAY.
func hasStopped(parentRollout, thread string) (stopped bool) {
	sessions := filepath.Join(parentRollout, "../../../..")
	rollouts, _ := fs.Glob(os.DirFS(sessions), "*/*/*/rollout-*"+thread+".jsonl")
	for _, rollout := range rollouts {
		entries, _, _ := runners.ReadTranscript[entry](filepath.Join(sessions, rollout), 0) // the next look tries again
		for _, e := range entries {
			switch e.Payload.Type {
			case "task_started":
				stopped = false
			case "task_complete", "turn_aborted":
				stopped = true
			}
		}
	}
	return stopped
}
