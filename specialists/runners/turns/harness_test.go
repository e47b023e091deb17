//go:build unix

package turns_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/claude"
	"orca-delegate/specialists/runners/codex"
	"orca-delegate/specialists/runners/modeltest"
	"orca-delegate/specialists/runners/opencode"
	"orca-delegate/specialists/runners/screentest"
)

const (
	patience = time.Minute
	escape   = "\x1b"
)

// TestMain lets the test binary stand in for `orca-delegate hook ADDRESS`.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "hook" {
		if err := runners.Hook(os.Args[2], os.Stdin, os.Stdout); err != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

type script = func(modeltest.Request) modeltest.Reply

// specialist is a real agent under test, with its model, its screen and its events.
type specialist struct {
	runners.Session
	t       *testing.T
	name    string
	runner  runners.Runner
	launch  runners.Launch
	home    string
	model   *modeltest.Model
	events  chan runners.Event
	seen    []runners.Event
	prompts int
	screen  *screentest.Screen // nil when headless
}

// everywhere tells a story for each runner, in a tab and headless.
func everywhere(t *testing.T, answer script, story func(*testing.T, *specialist)) {
	t.Run("tab", func(t *testing.T) { inTabs(t, answer, story) })
	t.Run("task", func(t *testing.T) {
		inTabs(t, answer, func(t *testing.T, s *specialist) {
			s.launch.Headless = true
			story(t, s)
		})
	})
}

func inTabs(t *testing.T, answer script, story func(*testing.T, *specialist)) {
	for _, runner := range []runners.Runner{claude.New(), codex.New(), opencode.New()} {
		t.Run(runner.Traits().Name, func(t *testing.T) {
			s := prepare(t, runner, answer)
			modeltest.Trust(t, s.home, s.launch.Dir)
			story(t, s)
		})
	}
}

func prepare(t *testing.T, runner runners.Runner, answer script) *specialist {
	folders := modeltest.Require(t, runner.Traits().Executable)
	s := &specialist{t: t, name: runner.Traits().Name, runner: runner, home: t.TempDir(), model: modeltest.Start(t, answer)}
	self, err := os.Executable()
	s.must(err)
	s.launch = runners.Launch{
		Name: "scout", Dir: t.TempDir(), StateDir: t.TempDir(), Self: filepath.Join(t.TempDir(), "it's <a> $hook"),
		Env: append(s.model.Configure(t, s.home), modeltest.Path(folders), "TERM=xterm-256color", "LANG=C.UTF-8"),
	}
	// The emulator takes a byte in Claude Code's window title for the title's end, and paints the rest.
	s.launch.Env = append(s.launch.Env, "CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1")
	s.must(os.Symlink(self, s.launch.Self))
	git := exec.Command("git", "init", "--quiet", s.launch.Dir)
	git.Env = s.launch.Env
	s.must(git.Run())
	return s
}

func (s *specialist) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// modelName is how this runner names a scripted model.
func (s *specialist) modelName(id string) string {
	if s.name == "opencode" {
		return modeltest.Provider + "/" + id
	}
	return id
}

func (s *specialist) open() runners.Ready {
	s.t.Helper()
	if !s.launch.Headless {
		s.screen = screentest.Open(s.t, screentest.Answered)
		s.launch.Terminal = s.screen.Terminal()
	}
	events := make(chan runners.Event, 10_000)
	session, err := s.runner.Open(s.launch, func(event runners.Event) { events <- event })
	s.must(err)
	s.Session, s.events, s.seen = session, events, nil
	s.t.Cleanup(func() { s.must(session.Close()) })
	return next[runners.Ready](s)
}

func (s *specialist) shows() string {
	if s.screen == nil {
		log, _ := os.ReadFile(filepath.Join(s.launch.StateDir, runners.LogName))
		return string(log[max(0, len(log)-2000):])
	}
	return s.screen.String()
}

func (s *specialist) waitToShow(text string) { s.t.Helper(); s.screen.WaitFor(text) }

func (s *specialist) press(keys string) { s.t.Helper(); s.screen.Press(keys) }

func (s *specialist) pressUntil(keys string, done func() bool) {
	s.t.Helper()
	s.screen.PressUntil(keys, done)
}

func (s *specialist) prompt(brief string) runners.Prompt {
	s.prompts++
	return runners.Prompt{ID: fmt.Sprintf("prompt-%03d", s.prompts), Brief: brief}
}

func (s *specialist) deliver(brief string) runners.Prompt {
	s.t.Helper()
	prompt := s.prompt(brief)
	s.must(s.Deliver(prompt))
	return prompt
}

// begin delivers a brief, and returns once the model has it.
func (s *specialist) begin(brief string) (runners.Started, modeltest.Request) {
	s.t.Helper()
	prompt := s.deliver(brief)
	return next[runners.Started](s), s.model.WaitFor(s.t, func(r modeltest.Request) bool { return strings.Contains(r.LastUser, prompt.ID) })
}

// ends waits for an ending, and for the agent to be ready again.
func (s *specialist) ends(ending runners.Ending) runners.Turn {
	s.t.Helper()
	turn := next[runners.Ended](s).Turn
	if turn.Ending != ending {
		s.t.Fatalf("the turn ended as %s (%s), want %s\n%s", turn.Ending, turn.Error, ending, s.shows())
	}
	if ending != runners.AgentExited {
		next[runners.Ready](s)
	}
	return turn
}

func (s *specialist) pid() int {
	spawned := all[runners.Spawned](s)
	return spawned[len(spawned)-1].PID
}

func (s *specialist) wrote(name string) bool {
	_, err := os.Stat(filepath.Join(s.launch.Dir, name))
	return !errors.Is(err, os.ErrNotExist)
}

// next skips to the next event of a type. It never skips an ending or an exit.
func next[E runners.Event](s *specialist) E {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		select {
		case event := <-s.events:
			s.seen = append(s.seen, event)
			if wanted, ok := event.(E); ok {
				return wanted
			}
			switch event.(type) {
			case runners.Ended, runners.Exited:
			default:
				continue
			}
		case <-deadline:
		}
		var story strings.Builder
		for _, event := range s.seen[max(0, len(s.seen)-15):] {
			fmt.Fprintf(&story, "%.300s\n", fmt.Sprintf("%T%+v", event, event))
		}
		s.t.Fatalf("no %T after:\n%s%s", *new(E), &story, s.shows())
	}
}

func all[E runners.Event](s *specialist) (events []E) {
	for _, event := range s.seen {
		if wanted, ok := event.(E); ok {
			events = append(events, wanted)
		}
	}
	return events
}

// asked counts the requests that a text began.
func (s *specialist) asked(text string) int {
	return len(slices.DeleteFunc(s.model.Requests(), func(r modeltest.Request) bool {
		return !strings.Contains(r.LastUser, text) || len(r.ToolResults) > 0
	}))
}
