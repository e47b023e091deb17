package standin

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

// A command's background children can keep its output open.
const outputDelay = 100 * time.Millisecond

func (a *agent) tools() []runners.Tool {
	anyObject := json.RawMessage(`{"type":"object"}`)
	own := []runners.Tool{
		{Name: "read", Description: "Read the file at path.", Schema: anyObject},
		{Name: "bash", Description: "Run command.", Schema: anyObject},
		{Name: "write", Description: "Write content to path.", Schema: anyObject},
	}
	return slices.DeleteFunc(append(own, a.setup.Tools...), func(tool runners.Tool) bool {
		names := func(pattern string) bool {
			matched, _ := path.Match(pattern, tool.Name) // a malformed pattern names nothing
			return matched
		}
		return !slices.ContainsFunc(a.allowed, names) || slices.ContainsFunc(a.denied, names)
	})
}

func (a *agent) runTool(ctx context.Context, call toolCall) (string, error) {
	name, arguments := call.Function.Name, json.RawMessage(call.Function.Arguments)
	if !slices.ContainsFunc(a.tools(), func(tool runners.Tool) bool { return tool.Name == name }) {
		return "", errors.New("Tool " + name + " not found")
	}
	var input struct{ Path, Content, Command string }
	if err := json.Unmarshal(arguments, &input); err != nil {
		return "", err
	}
	if _, err := a.ask(ctx, wire.Notice{Type: wire.Pause, ID: call.ID + "-pause"}); err != nil {
		return "", err
	}
	switch name {
	case "read":
		content, err := os.ReadFile(input.Path)
		return string(content), err
	case "write":
		return a.write(ctx, call.ID, input.Path, input.Content)
	case "bash":
		return a.shell(ctx, input.Command)
	default:
		return a.ask(ctx, wire.Notice{Type: wire.Call, ID: call.ID, Name: name, Input: arguments})
	}
}

func (a *agent) write(ctx context.Context, id, written, content string) (string, error) {
	target, err := a.ask(ctx, wire.Notice{Type: wire.Guard, ID: id, Text: written})
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, []byte(content), 0o644)); err != nil {
		return "", err
	}
	a.tell(wire.Notice{Type: wire.Wrote, Text: target})
	return "Successfully wrote to " + target, nil
}

func (a *agent) shell(ctx context.Context, script string) (output string, err error) {
	command := exec.CommandContext(ctx, "sh", "-c", script)
	command.WaitDelay = outputDelay
	command.Env = append(os.Environ(),
		"PI_SESSION_ID="+a.conversation.ID, "PI_SESSION_FILE="+a.conversation.Transcript,
		"PI_PROVIDER="+provider, "PI_MODEL="+a.model, "PI_REASONING_LEVEL="+a.effort,
		"PI_CODING_AGENT=true", "AI_AGENT=pi")
	a.unlocked(func() {
		var printed []byte
		printed, err = command.CombinedOutput()
		output = string(printed)
	})
	return output, err
}

// ask sends a notice that needs a reply, and waits for it.
func (a *agent) ask(ctx context.Context, request wire.Notice) (string, error) {
	if err := a.link.Send(request); err != nil {
		return "", err
	}
	waiting := make(chan wire.Command, 1)
	a.replies[request.ID] = waiting
	defer delete(a.replies, request.ID)
	reply := wire.Command{Failed: true, Text: "Aborted."}
	a.unlocked(func() {
		select {
		case reply = <-waiting:
		case <-ctx.Done():
			_ = a.link.Send(wire.Notice{Type: wire.Cancel, ID: request.ID}) // without a link, nothing is left to cancel
		}
	})
	if reply.Failed {
		return "", errors.New(reply.Text)
	}
	return reply.Text, nil
}
