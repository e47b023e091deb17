package modeltest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Dialect is a model API.
type Dialect string

// The dialects.
const (
	ChatCompletions Dialect = "chat"
	Responses       Dialect = "responses"
	Messages        Dialect = "messages"
)

// Request is what an agent asked the model, in the same form for every dialect.
type Request struct {
	Dialect       Dialect
	Model, Effort string
	System        string   // system and developer text, and the context that the runner adds by itself
	Users         []string // the conversation's user messages, exactly
	LastUser      string
	ToolResults   []string // those since the model last spoke; none when a user message is the latest
	Tools         []string // the names of the tools offered
	Body          []byte
	At            time.Time

	stream bool
}

// wireRequest is the union of the three request bodies.
type wireRequest struct {
	Model           string
	Stream          bool
	ReasoningEffort string `json:"reasoning_effort"`
	Reasoning       struct{ Effort string }
	OutputConfig    struct{ Effort string } `json:"output_config"`
	Instructions    string
	System          content
	Messages, Input []item
	Tools           []wireTool
}

type wireTool struct {
	Name, Type string
	Function   struct{ Name string }
	Tools      []wireTool // of a namespace
}

// item is a message, or a block of one.
type item struct {
	Type, Role, Text string
	Content, Output  content
}

// content is a list of blocks, which every dialect may shorten to a string.
type content []item

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]item)(c))
	}
	*c = content{{}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var text strings.Builder
	for _, block := range c {
		text.WriteString(block.Text)
	}
	return text.String()
}

func parseRequest(dialect Dialect, body []byte) (Request, error) {
	var wire wireRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	r := Request{
		Dialect: dialect, Model: wire.Model, Body: body, stream: wire.Stream,
		Effort: cmp.Or(wire.ReasoningEffort, wire.Reasoning.Effort, wire.OutputConfig.Effort),
		System: wire.Instructions + wire.System.text(),
	}
	for _, tool := range wire.Tools {
		r.Tools = append(r.Tools, cmp.Or(tool.Name, tool.Function.Name, tool.Type))
		for _, inner := range tool.Tools {
			r.Tools = append(r.Tools, inner.Name)
		}
	}
	for _, message := range slices.Concat(wire.Messages, wire.Input) {
		switch {
		case message.Role == "system" || message.Role == "developer":
			r.System += message.Content.text()
		case message.Role == "tool" || strings.HasSuffix(message.Type, "_call_output"):
			r.ToolResults = append(r.ToolResults, message.Content.text()+message.Output.text())
		case message.Role == "user":
			r.addUserMessage(message.Content)
		default:
			r.ToolResults = nil
		}
	}
	return r, nil
}

func (r *Request) addUserMessage(blocks content) {
	for _, block := range blocks {
		switch {
		case block.Type == "tool_result":
			r.ToolResults = append(r.ToolResults, block.Content.text())
		case r.Dialect != ChatCompletions && isRunnerContext(block.Text):
			r.System += block.Text
		case block.Text != "":
			r.Users = append(r.Users, block.Text)
			r.LastUser, r.ToolResults = block.Text, nil
		}
	}
}

// isRunnerContext spots what Claude Code and Codex say in the user's name.
func isRunnerContext(text string) bool {
	return slices.ContainsFunc(
		[]string{"<system-reminder>", "<environment_context>", "<turn_aborted>", "# AGENTS.md instructions"},
		func(opening string) bool { return strings.HasPrefix(text, opening) })
}

// asksForTitle spots a side request. Pi makes none, and its compaction, which also has no tools, is no title.
func (r Request) asksForTitle() bool {
	opening := r.System[:min(len(r.System), 600)]
	if r.Dialect == Responses {
		opening = r.LastUser[:min(len(r.LastUser), 100)] // Codex asks in the user's name
	}
	return len(r.Tools) == 0 && strings.Contains(strings.ToLower(opening), "title")
}
