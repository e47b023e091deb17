//go:build unix

package pi

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/modeltest"
)

func TestBriefAndReportArriveWhole(t *testing.T) {
	report := strings.Repeat("A finding, é.\n", 15_000)
	answer := func(r modeltest.Request) modeltest.Reply {
		if len(r.Users) > 1 {
			return echo(r)
		}
		return modeltest.Reply{Text: report}
	}
	eachPlace(t, everywhere, answer, func(t *testing.T, s *specialist) {
		s.launch.Instructions = "You are the scout."
		ready := s.start()
		if ready.Model != deep || ready.Effort != "medium" || ready.Refusal != "" {
			t.Errorf("ready = %+v, want Pi's defaults", ready)
		}
		const odd = "!ls @file\t$(x) \"q\" \\ \r\n🦀\u2028\x1b[1m <b> "
		prompt := runners.Prompt{ID: "p", Header: "/header", Brief: strings.Repeat(odd+strings.Repeat("word ", 200), 1000)}
		s.must(s.Deliver(prompt))
		started := next[runners.Started](s)
		if _, recorded := New().Salvage(started.Conversation, 0, prompt); !recorded || started.Delivery != runners.Exact {
			t.Errorf("started = %+v; in the session file: %t", started, recorded)
		}
		turn := s.wantEnding(runners.Completed, report)
		if turn.ID != started.Turn || turn.Model != deep || turn.Effort != "medium" || turn.Usage.OutputTokens != 10 || turn.Usage.Cost == 0 {
			t.Errorf("turn = %.40v", turn)
		}
		if sent := s.model.Requests()[0]; sent.LastUser != prompt.Text() || !strings.Contains(sent.System, "You are the scout.") {
			t.Error("the model did not get the exact brief and the instructions")
		}
		next[runners.Ready](s)
		if turn := s.ask("/more"); turn.Text != "re: /more" || len(turn.Earlier) > 0 {
			t.Errorf("follow-up = %.40v", turn)
		}
		if salvaged, _ := New().Salvage(started.Conversation, 0, prompt); salvaged.Text != report || salvaged.Ending != runners.Completed {
			t.Errorf("salvaged = %.40v, want the first report", salvaged)
		}
	})
}

func TestModelEndings(t *testing.T) {
	answer := func(r modeltest.Request) modeltest.Reply {
		switch r.LastUser {
		case "fail":
			return modeltest.Reply{Status: 500, Text: "overloaded"}
		case "ramble":
			return modeltest.Reply{Text: "and so", Cut: true}
		}
		return echo(r)
	}
	eachPlace(t, everywhere, answer, func(t *testing.T, s *specialist) {
		s.start()
		if turn := s.ask("fail"); turn.Ending != runners.Failed || !strings.Contains(turn.Error, "overloaded") {
			t.Errorf("provider error = %+v", turn)
		}
		if turn := s.ask("ramble"); turn.Ending != runners.Completed || !turn.Cut || turn.Text != "and so" {
			t.Errorf("output limit = %+v", turn)
		}
		s.begin("work")
		partial := s.streamed("half")
		s.must(s.Interrupt())
		s.wantEnding(runners.Cancelled, partial)
		next[runners.Ready](s)
		if turn := s.ask("again"); turn.Ending != runners.Completed || turn.Text != "re: again" {
			t.Errorf("after an interrupt = %+v", turn)
		}
	})
}

func TestEveryExitEndsTheTurn(t *testing.T) {
	exits := map[string]struct {
		places []place
		exit   func(*specialist)
		reason string
	}{
		"kill":  {everywhere, func(s *specialist) { s.must(syscall.Kill(s.seen[0].(runners.Spawned).PID, syscall.SIGKILL)) }, "killed"},
		"quit":  {tabs, func(s *specialist) { s.say("/quit") }, "exit status 0"},
		"close": {everywhere, func(s *specialist) { s.must(s.Close()) }, "pi ended"},
	}
	for name, way := range exits {
		t.Run(name, func(t *testing.T) {
			eachPlace(t, way.places, echo, func(t *testing.T, s *specialist) {
				s.start()
				started := s.begin("work")
				partial := s.streamed("half")
				way.exit(s)
				s.wantEnding(runners.AgentExited, partial)
				if reason := next[runners.Exited](s).Reason; !strings.Contains(reason, way.reason) {
					t.Errorf("reason = %q, want %q in it", reason, way.reason)
				}
				if turn, began := New().Salvage(started.Conversation, 0, runners.Prompt{Brief: "work"}); !began || turn.Ending == runners.Completed {
					t.Errorf("salvaged = %+v, %t", turn, began)
				}
				if s.Deliver(runners.Prompt{Brief: "more"}) == nil {
					t.Error("a dead agent took a prompt")
				}
			})
		})
	}
}

func TestModelIsResolvedExactly(t *testing.T) {
	eachPlace(t, everywhere, echo, func(t *testing.T, s *specialist) {
		s.launch.Model = "quick" // Pi's own flag would take this for quick-1
		if ready := s.start(); !strings.Contains(ready.Refusal, `no model "quick"`) {
			t.Errorf("ready = %+v, want a refusal", ready)
		}
		for _, step := range []struct{ model, effort, wantModel, wantEffort string }{
			{modeltest.Plain, "high", modeltest.Provider + "/" + modeltest.Plain, "off"},
			{quick, "max", quick, "high"},
			{"", "low", quick, "low"},
		} {
			s.must(s.Configure(step.model, step.effort))
			if ready := next[runners.Ready](s); ready.Model != step.wantModel || ready.Effort != step.wantEffort || ready.Refusal != "" {
				t.Errorf("after %+v, ready = %+v", step, ready)
			}
		}
		s.ask("hello")
		if sent := s.model.Requests(); len(sent) != 1 || sent[0].Model != modeltest.Quick || sent[0].Effort != "low" {
			t.Errorf("requests = %.40v", sent)
		}
	})
}

func TestModelWithoutCredentialsIsRefused(t *testing.T) {
	s := prepare(t, realTab, echo)
	s.writeFile(s.home+"/.pi/agent/models.json",
		`{"providers":{"locked":{"baseUrl":"`+s.model.URL+`/v1","api":"openai-completions","models":[{"id":"m"}]}}}`)
	if ready := s.start(); !strings.Contains(ready.Refusal, "no model with credentials") {
		t.Errorf("with no model at all, ready = %+v", ready)
	}
	s.must(s.Configure("locked/m", ""))
	if ready := next[runners.Ready](s); !strings.Contains(ready.Refusal, "no credentials for locked/m") {
		t.Errorf("ready = %+v", ready)
	}
}

func TestResumeAndFork(t *testing.T) {
	eachPlace(t, tabs, echo, func(t *testing.T, s *specialist) {
		first := s.start().Conversation
		s.ask("one")
		s.must(s.Close())

		s.launch.Resume = first
		if resumed := s.start().Conversation; resumed != first {
			t.Errorf("resumed %+v, want %+v", resumed, first)
		}
		s.ask("two")
		s.must(s.Close())
		original, err := os.ReadFile(first.Transcript)
		s.must(err)

		s.launch.Resume, s.launch.Fork = runners.Conversation{}, first.Transcript
		if forked := s.start().Conversation; forked.ID == first.ID {
			t.Error("the fork has its source's id")
		}
		if turn := s.ask("three"); turn.Text != "re: three" || len(turn.Earlier) > 0 {
			t.Errorf("turn = %+v", turn)
		}
		if users := s.model.Requests()[2].Users; !slices.Equal(users, []string{"one", "two", "three"}) {
			t.Errorf("the model saw %q", users)
		}
		if now, _ := os.ReadFile(first.Transcript); !slices.Equal(now, original) {
			t.Error("the fork changed its source")
		}
	})
}

func TestSteer(t *testing.T) {
	eachPlace(t, tabs, waitForFile, func(t *testing.T, s *specialist) {
		s.start()
		s.begin("wait")
		s.must(s.Steer(runners.Prompt{ID: "fix", Brief: "go left"}))
		for !slices.Equal(next[runners.Progress](s).Tools, []string{"bash"}) {
			continue
		}
		s.writeFile(s.launch.Dir+"/go", "")
		if steered := next[runners.Steered](s); steered.PromptID != "fix" {
			t.Errorf("steered = %+v", steered)
		}
		s.wantEnding(runners.Completed, "re: go left")
	})
}

// waitForFile answers "wait" with a command that runs until the file "go" exists.
func waitForFile(r modeltest.Request) modeltest.Reply {
	if r.LastUser != "wait" || len(r.ToolResults) > 0 {
		return echo(r)
	}
	reply := r.Shell("until [ -e go ]; do sleep 0.05; done")
	reply.Text = "Waiting."
	return reply
}
