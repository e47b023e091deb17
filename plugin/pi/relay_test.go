package pi_test

import (
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
)

// extension plays Pi's side of the relay, for the losses that real Pi cannot be made to have on cue.
type extension struct {
	t      *testing.T
	state  object
	in     io.WriteCloser
	orders *json.Decoder
	relay  *exec.Cmd
}

func openRelay(t *testing.T, w *delegatetest.World, file string) *extension {
	e := &extension{t: t, relay: exec.Command(w.Binary, "relay")}
	e.state = object{"session": "one", "file": file, "dir": w.Workspace, "mode": "tui", "idle": true}
	e.relay.Env = w.Terminal.Env
	e.in, _ = e.relay.StdinPipe()
	out, _ := e.relay.StdoutPipe()
	if err := e.relay.Start(); err != nil {
		t.Fatal(err)
	}
	e.orders = json.NewDecoder(out)
	watchdog := time.AfterFunc(time.Minute, func() { _ = e.relay.Process.Kill() })
	t.Cleanup(func() { watchdog.Stop(); e.kill() })
	e.tell(object{"type": "open"})
	return e
}

func (e *extension) kill() { _, _ = e.relay.Process.Kill(), e.relay.Wait() }

func (e *extension) tell(event object) {
	event["state"] = e.state
	if err := json.NewEncoder(e.in).Encode(event); err != nil {
		e.t.Fatal(err)
	}
}

// next returns the details of the next order of a type, and fails at a wake-up that was not expected.
func (e *extension) next(kind string) string {
	e.t.Helper()
	for {
		var order struct {
			Type    string
			Details json.RawMessage
		}
		switch err := e.orders.Decode(&order); {
		case err != nil:
			e.t.Fatalf("no %s came: %v", kind, err)
		case order.Type == kind:
			return string(order.Details)
		case order.Type == "probe":
			e.tell(object{"type": "changed"})
		case order.Type == "wake":
			e.t.Fatalf("an extra wake-up: %s", order.Details)
		}
	}
}

func TestOnlyTheSessionFileProvesDelivery(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{})
	file := filepath.Join(w.Home, "session.jsonl")
	undelivered := func() int { return w.Run(t, "show", "scout").Int("undelivered") }
	e := openRelay(t, w, file)
	e.state["idle"] = false
	e.tell(object{"type": "call", "id": "1", "name": "delegate", "input": delegate("scout", "Look", "notify", "target", "task").Calls[0].Input})
	e.next("reply")
	e.state["idle"] = true
	e.tell(object{"type": "settled"})

	lost := e.next("wake")
	e.tell(object{"type": "woken"})
	e.tell(object{"type": "settled"})
	if again := e.next("wake"); again != lost || undelivered() != 1 {
		t.Fatalf("a wake-up that left no record was %s, and came again as %s", lost, again)
	}

	e.kill()
	w.WriteFile(t, file, `{"type":"custom_message","details":`+lost+"}\n")
	e = openRelay(t, w, file)
	orcatest.Eventually(t, "the next relay finds the record", func() bool { return undelivered() == 0 })

	e.tell(object{"type": "call", "id": "2", "name": "delegate", "input": delegate("scout", "Look again", "wait").Calls[0].Input})
	result := e.next("reply")
	if undelivered() != 1 {
		t.Fatal("a result was acknowledged before Pi saved it")
	}
	w.WriteFile(t, file, `{"type":"custom_message","details":`+lost+"}\n"+`{"type":"message","message":{"details":`+result+"}}\n")
	e.tell(object{"type": "changed"})
	orcatest.Eventually(t, "the result is acknowledged", func() bool { return undelivered() == 0 })
}
