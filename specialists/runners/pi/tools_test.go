//go:build unix

package pi

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/modeltest"
	"orca-delegate/surface/process"
)

var finishTool = runners.Tool{
	Name: "finish", Description: "Give the status.",
	Schema: json.RawMessage(`{"type":"object","properties":{"status":{"type":"string"}},"required":["status"]}`),
}

// obey takes a brief such as "write PATH" for a tool call, and answers with the tool's result.
func obey(r modeltest.Request) modeltest.Reply {
	if len(r.ToolResults) > 0 {
		return modeltest.Reply{Text: r.ToolResults[0]}
	}
	switch verb, object, _ := strings.Cut(r.LastUser, " "); verb {
	case "write":
		return r.Write(object, "new")
	case "edit":
		return modeltest.Tool("edit", map[string]any{"path": object, "edits": []map[string]string{{"oldText": "old", "newText": "new"}}})
	case "bash":
		return r.Shell(object)
	default:
		return modeltest.Tool(verb, map[string]string{"status": object})
	}
}

func TestLaunchToolsAreServedAndCancelled(t *testing.T) {
	eachPlace(t, everywhere, obey, func(t *testing.T, s *specialist) {
		called, cancelled := make(chan struct{}), make(chan struct{})
		s.launch.Tools = []runners.Tool{finishTool}
		s.launch.AllowTools, s.launch.DenyTools = []string{"read", "bash", "write", "WebFetch"}, []string{"write"}
		s.launch.Env = append(s.launch.Env, "ORCA_PI_STATUS_OWNED=1")
		s.launch.CallTool = func(ctx context.Context, name string, input json.RawMessage) (string, error) {
			switch string(input) {
			case `{"status":"bad"}`:
				return "", errors.New("no such status")
			case `{"status":"slow"}`:
				close(called)
				<-ctx.Done()
				close(cancelled)
			}
			return name + string(input), nil
		}
		ready := s.start()
		if turn := s.ask("finish done"); turn.Text != `finish{"status":"done"}` || turn.Usage.OutputTokens != 20 {
			t.Errorf("turn = %+v", turn)
		}
		if offered := slices.Sorted(slices.Values(s.model.Requests()[0].Tools)); !slices.Equal(offered, []string{"bash", "finish", "read"}) {
			t.Errorf("tools = %q", offered)
		}
		if turn := s.ask("finish bad"); !strings.Contains(turn.Text, "no such status") {
			t.Errorf("turn = %+v", turn)
		}
		env := strings.Split(s.ask("bash env").Text, "\n")
		if conversation, model, effort := Parent(env); conversation != ready.Conversation || model != deep || effort != "medium" {
			t.Errorf("Parent = %+v, %q, %q", conversation, model, effort)
		}
		if process.Getenv(env, "ORCA_PI_STATUS_OWNED") != "" {
			t.Error("the child inherited another Pi's identity")
		}
		s.begin("finish slow")
		<-called
		s.must(s.Interrupt())
		s.wantEnding(runners.Cancelled, "")
		<-cancelled
	})
}

func TestFileToolsAreGuarded(t *testing.T) {
	eachPlace(t, tabs, obey, func(t *testing.T, s *specialist) {
		dir := s.launch.Dir
		s.launch.MayWrite = func(path string) error {
			if filepath.Dir(path) != dir+"/src" {
				return errors.New("out of scope: " + path)
			}
			return nil
		}
		s.start()
		for written, path := range map[string]string{
			"~/a": s.home + "/a", "src/../b": dir + "/b", "@src/c": dir + "/@src/c", "file://" + dir + "/d%20e": dir + "/d e",
		} {
			turn := s.ask("write " + written)
			if _, err := os.Stat(path); err == nil || !strings.Contains(turn.Text, "out of scope: "+path) || saw[runners.Wrote](s) {
				t.Errorf("writing %s gave %+v", written, turn)
			}
		}
		s.begin("write src/new")
		if wrote := next[runners.Wrote](s); wrote.Path != dir+"/src/new" {
			t.Errorf("wrote = %+v", wrote)
		}
		if content, _ := os.ReadFile(dir + "/src/new"); string(content) != "new\n" {
			t.Errorf("content = %q", content)
		}
		next[runners.Ready](s)
		if s.place.real {
			s.writeFile(dir+"/kept", "old")
			if turn := s.ask("edit kept"); !strings.Contains(turn.Text, "out of scope") {
				t.Errorf("editing gave %+v", turn)
			}
		}
	})
}

func TestGuardFailsClosedWithoutItsLink(t *testing.T) {
	s := prepare(t, realTab, obey)
	s.openTerminal()
	extensionPath, err := installExtension(sharedCache)
	s.must(err)
	gone := filepath.Join(s.home, "gone")
	args := []string{"-e", extensionPath, "--orca-delegate-link", gone, "write file"}
	process, err := runners.Start(s.launch, runners.Command{Executable: executable, Args: args}, func(runners.Event) {})
	s.must(err)
	defer process.Stop()
	result := s.model.WaitFor(t, func(r modeltest.Request) bool { return len(r.ToolResults) > 0 }).ToolResults[0]
	if _, err := os.Stat(s.launch.Dir + "/file"); err == nil || !strings.Contains(result, "refused") {
		t.Errorf("the tool said %q", result)
	}
}
