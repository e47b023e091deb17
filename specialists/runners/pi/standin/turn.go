package standin

import (
	"cmp"
	"context"

	"orca-delegate/specialists/runners/pi/wire"
)

// submit begins a run with a message, or adds it to the one that is running.
func (a *agent) submit(message line) {
	a.queued = append(a.queued, message)
	if a.abort != nil {
		return
	}
	var ctx context.Context
	ctx, a.abort = context.WithCancel(context.Background())
	a.tell(wire.Notice{Type: wire.Running})
	go func() {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		for more := true; more; {
			more = a.step(ctx)
		}
		aborted := ctx.Err() != nil
		a.abort()
		a.abort, a.queued = nil, nil
		a.tell(wire.Notice{Type: wire.Settled, Aborted: aborted})
		a.showPrompt()
	}()
}

// step is one request to the model, with its tool calls. It reports whether another must follow.
func (a *agent) step(ctx context.Context) bool {
	for _, message := range a.queued {
		a.record(message)
		a.showSummary("> ", cmp.Or(message.Content, string(message.Message.Content)))
	}
	a.queued = nil

	a.tell(wire.Notice{Type: wire.Answering})
	answer := a.answer(ctx)
	answer.Message.Provider, answer.Message.Model, answer.Message.ThinkingLevel = provider, a.model, a.effort
	a.tell(wire.Notice{Type: wire.Delta, Text: string(answer.Message.Content)})
	a.record(answer)
	a.show(cmp.Or(answer.Message.ErrorMessage, string(answer.Message.Content)))

	for _, call := range answer.Calls {
		a.tell(wire.Notice{Type: wire.ToolBegan, ID: call.ID, Name: call.Function.Name})
		a.showSummary(call.Function.Name+" ", call.Function.Arguments)
		output, err := a.runTool(ctx, call)
		if err != nil {
			output += err.Error()
		}
		result := said("toolResult", output)
		result.CallID = call.ID
		a.record(result)
		a.tell(wire.Notice{Type: wire.ToolEnded, ID: call.ID})
	}
	return ctx.Err() == nil && len(answer.Calls)+len(a.queued) > 0
}

func (a *agent) record(message line) {
	if err := a.conversation.record(message); err != nil {
		a.show("Cannot save the conversation: " + err.Error())
	}
	a.tell(wire.Notice{Type: wire.Changed})
}

func (a *agent) answer(ctx context.Context) (answer line) {
	var err error
	if a.modelURL == "" {
		answer, err = describeFolder()
	} else {
		request := a.request()
		a.unlocked(func() { answer, err = complete(ctx, a.modelURL, request) })
	}
	if err != nil {
		answer = said("assistant", "")
		answer.Message.StopReason, answer.Message.ErrorMessage = "error", err.Error()
		if ctx.Err() != nil {
			answer.Message.StopReason, answer.Message.ErrorMessage = "aborted", "Interrupted."
		}
	}
	return answer
}
