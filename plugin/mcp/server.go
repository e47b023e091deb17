// Package mcp lets any agent that speaks the Model Context Protocol coordinate specialists, and registers the server with those we know.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

const name = "orca-delegate"

// DefaultPatience stays under the minute that most hosts allow a tool call.
const DefaultPatience = 50 * time.Second

const progressEvery = 2 * time.Second

// Options describe a server.
type Options struct {
	Version  string
	Patience time.Duration // how long one call may block before it answers "still at work"
}

type server struct {
	base    *specialists.Coordinator
	toolbox plugin.Toolbox
	// Read-locked from a call's answer until its acknowledgement, which a later call must not overtake.
	answering sync.RWMutex
}

// Serve answers one host until it hangs up.
func Serve(ctx context.Context, c *specialists.Coordinator, transport sdk.Transport, options Options) error {
	s := &server{base: c, toolbox: plugin.Toolbox{
		Direct: []string{"wait", "list", "peek", "report", "answer", "files", "adopt", "finish"},
		Hidden: []string{"fork"}, Patience: options.Patience,
	}}
	tools, err := s.toolbox.Tools()
	if err != nil {
		return err
	}
	served := sdk.NewServer(&sdk.Implementation{Name: name, Version: options.Version}, &sdk.ServerOptions{
		// Later versions do not let a server ask the user in the middle of a call.
		SupportedProtocolVersions: []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"},
	})
	for _, tool := range tools {
		offered := &sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema}
		if tool.ReadOnly {
			offered.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		}
		served.AddTool(offered, s.use)
	}
	served.AddPrompt(&sdk.Prompt{
		Name: "delegate", Description: "Have a task planned and run by specialists", Arguments: []*sdk.PromptArgument{{Name: "task", Required: true}},
	}, planPrompt)
	defer s.awaitAcknowledgements()
	return served.Run(ctx, transport)
}

func planPrompt(_ context.Context, request *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
	text := &sdk.TextContent{Text: plugin.PlanPrompt(request.Params.Arguments["task"])}
	return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: text}}}, nil
}

func (s *server) use(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	s.awaitAcknowledgements()
	call := &plugin.Call{Coordinator: s.caller(request)}
	reportProgress(ctx, request, call)
	reply := s.toolbox.Use(ctx, call, dialog(request.Session), request.Params.Name, request.Params.Arguments)
	// A host that gave up on the call drops its answer. Otherwise ctx ends once the answer is written.
	if ctx.Err() == nil {
		s.answering.RLock()
		context.AfterFunc(ctx, func() {
			defer s.answering.RUnlock()
			if errors.Is(context.Cause(ctx), context.Canceled) { // any other cause is a host that hung up first
				_ = plugin.Acknowledge(reply.Result) // unrecorded, it is only given again
			}
		})
	}
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: reply.Text}}, IsError: reply.Failed}, nil
}

func (s *server) awaitAcknowledgements() {
	s.answering.Lock()
	defer s.answering.Unlock()
}

// caller names the owner as the host's shell tool would. A host that tells no conversation is known by its pane.
func (s *server) caller(request *sdk.CallToolRequest) *specialists.Coordinator {
	var variables []string
	if thread, _ := request.Params.Meta["threadId"].(string); thread != "" {
		variables = []string{"CODEX_THREAD_ID=" + thread}
	} else if client := request.ClientInfo(); client != nil && client.Name == "claude-code" {
		variables = []string{"CLAUDE_CODE_SESSION_ID=" + s.base.Getenv("CLAUDE_CODE_SESSION_ID")}
	}
	return s.base.AsAgent("mcp", s.base.Caller.Dir, variables...)
}

// reportProgress passes on each line that a call says, and now and then the state of those that it waits for.
func reportProgress(ctx context.Context, request *sdk.CallToolRequest, call *plugin.Call) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return
	}
	var mutex sync.Mutex // a plan reports from two goroutines
	var last time.Time
	var sent float64
	send := func(line string, apart time.Duration) {
		mutex.Lock()
		defer mutex.Unlock()
		if line == "" || time.Since(last) < apart {
			return
		}
		last, sent = time.Now(), sent+1
		_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ // the call goes on without it
			ProgressToken: token, Progress: sent, Message: textfile.OneLine(line, 300),
		})
	}
	call.Say = func(line string) { send(line, 0) }
	call.Progress = func(awaited []specialists.Summary) {
		states := make([]string, len(awaited))
		for i, s := range awaited {
			states[i] = fmt.Sprintf("%s: %s, %s", s.Name, s.Phase(), plugin.Elapsed(s.Seconds))
		}
		send(strings.Join(states, "; "), progressEvery)
	}
}

// dialog asks by elicitation. The answer is a required field, because a host may accept an empty form unseen.
func dialog(session *sdk.ServerSession) plugin.Dialog {
	return func(ctx context.Context, question string, options []string) (string, error) {
		result, err := session.Elicit(ctx, &sdk.ElicitParams{Message: question, RequestedSchema: map[string]any{
			"type": "object", "required": []string{"answer"},
			"properties": map[string]any{"answer": map[string]any{"type": "string", "title": "Answer", "enum": options}},
		}})
		if err != nil || result.Action != "accept" {
			return "", err
		}
		answer, _ := result.Content["answer"].(string)
		return answer, nil
	}
}
