//go:build unix

package pi

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/modeltest"
	"orca-delegate/specialists/runners/pi/standin"
	"orca-delegate/specialists/runners/screentest"
)

const (
	patience = time.Minute
	escape   = "\x1b"
	deep     = modeltest.Provider + "/" + modeltest.Deep
	quick    = modeltest.Provider + "/" + modeltest.Quick
)

var sharedCache string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == executable {
		os.Exit(standin.Main(os.Args[1:]))
	}
	var err error
	if sharedCache, err = os.MkdirTemp("", "pi-cache"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(sharedCache) }()
	m.Run()
}

// place is where a story runs.
type place struct {
	name           string
	real, headless bool
}

var (
	realTab    = place{name: "pi in a tab", real: true}
	tabs       = []place{realTab, {name: "stand-in in a tab"}}
	everywhere = append([]place{{"pi headless", true, true}, {"stand-in headless", false, true}}, tabs...)
)

type script = func(modeltest.Request) modeltest.Reply

// specialist is an agent under test, with its model, its screen and its events.
type specialist struct {
	runners.Session
	t      *testing.T
	place  place
	home   string
	launch runners.Launch
	model  *modeltest.Model
	events chan runners.Event
	seen   []runners.Event
	screen *screentest.Screen // nil when headless
}

func eachPlace(t *testing.T, places []place, answer script, story func(*testing.T, *specialist)) {
	for _, where := range places {
		t.Run(where.name, func(t *testing.T) { story(t, prepare(t, where, answer)) })
	}
}

func prepare(t *testing.T, where place, answer script) *specialist {
	s := &specialist{t: t, place: where, home: t.TempDir(), model: modeltest.Start(t, answer)}
	folders := []string{t.TempDir()}
	if where.real {
		folders = modeltest.Require(t, executable)
	} else {
		self, err := os.Executable()
		s.must(err)
		s.must(os.Symlink(self, filepath.Join(folders[0], executable)))
	}
	s.launch = runners.Launch{
		Name: "scout", Dir: t.TempDir(), StateDir: t.TempDir(), CacheDir: sharedCache, Headless: where.headless,
		Env: append(s.model.Configure(t, s.home), modeltest.Path(folders), "TERM=xterm-256color"),
	}
	return s
}

func (s *specialist) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *specialist) open() {
	s.t.Helper()
	if !s.launch.Headless {
		s.openTerminal()
	}
	events := make(chan runners.Event, 10_000)
	s.must(New().Check(s.launch))
	session, err := New().Open(s.launch, func(event runners.Event) { events <- event })
	s.must(err)
	s.Session, s.events, s.seen = session, events, nil
	s.t.Cleanup(func() { s.must(session.Close()) })
}

func (s *specialist) openTerminal() {
	s.screen = screentest.Open(s.t, screentest.Unanswered)
	s.launch.Terminal = s.screen.Terminal()
}

func (s *specialist) start() runners.Ready {
	s.t.Helper()
	s.open()
	return next[runners.Ready](s)
}

// begin delivers a brief, and returns once the model has it.
func (s *specialist) begin(brief string) runners.Started {
	s.t.Helper()
	s.must(s.Deliver(runners.Prompt{ID: "p", Brief: brief}))
	started := next[runners.Started](s)
	s.model.WaitFor(s.t, func(r modeltest.Request) bool { return r.LastUser == brief })
	return started
}

func (s *specialist) ask(brief string) runners.Turn {
	s.t.Helper()
	s.begin(brief)
	turn := next[runners.Ended](s).Turn
	next[runners.Ready](s)
	return turn
}

func (s *specialist) wantEnding(ending runners.Ending, text string) runners.Turn {
	s.t.Helper()
	turn := next[runners.Ended](s).Turn
	if turn.Ending != ending || turn.Text != text {
		s.t.Fatalf("turn = %+v, want %s with %q", turn, ending, text)
	}
	return turn
}

// streamed is what is known of an answer that the model holds open. The stand-in does not stream.
func (s *specialist) streamed(text string) string {
	s.t.Helper()
	if !s.place.real {
		return ""
	}
	for next[runners.Progress](s).Text != text {
		continue
	}
	return text
}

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
			if _, over := event.(runners.Exited); !over {
				continue
			}
		case <-deadline:
		}
		s.t.Fatalf("no %T after %.2000v\n%s", *new(E), s.seen, s.display())
	}
}

func saw[E runners.Event](s *specialist) bool {
	return slices.ContainsFunc(s.seen, func(event runners.Event) bool {
		_, ok := event.(E)
		return ok
	})
}

func (s *specialist) display() string {
	if s.screen == nil {
		return ""
	}
	return s.screen.String()
}

func (s *specialist) waitForScreen(text string) { s.t.Helper(); s.screen.WaitFor(text) }

func (s *specialist) press(keys string) { s.t.Helper(); s.screen.Press(keys) }

func (s *specialist) say(text string) {
	s.t.Helper()
	s.press(text)
	s.waitForScreen(text)
	s.press("\r")
}

func (s *specialist) writeFile(path, content string) {
	s.t.Helper()
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(content), 0o600))
}

// addExtension installs one of the user's own Pi extensions.
func (s *specialist) addExtension(body string) {
	s.writeFile(filepath.Join(s.home, ".pi/agent/extensions/other.js"), "export default function (pi) {"+body+"}")
}

// echo repeats the user's words. It holds the answer to "work" open for good.
func echo(r modeltest.Request) modeltest.Reply {
	if r.LastUser == "work" {
		return modeltest.Reply{Text: "half", Hold: make(chan struct{})}
	}
	return modeltest.Reply{Text: "re: " + r.LastUser}
}
