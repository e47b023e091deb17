// Package standin is a scripted program that stands in for `pi` under the Pi adapter,
// for the demo and for tests that need no Node.
//
// With STANDIN_MODEL_URL set, it asks that Chat Completions server for each turn and runs its tool calls.
// Without it, it answers with a list of the folder's files, and says that no model was involved.
package standin

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

const provider = "standin"

// agent is the whole program. The mutex guards every field below it, and is free only during slow work.
type agent struct {
	link            *runners.Peer
	screen          io.Writer
	modelURL        string
	sessions        string // a folder
	allowed, denied []string

	mutex         sync.Mutex
	setup         wire.Command
	conversation  *conversation
	model, effort string
	abort         context.CancelFunc // nil while idle
	queued        []line             // for the running turn
	replies       map[string]chan wire.Command
}

// Main runs the stand-in with Pi's arguments, without the program's name, and returns its exit code.
func Main(args []string) int {
	if err := run(args); err != nil {
		fmt.Fprintln(os.Stderr, "scripted stand-in for pi:", err)
		return 1
	}
	return 0
}

func run(args []string) error {
	flags := flag.NewFlagSet("pi", flag.ContinueOnError)
	var (
		version  = flags.Bool("version", false, "print what this is")
		_        = flags.String("e", "", "the extension, which this program plays itself")
		sessions = flags.String("session-dir", "", "where conversations are kept")
		address  = flags.String(strings.TrimLeft(wire.LinkFlag, "-"), "", "the adapter's link")
		mode     = flags.String("mode", "", "rpc for no screen")
		_        = flags.String("tui-mode", "", "how Pi would draw")
		resume   = flags.String("session", "", "a conversation to go on with")
		fork     = flags.String("fork", "", "a conversation to copy")
		allowed  = flags.String("tools", "*", "the tools to offer")
		denied   = flags.String("exclude-tools", "", "tools to withhold")
	)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *version {
		fmt.Println("scripted stand-in for pi")
		return nil
	}
	a := &agent{
		screen:   io.Discard,
		modelURL: os.Getenv("STANDIN_MODEL_URL"),
		sessions: *sessions,
		allowed:  strings.Split(*allowed, ","),
		denied:   strings.Split(*denied, ","),
		effort:   "medium",
		replies:  map[string]chan wire.Command{},
	}
	a.model = a.models()[0]
	var err error
	if a.conversation, err = openConversation(a.sessions, *resume, *fork); err != nil {
		return err
	}
	if a.link, err = runners.Dial(*address); err != nil {
		return err
	}
	if *mode != "rpc" {
		a.screen = os.Stdout
	}
	return a.attend(a.screen == os.Stdout)
}

// models has the default first. With a server, they are the scripted model's.
func (a *agent) models() []string {
	served := []string{"deep-1", "quick-1", "plain-1"}
	if a.modelURL == "" {
		return append([]string{"scripted"}, served...)
	}
	return served
}

// obey takes the adapter's commands until the link ends.
func (a *agent) obey() {
	for {
		var command wire.Command
		err := a.link.Receive(&command)
		a.mutex.Lock()
		if err != nil {
			a.interrupt()
			a.mutex.Unlock()
			return
		}
		a.act(command)
		a.mutex.Unlock()
	}
}

func (a *agent) act(command wire.Command) {
	switch command.Type {
	case wire.Setup:
		a.setup = command
		a.tell(wire.Notice{Type: wire.Opened})
	case wire.Find:
		found := wire.Notice{Type: wire.Found}
		if id := strings.TrimPrefix(command.Model, provider+"/"); slices.Contains(a.models(), id) {
			found.Models = []wire.Model{{Name: provider + "/" + id, Usable: true}}
		}
		a.tell(found)
	case wire.Select:
		a.model = strings.TrimPrefix(command.Model, provider+"/")
		a.effort = clamp(a.model, cmp.Or(command.Effort, a.effort))
		a.tell(wire.Notice{Type: wire.Selected})
	case wire.Prompt:
		if a.abort != nil || command.ID != a.conversation.ID {
			a.tell(wire.Notice{Type: wire.Held})
		} else {
			a.submit(said("user", command.Text))
		}
	case wire.Steer:
		if a.abort != nil {
			a.submit(correction(command))
		}
	case wire.Abort:
		a.interrupt()
	case wire.Probe:
		a.tell(wire.Notice{Type: wire.Changed})
	case wire.Reply:
		if waiting := a.replies[command.ID]; waiting != nil {
			waiting <- command
		}
	}
}

// clamp lowers an effort to one that the model has, as Pi does.
func clamp(model, effort string) string {
	switch {
	case model == "plain-1":
		return "off"
	case effort == "xhigh" || effort == "max":
		return "high"
	default:
		return effort
	}
}

func (a *agent) interrupt() {
	if a.abort != nil {
		a.abort()
	}
}

func (a *agent) tell(notice wire.Notice) {
	notice.State = &wire.State{
		Conversation: a.conversation.Conversation,
		Leaf:         a.conversation.leaf,
		Idle:         a.abort == nil,
		Model:        provider + "/" + a.model,
		Usable:       true,
		Effort:       a.effort,
	}
	_ = a.link.Send(notice) // like Pi, it goes on without its adapter
}

// unlocked lets commands and keys in during slow work.
func (a *agent) unlocked(work func()) {
	a.mutex.Unlock()
	defer a.mutex.Lock()
	work()
}
