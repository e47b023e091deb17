package pi_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

type object = map[string]any

// A parent is a real Pi in a tab, with the package installed. One model plays it and its specialists:
//
//	do N      makes the test's Nth calls, then says "did N"
//	hold X    answers "finished X" once the test releases X
//
// A plan's steps end once "steps" is released. A wake-up gets "noted", and anything else an echo.
type parent struct {
	*delegatetest.World
	t     testing.TB
	steps sync.Map // a user's message, and the reply to it
	holds sync.Map
	count int
}

const wakeOpening = "orca-delegate woke you"

func newParent(t testing.TB) *parent {
	p := &parent{t: t}
	p.World = delegatetest.New(t, delegatetest.Options{Runners: []string{"pi"}, Script: p.script})
	p.OK(t, "install", "pi").Has(t, "changed", "true")
	return p
}

func (p *parent) script(r modeltest.Request) modeltest.Reply {
	step, scripted := p.steps.Load(r.LastUser)
	switch name, held := strings.CutPrefix(r.LastUser, "hold "); {
	case len(r.Tools) == 0:
		return modeltest.Reply{Text: "A summary.", Hold: p.hold("summary")}
	case strings.Contains(r.LastUser, "# Step ") && len(r.ToolResults) == 0:
		return modeltest.Tool("finish", object{"status": "done"})
	case strings.Contains(r.LastUser, "# Step "):
		return modeltest.Reply{Text: "Evidence: I looked.", Hold: p.hold("steps")}
	case len(r.ToolResults) > 0:
		return modeltest.Reply{Text: "did " + strings.TrimPrefix(r.LastUser, "do ")}
	case scripted:
		return step.(modeltest.Reply)
	case held:
		return modeltest.Reply{Text: "finished " + name, Hold: p.hold(name)}
	case strings.HasPrefix(r.LastUser, wakeOpening):
		return modeltest.Reply{Text: "noted"}
	}
	return delegatetest.Echo(r)
}

func (p *parent) hold(name string) chan struct{} {
	held, _ := p.holds.LoadOrStore(name, make(chan struct{}))
	return held.(chan struct{})
}

func (p *parent) release(name string) { close(p.hold(name)) }

// start runs Pi in the tab, and waits until it takes input.
func (p *parent) start(command string) *parent {
	p.t.Helper()
	p.Terminal.Type(p.t, "clear; "+command+"; clear; echo pi has $((0))ended\r")
	p.see(modeltest.Deep + " ")
	p.say("hello")
	orcatest.Eventually(p.t, "Pi answers", func() bool {
		p.Terminal.Type(p.t, enter) // which Pi ignores while it starts, and in an empty editor
		return strings.Contains(p.Terminal.Screen(p.t), "echo: hello")
	})
	return p
}

func (p *parent) quit() {
	p.t.Helper()
	p.say("/quit")
	p.see("pi has 0ended")
}

func (p *parent) see(text string) {
	p.t.Helper()
	p.Terminal.WaitForText(p.t, text)
	if os.Getenv("SHOW_SCREENS") != "" {
		p.t.Logf("\n%s", p.Terminal.Screen(p.t))
	}
}

func (p *parent) say(text string) {
	p.t.Helper()
	p.Terminal.Type(p.t, "\x1b[200~"+text+"\x1b[201~")
	p.Terminal.WaitForText(p.t, text)
	p.Terminal.Type(p.t, "\r")
}

// choose answers the dialog that opens next.
func (p *parent) choose(question string, option int) {
	p.t.Helper()
	p.see("enter select")
	p.want(p.Terminal.Screen(p.t), question)
	p.Terminal.Type(p.t, strings.Repeat(down, option)+enter)
}

// chat has a whole turn, which shows that Pi has dealt with whatever came before.
func (p *parent) chat(text string) modeltest.Request {
	p.t.Helper()
	p.say(text)
	p.Terminal.WaitForText(p.t, "echo: "+text)
	return p.request(text)
}

func (p *parent) request(lastUser string) modeltest.Request {
	p.t.Helper()
	return p.Model.WaitFor(p.t, func(r modeltest.Request) bool { return r.LastUser == lastUser })
}

// begin has the model make a reply's calls. The function returns their results once the turn is over.
func (p *parent) begin(reply modeltest.Reply) (results func() string) {
	p.t.Helper()
	p.count++
	number, _ := json.Marshal(p.count)
	p.steps.Store("do "+string(number), reply)
	p.say("do " + string(number))
	return func() string {
		p.t.Helper()
		answered := p.Model.WaitFor(p.t, func(r modeltest.Request) bool { return r.LastUser == "do "+string(number) && len(r.ToolResults) > 0 })
		p.see("did " + string(number))
		return strings.Join(answered.ToolResults, "\n")
	}
}

func (p *parent) do(reply modeltest.Reply) string { p.t.Helper(); return p.begin(reply)() }

func delegate(name, brief, endpoint string, more ...any) modeltest.Reply {
	input := object{"name": name, "brief": brief, "write": []string{}, "endpoint": endpoint}
	for i := 0; i < len(more); i += 2 {
		input[more[i].(string)] = more[i+1]
	}
	return modeltest.Tool("delegate", input)
}

func act(action string, args object) modeltest.Reply {
	return modeltest.Tool("specialists", object{"action": action, "args": args})
}

// lane starts a specialist that wakes the parent once its name is released.
func (p *parent) lane(name string) {
	p.t.Helper()
	p.want(p.do(delegate(name, "hold "+name, "notify")), "handed off")
}

func (p *parent) want(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Fatalf("want %q in:\n%.3000s", part, text)
		}
	}
}

// woken waits for the wake-up that holds some text.
func (p *parent) woken(text string) modeltest.Request {
	p.t.Helper()
	return p.Model.WaitFor(p.t, func(r modeltest.Request) bool {
		return strings.HasPrefix(r.LastUser, wakeOpening) && strings.Contains(r.LastUser, text)
	})
}

// wantWakes checks the number of wake-ups, in the model's requests and in every saved conversation.
func (p *parent) wantWakes(want int) {
	p.t.Helper()
	requested, saved := 0, 0
	for _, prompt := range p.Prompts() {
		if strings.HasPrefix(prompt, wakeOpening) {
			requested++
		}
	}
	files, _ := filepath.Glob(filepath.Join(p.Home, ".pi/agent/sessions/*/*.jsonl"))
	nested, _ := filepath.Glob(filepath.Join(p.Journal, "journal/specialists/*/state/sessions/*.jsonl"))
	for _, file := range append(files, nested...) {
		text, _ := os.ReadFile(file)
		saved += strings.Count(string(text), `"customType":"orca-delegate"`)
	}
	if requested != want || saved != want {
		p.t.Fatalf("want %d wake-ups; the model got %d, and %d are saved:\n%s", want, requested, saved, p.Terminal.Screen(p.t))
	}
}

func (p *parent) awaitUndelivered(name string, want int) {
	p.t.Helper()
	orcatest.Eventually(p.t, name+"'s endings are accounted for", func() bool {
		shown := p.Run(p.t, "show", name)
		return shown.String("ending") != "" && shown.Int("undelivered") == want
	})
}
