package opencode

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

const aborted = "MessageAbortedError"

// recordedEvents are the events that the plugin writes to the transcript.
func recordedEvents() []string {
	return []string{
		"session.created", "session.status", "session.error", "message.updated", "message.part.updated",
		"permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected",
	}
}

type event struct {
	Type       string
	Properties struct {
		SessionID, Permission string
		Patterns              []string
		Info                  message // or a session
		Part                  part
		Status                struct{ Type string }
		Error                 failure
	}
}

type message struct {
	ID, SessionID, ParentID, Role, Finish string
	Model                                 struct{ ProviderID, ModelID, Variant string }
	Summary                               any // true for the assistant's summary of a compacted conversation
	Error                                 failure
	Time                                  struct{ Completed int64 }
}

type part struct {
	ID, MessageID, Type, Text, Tool string
	Synthetic                       bool
	Time                            struct{ End int64 }
	State                           struct{ Status string }
	Cost                            float64
	Tokens                          struct {
		Input, Output, Reasoning int
		Cache                    struct{ Read, Write int }
	}
}

type failure struct {
	Name string
	Data struct{ Message string }
}

// reading is what one event leaves for the next.
type reading struct {
	prompt    string   // the newest user message
	answer    string   // the newest assistant message that is no summary
	said      string   // the last text part taken, as a part can be reported twice
	answering bool     // an assistant message is open: after an error, it is completed later than the session goes idle
	busy      bool     // as the session last reported
	idle      bool     // the session has reported idle, and the Book has not been told
	subagents []string // sessions under ours
	working   []string // those of them that are busy
}

func (a *agent) Read(b *turns.Book, line json.RawMessage) {
	var e event
	if json.Unmarshal(line, &e) != nil {
		return
	}
	session, info := e.Properties.SessionID, e.Properties.Info
	if e.Type == "session.created" {
		if b.Conversation.ID == "" && b.Launch.Headless {
			b.Conversation.ID = info.ID
		} else if info.ParentID != "" && a.owns(b, info.ParentID) {
			a.subagents = append(a.subagents, info.ID)
		}
	}
	if session == "" || !a.owns(b, session) {
		return
	}
	switch e.Type {
	case "permission.asked":
		b.Block(turns.Approval(e.Properties.Permission, strings.Join(e.Properties.Patterns, ", ")))
	case "question.asked":
		b.Block("OpenCode asks a question in its tab.")
	case "permission.replied", "question.replied", "question.rejected":
		b.Unblock()
	}
	if session == b.Conversation.ID {
		a.readOwn(b, e)
	} else if e.Type == "session.status" {
		a.working = slices.DeleteFunc(a.working, func(id string) bool { return id == session })
		if e.Properties.Status.Type != "idle" {
			a.working = append(a.working, session)
		}
	}
}

func (a *agent) owns(b *turns.Book, session string) bool {
	return session == b.Conversation.ID || slices.Contains(a.subagents, session)
}

func (a *agent) readOwn(b *turns.Book, e event) {
	switch e.Type {
	case "message.updated":
		a.readMessage(b, e.Properties.Info)
	case "message.part.updated":
		a.readPart(b, e.Properties.Part)
	case "session.error":
		if f := e.Properties.Error; b.Awaited() && !a.busy && f.Name != aborted {
			reason, _, _ := strings.Cut(cmp.Or(f.Data.Message, f.Name), "\n    at ") // a stack trace follows
			b.Reject("OpenCode did not take the prompt: " + reason)
		} else {
			conclude(b, f)
		}
	case "session.status":
		// The end of a background subagent starts one more round in our session.
		a.busy = e.Properties.Status.Type != "idle"
		a.idle = !a.busy && len(a.working) == 0
	}
	if a.idle && !a.answering {
		a.idle = false
		b.Conclude(runners.Failed, "OpenCode stopped without an answer")
		b.Idle()
	}
}

func (a *agent) readMessage(b *turns.Book, m message) {
	if m.Role == "user" {
		if m.ID > a.prompt { // ids ascend, and old messages are updated too
			a.prompt = m.ID
			b.Model, b.Effort = m.Model.ProviderID+"/"+m.Model.ModelID, m.Model.Variant
		}
		return
	}
	if m.Summary != true && m.ID > a.answer {
		a.answer = m.ID
		b.Continues()
	}
	if m.ID != a.answer {
		return
	}
	if a.answering = m.Time.Completed == 0; a.answering {
		return
	}
	switch {
	case m.Error.Name != "":
		conclude(b, m.Error)
	case m.Finish == "length":
		b.CutShort()
	case m.Finish == "stop":
		b.Conclude(runners.Completed, "")
	}
}

func conclude(b *turns.Book, f failure) {
	if f.Name == aborted {
		b.Conclude(runners.UserInterrupted, "")
	} else {
		b.Conclude(runners.Failed, cmp.Or(f.Data.Message, f.Name))
	}
}

func (a *agent) readPart(b *turns.Book, p part) {
	switch {
	case p.Type == "text" && (p.Synthetic || p.ID == a.said):
	case p.Type == "text" && p.MessageID == a.prompt:
		a.said = p.ID
		b.Heard(p.MessageID, p.Text)
	case p.Type == "text" && p.MessageID == a.answer && p.Time.End != 0:
		a.said = p.ID
		b.Said(p.MessageID, p.Text)
	case p.Type == "tool" && p.State.Status == "running":
		b.Called(p.ID, p.Tool)
	case p.Type == "tool" && p.State.Status != "pending":
		b.Returned(p.ID)
	case p.Type == "step-finish":
		used := p.Tokens
		b.Spent(runners.Usage{
			InputTokens: used.Input + used.Cache.Read + used.Cache.Write, OutputTokens: used.Output + used.Reasoning, Cost: p.Cost,
		})
	}
}
