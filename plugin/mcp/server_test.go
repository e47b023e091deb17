package mcp_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/specialists/runners/modeltest"
)

type object = map[string]any

// host is an MCP client of the real binary. It has a tab's variables without running in it, so its place is in doubt.
type host struct {
	*sdk.ClientSession
	t      testing.TB
	thread string
}

func connect(t testing.TB, w *delegatetest.World, options *sdk.ClientOptions, args ...string) host {
	t.Helper()
	server := exec.Command(w.Binary, append([]string{"mcp"}, args...)...)
	server.Dir, server.Env, server.Stderr = w.Workspace, append(w.Terminal.Env, "PI_SESSION_ID=an-outer-agent"), os.Stderr
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return host{session, t, "one"}
}

func (h host) call(tool string, arguments object, failed bool, want ...string) string {
	h.t.Helper()
	params := &sdk.CallToolParams{Name: tool, Arguments: arguments, Meta: sdk.Meta{"threadId": h.thread, "progressToken": "p"}}
	result, err := h.CallTool(h.t.Context(), params)
	if err != nil {
		h.t.Fatal(err)
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError != failed || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(text, part) }) {
		h.t.Fatalf("%s %v: want failed=%t and %q, got failed=%t:\n%s", tool, arguments, failed, want, result.IsError, text)
	}
	return text
}

func task(name, brief, endpoint string) object {
	return object{"name": name, "brief": brief, "write": []string{}, "endpoint": endpoint, "target": "task"}
}

// user answers elicitations in turn, and keeps the questions.
func user(questions *[]string, answers ...string) *sdk.ClientOptions {
	return &sdk.ClientOptions{ElicitationHandler: func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		*questions = append(*questions, request.Params.Message)
		if answer := answers[len(*questions)-1]; answer != "" {
			return &sdk.ElicitResult{Action: "accept", Content: object{"answer": answer}}, nil
		}
		return &sdk.ElicitResult{Action: "decline"}, nil
	}}
}

func TestToolListIsSmallAndMistakesExplainThemselves(t *testing.T) {
	h := connect(t, delegatetest.New(t, delegatetest.Options{}), nil)
	list, err := h.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := json.Marshal(list)
	if t.Logf("the tool list has %d tokens", len(encoded)/4); len(encoded)/4 > 1200 {
		t.Errorf("want at most 1,200:\n%s", encoded)
	}
	h.call("delegate", object{"name": "scout", "brief": "Look", "endpoint": "wait"}, true, "state write", "- time_limit (string)")
	h.call("delegate", task("scout", "Look", "notify"), true, "cannot be woken", "Use wait")
	h.call("peek", object{"nam": "scout"}, true, `unknown field "nam"`, "- name (string, required)")
	h.call("specialists", object{"action": "cancle"}, true, `closest is "cancel"`)
	h.call("specialists", object{"action": "cancel", "name": "scout"}, true, `"args"`)
	h.call("specialists", object{"action": "start"}, true, "the tool delegate")
	h.call("specialists", object{"action": "trust"}, true, "only the user")
	h.call("specialists", object{"action": "help", "args": object{"action": "brief check"}}, false, "- file (string, required)")
	h.call("list", nil, false, "no specialists")
	prompt, err := h.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "delegate", Arguments: map[string]string{"task": "Add a cache"}})
	if err != nil || !strings.HasSuffix(prompt.Messages[0].Content.(*sdk.TextContent).Text, "Add a cache") {
		t.Errorf("the prompt is %v: %v", prompt, err)
	}
}

func TestWaitSendsProgressAndEndsBeforeTheHostsTimeout(t *testing.T) {
	held, progress := make(chan struct{}), make(chan string, 100)
	w := delegatetest.New(t, delegatetest.Options{Script: func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "the findings", Hold: held}
	}})
	patient := connect(t, w, nil)
	patient.call("delegate", task("scout", "Look", "handoff"), false, "handed off")
	hasty := connect(t, w, &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
		progress <- request.Params.Message
	}}, "--patience", "1s")
	hasty.call("wait", object{"timeout": "1h"}, false, "still at work", `next: wait {"names":["scout"]}`)
	select {
	case message := <-progress:
		if !strings.HasPrefix(message, "scout: working") {
			t.Errorf("the progress is %q", message)
		}
	case <-time.After(time.Minute):
		t.Fatal("no progress came")
	}
	close(held)
	patient.call("wait", nil, false, "the findings")
	patient.call("wait", nil, false, "every ending has been delivered")
}

func TestProgressSaysQueuedWhileAPersonHasTheAgent(t *testing.T) {
	w, progress := delegatetest.New(t, delegatetest.Options{}), make(chan string, 100)
	owner := w.With("CODEX_THREAD_ID=one")
	w.Tab(owner.OK(t, "start", "scout", "say Ready", "--wait").String("terminal")).Type(t, "hold gate\r")
	owner.AwaitState(t, "scout", "working")
	owner.OK(t, "send", "scout", "say Next").Has(t, "status", "queued")
	connect(t, w, &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
		progress <- request.Params.Message
	}}, "--patience", "1s").call("wait", nil, false, "still at work")
	select {
	case message := <-progress:
		if !strings.HasPrefix(message, "scout: queued") {
			t.Errorf("the progress is %q", message)
		}
	case <-time.After(time.Minute):
		t.Fatal("no progress came")
	}
}

func TestThreadOwnsItsSpecialists(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{})
	first := connect(t, w, nil)
	lane := task("scout", "Look", "wait")
	lane["project"] = "site"
	first.call("delegate", lane, false, "echo: Look")
	w.With("CODEX_THREAD_ID=one").OK(t, "show", "scout").Has(t, "owner", "codex:one", "yours", "true")
	second := first
	second.thread = "two"
	second.call("list", nil, false, "another coordinator's")
	second.call("adopt", object{"project": "site"}, false, "scout")
	w.WriteFile(t, "spec.md", "the spec")
	second.call("files", object{"name": "scout", "paths": []string{"spec.md"}}, false, "spec.md")
	second.call("delegate", task("scout", "Go on", "wait"), false, "scout #2", "echo: Go on")
}

func TestDecisionsGoToTheUser(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{})
	w.WriteFile(t, ".orca-delegate.yaml", "checks:\n  tests:\n    command: git --version\n")
	var questions []string
	h := connect(t, w, user(&questions, "In an Orca tab of this checkout", "", "No", "Yes", "No", "Yes"))
	request := task("scout", "Look", "wait")
	delete(request, "target")
	h.call("delegate", request, false, "echo: Look")

	request["brief"], request["write"] = "Fix it", []string{"src/**"}
	connect(t, w, nil).call("delegate", request, true, "no dialog could be shown", "orca-delegate approve decision-")
	h.call("delegate", request, true, "did not agree")
	h.call("delegate", request, true, "did not agree")
	h.call("delegate", request, false, "has changed your charter", "Fix it")

	request["brief"], request["checks"] = "Test it", []string{"tests"}
	h.call("delegate", request, true, "did not agree")
	h.call("delegate", request, false, "tests passed")
	for i, want := range map[int]string{0: "Where should", 1: "Change the charter", 5: "git --version"} {
		if !strings.Contains(questions[i], want) {
			t.Errorf("question %d is %q", i, questions[i])
		}
	}
	if got := w.Prompts(); len(got) != 3 {
		t.Errorf("the specialist got %q", got)
	}
}

func TestPlanIsOneCall(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Script: func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) == 0 {
			return modeltest.Tool("finish", object{"status": "done"})
		}
		return modeltest.Reply{Text: "Evidence: I looked."}
	}})
	var questions []string
	plan := object{"plan": "{name: survey, steps: [{id: look, kind: search, model: plain-1, effort: high, brief: Look., done_when: It has looked.}]}"}
	connect(t, w, user(&questions, "As a headless task, with no tab", "Yes")).call("specialists", object{"action": "plan run", "args": plan}, false, "plan survey", "accepted")
	if len(questions) != 2 || !strings.Contains(questions[1], "Its brief is held") {
		t.Errorf("the user was asked %q", questions)
	}
}
