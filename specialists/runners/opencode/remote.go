package opencode

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

// remote calls the methods of OpenCode's client through the plugin, one at a time.
type remote struct {
	calling sync.Mutex
	peer    *runners.Peer
	replies chan reply
}

type reply struct{ Data, Error json.RawMessage }

func (r *remote) call(group, method string, request object, result any) error {
	r.calling.Lock()
	defer r.calling.Unlock()
	if err := r.peer.Send(object{"group": group, "method": method, "request": request}); err != nil {
		return err
	}
	answer, open := <-r.replies
	switch {
	case !open:
		return errors.New("OpenCode has gone")
	case answer.Error != nil:
		return fmt.Errorf("OpenCode refused %s.%s: %s", group, method, answer.Error)
	case result == nil:
		return nil
	default:
		return json.Unmarshal(answer.Data, result)
	}
}

// serve takes the plugin's connection. OpenCode connects anew when it reloads its configuration.
func (a *agent) serve(peer *runners.Peer) {
	r := &remote{peer: peer, replies: make(chan reply)}
	defer close(r.replies)
	go func() {
		// This returns once OpenCode is up. The session stays free meanwhile, so that it can be closed.
		_ = r.call("config", "get", object{}, nil)
		_ = a.session.Do(func(b *turns.Book) error { // fails only once the session is over
			a.remote = r
			a.Choose(b)
			b.Up()
			return nil
		})
	}()
	for {
		var answer reply
		if peer.Receive(&answer) != nil {
			return
		}
		r.replies <- answer
	}
}

// Choose checks the model and effort: the TUI would swap an unknown model, and ignore an unknown variant.
func (a *agent) Choose(b *turns.Book) {
	b.Model, b.Effort, b.Refusal = "", "", ""
	if b.Launch.Model == "" || a.remote == nil {
		return
	}
	var catalogue struct {
		Providers []struct {
			ID     string
			Models map[string]struct{ Variants map[string]struct{} }
		}
	}
	if err := a.remote.call("config", "providers", object{}, &catalogue); err != nil {
		b.Refusal = err.Error()
		return
	}
	b.Refusal = fmt.Sprintf("OpenCode knows no model %q; `opencode models` lists them", b.Launch.Model)
	providerID, modelID, _ := strings.Cut(b.Launch.Model, "/")
	for _, provider := range catalogue.Providers {
		if model, found := provider.Models[modelID]; found && provider.ID == providerID {
			b.Model = b.Launch.Model
			if b.Refusal = refuseEffort(b.Model, b.Launch.Effort, slices.Sorted(maps.Keys(model.Variants))); b.Refusal == "" {
				b.Effort = b.Launch.Effort
			}
		}
	}
}

func refuseEffort(model, effort string, variants []string) string {
	if effort == "" || slices.Contains(variants, effort) {
		return ""
	}
	return fmt.Sprintf("in OpenCode, %s has no effort %q; it has [%s]", model, effort, strings.Join(variants, ", "))
}

func (a *agent) Send(b *turns.Book, message *turns.Message) error {
	if b.Refusal != "" {
		return errors.New(b.Refusal)
	}
	if b.Conversation.ID == "" {
		var created struct{ ID string }
		if err := a.remote.call("session", "create", object{"body": object{"title": b.Launch.Name}}, &created); err != nil {
			return err
		}
		b.Conversation.ID = created.ID
		go a.remote.show(created.ID)
	}
	body := object{"parts": []object{{"type": "text", "text": message.Text}}}
	if provider, model, chosen := strings.Cut(b.Launch.Model, "/"); chosen {
		body["model"] = object{"providerID": provider, "modelID": model}
	}
	if b.Launch.Effort != "" {
		body["variant"] = b.Launch.Effort
	}
	return a.remote.call("session", "promptAsync", object{"path": object{"id": b.Conversation.ID}, "body": body}, nil)
}

// Steer is a Send: a busy OpenCode gives the model a new message at its next step.
func (a *agent) Steer(b *turns.Book, message *turns.Message) error { return a.Send(b, message) }

// Abort does not wait: OpenCode answers once the turn has stopped, and that may need a hook answered.
func (a *agent) Abort(b *turns.Book) {
	r, request := a.remote, object{"path": object{"id": b.Conversation.ID}}
	go func() { _ = r.call("session", "abort", request, nil) }() // repeated until the turn ends
}

// show brings a conversation on screen. A TUI that is still starting misses the event, and gives no sign of it.
func (r *remote) show(conversation string) {
	event := object{"type": "tui.session.select", "properties": object{"sessionID": conversation}}
	for _, pause := range []time.Duration{0, time.Second, 2 * time.Second, 5 * time.Second} {
		time.Sleep(pause)
		if r.call("tui", "publish", object{"body": event}, nil) != nil {
			return
		}
	}
}
