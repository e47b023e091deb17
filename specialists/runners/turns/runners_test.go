//go:build unix

package turns_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/claude"
	"orca-delegate/specialists/runners/codex"
	"orca-delegate/specialists/runners/modeltest"
	"orca-delegate/specialists/runners/opencode"
)

var (
	oddBrief   = "!/@- no command\n" + strings.Repeat("tab\t \"q\" 'q' `x` $HOME \\n <b> & é 漢 🙂 {brief}\n", 1900) + "the end"
	longReport = strings.Repeat("A finding, with \"quotes\" and é, of about fifty bytes.\n\n", 3700) + "The end."
)

// obey is a model that does what the last words of a prompt say.
func obey(r modeltest.Request) modeltest.Reply {
	says := func(words string) bool { return strings.Contains(r.LastUser, words) }
	switch {
	case !slices.Contains([]string{modeltest.Deep, modeltest.Quick}, r.Model):
		return modeltest.Reply{Status: http.StatusBadRequest, Text: "there is no model " + r.Model}
	case len(r.ToolResults) > 0:
		return modeltest.Reply{Text: "result: " + r.ToolResults[0]}
	case says("please fail"):
		return modeltest.Reply{Status: http.StatusBadRequest, Text: "the provider says no"}
	case says("please hang"):
		return modeltest.Reply{Text: "So far\n", Hold: make(chan struct{})}
	case says("please stall"):
		return modeltest.Reply{Hold: make(chan struct{})}
	case says("is in a file") && r.Dialect == modeltest.Messages:
		return modeltest.Tool("Read", map[string]any{"file_path": pointedAt(r), "limit": 9})
	case says("is in a file"):
		return r.Shell("head " + pointedAt(r))
	case says("please report"):
		return modeltest.Reply{Text: longReport}
	case says("please write "):
		_, path, _ := strings.Cut(r.LastUser, "please write ")
		reply := r.Write(strings.Fields(path)[0], "written")
		reply.Text = "Writing."
		return reply
	case says("please ask") && r.Dialect == modeltest.Responses:
		return modeltest.Tool("exec_command", map[string]string{
			"cmd": "touch approved", "sandbox_permissions": "require_escalated", "justification": "May I?",
		})
	case says("please ask"):
		return r.Shell("touch approved")
	default:
		return modeltest.Reply{Text: "done"}
	}
}

func pointedAt(r modeltest.Request) string { return r.LastUser[strings.LastIndex(r.LastUser, "\n")+1:] }

func TestAConversation(t *testing.T) {
	everywhere(t, obey, func(t *testing.T, s *specialist) {
		s.launch.Model, s.launch.Effort, s.launch.Instructions = s.modelName(modeltest.Quick), "low", "You are the \"scout\".\nLook only."
		s.open()
		first, request := s.begin(oddBrief)
		if first.Delivery != runners.Exact || !strings.HasSuffix(request.LastUser, "\n\n"+oddBrief) {
			t.Errorf("delivery = %s, and the model got %d of %d bytes", first.Delivery, len(request.LastUser), len(oddBrief))
		}
		if request.Model != modeltest.Quick || request.Effort != "low" || !strings.Contains(request.System, s.launch.Instructions) {
			t.Errorf("asked %s at %q, or without the charter", request.Model, request.Effort)
		}
		turn := s.ends(runners.Completed)
		if turn.Text != "done" || turn.Model != s.launch.Model || turn.Effort != "low" || turn.Usage.InputTokens != 100 || turn.Usage.OutputTokens != 10 {
			t.Errorf("turn = %+v", turn)
		}

		s.begin("please fail")
		if turn := s.ends(runners.Failed); !strings.Contains(turn.Error, "the provider says no") || turn.Text != "" {
			t.Errorf("turn = %+v", turn)
		}

		s.begin("please hang")
		s.must(s.Interrupt())
		s.ends(runners.Cancelled)

		saved, err := os.Stat(first.Conversation.Transcript)
		s.must(err)
		prompt := s.deliver(oddBrief + ", please report")
		if again := next[runners.Started](s); again.Conversation != first.Conversation || again.Delivery != runners.Exact {
			t.Errorf("the follow-up started as %+v, the first brief as %+v", again, first)
		}
		if turn := s.ends(runners.Completed); turn.Text != longReport {
			t.Errorf("the report has %d of %d bytes", len(turn.Text), len(longReport))
		}

		s.must(s.Configure(s.modelName(modeltest.Deep), "high"))
		next[runners.Ready](s)
		_, request = s.begin("please hang")
		if request.Model != modeltest.Deep || request.Effort != "high" || !strings.Contains(request.Users[0], oddBrief) {
			t.Errorf("asked %s at %q, or without the first brief", request.Model, request.Effort)
		}
		s.must(syscall.Kill(s.pid(), syscall.SIGKILL))
		s.ends(runners.AgentExited)
		next[runners.Exited](s)

		if turn, started := s.runner.Salvage(first.Conversation, saved.Size(), prompt); !started || turn.Ending != runners.Completed || turn.Text != longReport {
			t.Errorf("salvaged %v, %q and %d bytes", started, turn.Ending, len(turn.Text))
		}
		if _, started := s.runner.Salvage(first.Conversation, saved.Size(), s.prompt("never sent")); started {
			t.Error("salvaged a prompt that was never sent")
		}

		s.launch.Resume = first.Conversation
		s.open()
		huge := strings.Repeat("far too long\n", 50_000)
		resumed, request := s.begin(huge)
		turn = s.ends(runners.Completed)
		arrived := resumed.Delivery == runners.Exact && strings.HasSuffix(request.LastUser, huge)
		if s.name != "opencode" {
			file, _ := os.ReadFile(pointedAt(request))
			arrived = resumed.Delivery == runners.Pointer && strings.HasSuffix(string(file), huge) && strings.Contains(turn.Text, "far too long")
		}
		if !arrived || resumed.Conversation.ID != first.Conversation.ID {
			t.Errorf("resumed as %+v, and said %.200q", resumed, turn.Text)
		}
	})
}

func TestAWrongModelIsNeverReplaced(t *testing.T) {
	everywhere(t, obey, func(t *testing.T, s *specialist) {
		s.launch.Model = s.modelName("missing-9")
		reason := s.open().Refusal
		if reason == "" {
			s.deliver("go")
			reason = s.ends(runners.Failed).Error
		}
		if !strings.Contains(reason, "missing-9") {
			t.Errorf("the reason is %q", reason)
		}
		for _, request := range s.model.Requests() {
			if request.Model != "missing-9" {
				t.Errorf("%s was asked", request.Model)
			}
		}
	})
}

func TestOpenCodeNeverDropsAnEffort(t *testing.T) {
	s := prepare(t, opencode.New(), obey)
	s.launch.Headless, s.launch.Effort = true, "utmost"
	s.open()
	s.deliver("go")
	if turn := s.ends(runners.Failed); !strings.Contains(turn.Error, "utmost") || len(s.model.Requests()) > 0 {
		t.Errorf("turn = %+v, after %d requests", turn, len(s.model.Requests()))
	}
}

func TestWritesStayInScope(t *testing.T) {
	inTabs(t, obey, func(t *testing.T, s *specialist) {
		s.launch.Headless = true // the same hooks hold a tab
		settings := filepath.Join(s.home, ".claude/settings.json")
		manual, err := os.ReadFile(settings)
		s.must(err)
		s.must(os.WriteFile(settings, []byte(strings.Replace(string(manual), `"default"`, `"acceptEdits"`, 1)), 0o600))
		inside := filepath.Join(s.launch.Dir, "inside.txt")
		s.launch.MayWrite = func(path string) error {
			if len(s.launch.Write) == 0 || filepath.Base(path) != "inside.txt" {
				return errors.New("that is outside your scope")
			}
			return nil
		}
		s.open()
		s.begin("please write " + inside)
		if s.ends(runners.Completed); s.wrote("inside.txt") {
			t.Error("a read-only agent wrote")
		}
		s.must(s.Close())

		s.launch.Write = []string{"inside.txt"}
		s.open()
		s.begin("please write " + filepath.Join(s.launch.Dir, "outside.txt"))
		if turn := s.ends(runners.Completed); s.wrote("outside.txt") || !strings.Contains(turn.Text, "outside your scope") {
			t.Errorf("turn = %+v", turn)
		}
		s.begin("please write " + inside)
		turn := s.ends(runners.Completed)
		if wrote := all[runners.Wrote](s); !s.wrote("inside.txt") || !slices.Equal(wrote, []runners.Wrote{{Path: inside}}) || !slices.Equal(turn.Earlier, []string{"Writing."}) {
			t.Errorf("wrote %v in %+v", wrote, turn)
		}
	})
}

func TestARolesDenialHolds(t *testing.T) {
	for _, runner := range []runners.Runner{claude.New(), opencode.New()} {
		for _, lists := range [][2][]string{{{"Read"}, nil}, {nil, {"Bash"}}} {
			s := prepare(t, runner, func(r modeltest.Request) modeltest.Reply {
				if len(r.ToolResults) == 0 {
					return r.Shell("echo forty-$((1+1))")
				}
				return obey(r)
			})
			s.launch.Headless, s.launch.AllowTools, s.launch.DenyTools = true, lists[0], lists[1]
			s.open()
			s.begin("go")
			if turn := s.ends(runners.Completed); !strings.Contains(turn.Text, "may not use") && !strings.Contains(turn.Text, "No such tool") {
				t.Errorf("%s with %v: %s", s.name, lists, turn.Text)
			}
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	bin := t.TempDir()
	for _, name := range []string{"claude", "codex", "opencode"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"PATH=" + bin}
	for _, test := range []struct {
		runner runners.Runner
		launch runners.Launch
		code   string
	}{
		{claude.New(), runners.Launch{}, "runner_missing"},
		{claude.New(), runners.Launch{Env: env, Effort: "off"}, "effort_unknown"},
		{claude.New(), runners.Launch{Env: env, AllowTools: []string{"Bash(git *)"}}, "restriction_unsupported"},
		{claude.New(), runners.Launch{Env: env, Fork: "parent.jsonl"}, "fork_unsupported"},
		{codex.New(), runners.Launch{Env: env, Effort: "bogus"}, "effort_unknown"},
		{codex.New(), runners.Launch{Env: env, AllowTools: []string{"read"}}, "restriction_unsupported"},
		{codex.New(), runners.Launch{Env: env, DenyTools: []string{"Edit"}, Write: []string{"**"}}, "restriction_unsupported"},
		{codex.New(), runners.Launch{Env: env, DenyTools: []string{"Edit"}}, ""},
		{opencode.New(), runners.Launch{Env: env, Model: "deep-1"}, "model_unknown"},
	} {
		if err := test.runner.Check(test.launch); err != nil && !problem.Is(err, test.code) || err == nil && test.code != "" {
			t.Errorf("%s with %+v: %v, want %q", test.runner.Traits().Name, test.launch, err, test.code)
		}
	}
}
