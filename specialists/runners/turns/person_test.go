//go:build unix

package turns_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/claude"
	"orca-delegate/specialists/runners/codex"
	"orca-delegate/specialists/runners/modeltest"
)

func TestATrustDialogWaitsForAPerson(t *testing.T) {
	for runner, yes := range map[runners.Runner]string{claude.New(): "\x1b[B", codex.New(): ""} {
		t.Run(runner.Traits().Name, func(t *testing.T) {
			t.Parallel() // it mostly waits
			s := prepare(t, runner, obey)
			s.open()
			s.deliver("the brief")
			s.waitToShow("rust this folder")
			if blocked := next[runners.Blocked](s); !strings.Contains(blocked.Question, "trust") || len(s.model.Requests()) > 0 {
				t.Fatalf("%+v after %d requests", blocked, len(s.model.Requests()))
			}
			s.press(yes + "\r")
			next[runners.Started](s)
			if s.ends(runners.Completed); s.asked("the brief") != 1 || len(all[runners.Spawned](s)) != 1 {
				t.Errorf("the brief ran %d times, in %d processes", s.asked("the brief"), len(all[runners.Spawned](s)))
			}
		})
	}
}

func TestAPersonAtTheKeyboard(t *testing.T) {
	inTabs(t, obey, func(t *testing.T, s *specialist) {
		s.launch.Env = append(s.launch.Env, `OPENCODE_CONFIG_CONTENT={"permission":{"bash":"ask"}}`)
		s.open()
		s.begin("the first brief")
		s.ends(runners.Completed)
		s.waitToShow("the first brief")

		// A follow-up leaves a draft alone.
		s.press("please ask me")
		s.waitToShow("please ask me")
		s.begin("the second brief")
		s.ends(runners.Completed)
		s.waitToShow("please ask me")
		if s.asked("please ask") > 0 {
			t.Fatal("the draft was submitted")
		}

		// One that is sent while the person's own turn shows a dialog approves nothing, and runs afterwards.
		s.press("\r")
		if blocked := next[runners.Blocked](s); !strings.Contains(blocked.Question, "touch approved") {
			t.Errorf("%+v", blocked)
		}
		s.deliver("the third brief")
		s.waitToShow("touch approved")
		if s.wrote("approved") || s.asked("the third brief") > 0 {
			t.Fatal("the follow-up did not wait for the dialog")
		}
		s.pressUntil("\r", func() bool { return s.wrote("approved") })
		next[runners.Started](s)
		if turn := s.ends(runners.Completed); turn.Text != "done" || s.asked("the third brief") != 1 {
			t.Errorf("turn = %+v", turn)
		}

		s.begin("please hang")
		s.pressUntil(escape, func() bool { return strings.Contains(strings.ToLower(s.shows()), "interrupted") })
		s.ends(runners.UserInterrupted)
		if s.name == "codex" {
			s.deliver("the withdrawn brief")
			if blocked := next[runners.Blocked](s); !strings.Contains(blocked.Question, "holds its queue") {
				t.Errorf("%+v", blocked)
			}
			s.must(s.Interrupt())
			s.ends(runners.Cancelled)
		}
		s.press("go on")
		s.waitToShow("go on")
		s.pressUntil("\r", func() bool { return s.asked("go on") > 0 })
		if aside := next[runners.Aside](s).Turn; aside.Text != "done" || !slices.Equal(aside.Earlier, []string{runners.Interjection + "go on"}) {
			t.Errorf("aside = %+v", aside)
		}
		s.deliver("the last brief")
		next[runners.Started](s)
		if s.ends(runners.Completed); s.asked("the withdrawn brief") > 0 {
			t.Error("a cancelled brief ran")
		}
	})
}

func TestEscapeBeforeClaudesFirstWord(t *testing.T) {
	s := prepare(t, claude.New(), obey)
	modeltest.Trust(t, s.home, s.launch.Dir)
	s.open()
	s.begin("please stall")
	s.press(escape)
	s.ends(runners.UserInterrupted)
}

func TestSteeringProlongsTheTurn(t *testing.T) {
	gates := map[modeltest.Dialect]chan struct{}{modeltest.Messages: make(chan struct{}), modeltest.ChatCompletions: make(chan struct{})}
	inTabs(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.LastUser, "go left") {
			return modeltest.Reply{Text: "went left"}
		}
		return modeltest.Reply{Text: "went right", Hold: gates[r.Dialect]}
	}, func(t *testing.T, s *specialist) {
		s.open()
		if !s.runner.Traits().Steers {
			if err := s.Steer(s.prompt("go left")); !errors.Is(err, runners.ErrUnsupported) {
				t.Error(err)
			}
			return
		}
		_, request := s.begin("go")
		correction := s.prompt("go left")
		s.must(s.Steer(correction))
		s.waitToShow("go left")
		close(gates[request.Dialect])
		if steered := next[runners.Steered](s); steered.PromptID != correction.ID {
			t.Errorf("%+v", steered)
		}
		if turn := s.ends(runners.Completed); turn.Text != "went left" || !slices.Equal(turn.Earlier, []string{"went right"}) {
			t.Errorf("turn = %+v", turn)
		}
	})
}

func TestATurnOutlastsItsBackgroundSubagents(t *testing.T) {
	spawns := map[modeltest.Dialect]modeltest.Call{
		modeltest.Messages:        {Name: "Agent", Input: map[string]any{"description": "dig", "prompt": "dig deep", "run_in_background": true}},
		modeltest.Responses:       {Name: "spawn_agent", Namespace: "multi_agent_v1", Input: map[string]any{"message": "dig deep"}},
		modeltest.ChatCompletions: {Name: "task", Input: map[string]any{"description": "dig", "prompt": "dig deep", "subagent_type": "general", "background": true}},
	}
	gates := map[modeltest.Dialect]chan struct{}{}
	for dialect := range spawns {
		gates[dialect] = make(chan struct{})
	}
	inTabs(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case len(r.ToolResults) > 0:
			return modeltest.Reply{Text: "left it digging"}
		case r.LastUser == "dig deep":
			return modeltest.Reply{Text: "gold", Hold: gates[r.Dialect]}
		case !strings.Contains(string(r.Body), "left it digging"):
			return modeltest.Reply{Calls: []modeltest.Call{spawns[r.Dialect]}}
		default:
			return modeltest.Reply{Text: "it found gold"}
		}
	}, func(t *testing.T, s *specialist) {
		s.launch.Env = append(s.launch.Env, "OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS=1")
		s.open()
		_, request := s.begin("delegate")
		s.model.WaitFor(t, func(r modeltest.Request) bool { return r.LastUser == "dig deep" })
		s.waitToShow("left it digging")
		// A second prompt is refused only while the first is open, and the session reads its transcript first.
		if s.Deliver(s.prompt("too early")) == nil {
			t.Fatal("the turn ended before its subagent")
		}
		close(gates[request.Dialect])
		want := "it found gold"
		if s.name == "codex" {
			want = "left it digging" // it does not take up a subagent's result by itself
		}
		if turn := s.ends(runners.Completed); turn.Text != want {
			t.Errorf("turn = %+v", turn)
		}
	})
}
