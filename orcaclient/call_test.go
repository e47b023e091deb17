//go:build unix

package orcaclient_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/receipts/problem"
)

type action func(context.Context, *orcaclient.Client) error

func errorOf[T any](_ T, err error) error { return err }

func someone() orcaclient.Caller { return orcaclient.Caller{Handle: "term_a"} }

func show(ctx context.Context, c *orcaclient.Client) error {
	return errorOf(c.ShowTerminal(ctx, "term_a"))
}

func closePane(ctx context.Context, c *orcaclient.Client) error { return c.ClosePane(ctx, "term_a") }

func send(text string) action {
	return func(ctx context.Context, c *orcaclient.Client) error {
		return errorOf(c.Send(ctx, orcaclient.SendRequest{Terminal: "term_a", Text: text, Enter: true, RequestID: newID()}))
	}
}

func create(ctx context.Context, c *orcaclient.Client) error {
	return errorOf(c.CreateTerminal(ctx, orcaclient.CreateTerminalRequest{RequestID: newID(), Worktree: "id:w"}))
}

func createRun(ctx context.Context, c *orcaclient.Client) error {
	return errorOf(c.CreateRun(ctx, newID(), someone(), "x"))
}

func report(ctx context.Context, c *orcaclient.Client) error {
	return errorOf(c.SendMail(ctx, orcaclient.MailRequest{
		RequestID: newID(), From: someone(), Type: orcaclient.MailWorkerDone, Subject: "x", Payload: orcaclient.Payload{TaskID: "t"},
	}))
}

func startWorker(ctx context.Context, c *orcaclient.Client) error {
	return errorOf(c.StartWorker(ctx, orcaclient.StartWorkerRequest{RequestID: newID(), From: someone(), Task: "t"}))
}

func abandon(ctx context.Context, c *orcaclient.Client) error {
	return errorOf(c.AbandonWorker(ctx, newID(), "d"))
}

func TestOutcomes(t *testing.T) {
	const silence = ""
	terminal, accepted := result(`{"terminal":{"handle":"term_a","connected":true,"novel":[1]}}`), result(`{"send":{"accepted":true}}`)
	unjudged := result(`{"message":{"id":"m","run_id":"r"}}`)
	settledBy := func(id string) string {
		return result(`{"tasks":[{"id":"t","result":"{\"provenance\":\"worker_report\",\"messageId\":\"` + id + `\"}"}]}`)
	}
	for name, test := range map[string]struct {
		do      action
		answers []string
		calls   int
		want    string // the outcome and the code
	}{
		"keepalives are skipped":       {show, []string{"{\"_keepalive\":true}\n\n" + terminal}, 1, " "},
		"a read is retried":            {show, []string{silence, terminal[:20], terminal}, 3, " "},
		"but not for ever":             {show, []string{silence}, 4, "unknown orca_connection_lost"},
		"a keyed create is repeated":   {create, []string{silence, terminal}, 2, " "},
		"a ledgered call is repeated":  {createRun, []string{silence, result(`{"run":{"id":"r"}}`)}, 2, " "},
		"an unkeyed send is not":       {send("x"), []string{silence, accepted}, 1, "unknown orca_connection_lost"},
		"unless Orca was only busy":    {send("x"), []string{failure("runtime_busy", "busy"), accepted}, 2, " "},
		"doubt outlasts a refusal":     {createRun, []string{silence, failure("unauthorized", "no")}, 2, "unknown orca_connection_lost"},
		"an unread request is refused": {send("x"), []string{strings.Replace(failure("novel", "x"), "ID", "unknown", 1)}, 1, "refused novel"},
		"another request's answer":     {send("x"), []string{strings.Replace(accepted, "ID", "other", 1)}, 1, "unknown orca_bad_reply"},
		"another runtime's answer":     {show, []string{`{"id":"ID","ok":true,"result":{},"_meta":{"runtimeId":"x"}}` + "\n"}, 1, "unknown orca_bad_reply"},
		"not JSON":                     {send("x"), []string{"hello\n"}, 1, "unknown orca_bad_reply"},
		"an empty result":              {create, []string{result(`{}`)}, 1, "unknown orca_bad_reply"},
		"a code never seen":            {createRun, []string{failure("novel", "x")}, 1, "unknown novel"},
		"a code in the message":        {show, []string{failure("runtime_error", "terminal_not_found")}, 1, "refused terminal_not_found"},
		"a concise failure":            {startWorker, []string{`{"id":"ID","ok":false,"result":{"state":"ready","dispatchId":"d"}}` + "\n"}, 1, "unknown operation_unknown"},
		"a refused send":               {send("x"), []string{result(`{"send":{"accepted":false}}`)}, 1, "refused input_refused"},
		"half a send":                  {send("x"), []string{result(`{"send":{"accepted":false,"bytesWritten":1}}`)}, 1, "unknown input_refused"},
		"an unjudged send":             {send("x"), []string{result(`{"send":{}}`)}, 1, "unknown orca_bad_reply"},
		"an oversized send":            {send(strings.Repeat("x", 1<<20)), []string{accepted}, 0, "not_sent request_too_large"},
		"a rejected report":            {report, []string{result(`{"lifecycle":{"action":"rejected","code":"novel"}}`)}, 1, "refused novel"},
		"a novel verdict":              {report, []string{result(`{"lifecycle":{"action":"pondered"}}`)}, 1, "unknown operation_unknown"},
		"no verdict, but settled":      {report, []string{unjudged, settledBy("m")}, 2, " "},
		"settled by another report":    {report, []string{unjudged, settledBy("n")}, 2, "unknown operation_unknown"},
		"a start that typed":           {startWorker, []string{result(`{"state":"failed","failedStage":"dispatch_input"}`)}, 1, "unknown worker_start_unknown"},
		"a start in a novel state":     {startWorker, []string{result(`{"state":"novel","dispatchId":"d"}`)}, 1, "unknown worker_start_unknown"},
		"a full relay":                 {abandon, []string{failure("relay_quota_exceeded", "It has no relay capacity.")}, 1, "unknown relay_quota_exceeded"},
		"too much for the relay":       {abandon, []string{failure("relay_quota_exceeded", "It cannot exceed 64 KiB.")}, 1, "refused request_too_large"},
		"an unconfirmed abandon":       {abandon, []string{result(`{"state":"stop_unknown"}`)}, 1, "unknown stop_unknown"},
		"an unconfirmed close":         {closePane, []string{terminal, result(`{"close":{}}`), terminal}, 3, "unknown close_unconfirmed"},
		"a close that only says no":    {closePane, []string{terminal, failure("runtime_error", "tab_not_found"), failure("terminal_handle_stale", "x")}, 3, " "},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t)
			p.answers(test.answers...)
			err := test.do(t.Context(), p.open())
			equal(t, "outcome", string(orcaclient.OutcomeOf(err))+" "+orcaclient.CodeOf(err), test.want)
			calls := p.calls()
			equal(t, "calls", len(calls), test.calls)
			for _, repeat := range calls {
				if repeat.Method == calls[0].Method {
					equal(t, "repeat", []any{repeat.OrchestrationRequestID, repeat.Params}, []any{calls[0].OrchestrationRequestID, calls[0].Params})
				}
			}
		})
	}
}

func TestOnlyALostMutationAsksForRecovery(t *testing.T) {
	orca := newPeer(t).open()
	equal(t, "lost read", problem.From(show(t.Context(), orca)).Kind, problem.KindFailed)
	equal(t, "lost send", problem.From(send("x")(t.Context(), orca)).Next, []string{"orca-delegate", "recover"})
}

func TestTargetsAndKeysAreNeverLeftToOrca(t *testing.T) {
	p := newPeer(t)
	orca := p.open()
	fails(t, orca.ClosePane(t.Context(), ""), orcaclient.NotSent, "invalid_argument")
	fails(t, errorOf(orca.CreateRun(t.Context(), newID(), orcaclient.Caller{}, "x")), orcaclient.NotSent, "invalid_argument")
	fails(t, errorOf(orca.CreateRun(t.Context(), "", someone(), "x")), orcaclient.NotSent, "invalid_argument")
	equal(t, "calls", len(p.calls()), 0)
}

func TestMutationIsNotRepeatedOnAnotherRuntime(t *testing.T) {
	p := newPeer(t)
	p.handle(func(request) string {
		p.handle(func(request) string { return result(`{"terminal":{"handle":"term_a"}}`) })
		p.boot("second", "1.0.0")
		return ""
	})
	fails(t, create(t.Context(), p.open()), orcaclient.Unknown, orcaclient.CodeLost)
}

func TestExecutableFailures(t *testing.T) {
	p := newPeer(t)
	orca := p.open("ORCA_DELEGATE_TRANSPORT=cli")
	fails(t, send("a\x00b")(t.Context(), orca), orcaclient.NotSent, "text_not_passable")
	fails(t, send(strings.Repeat("x", 4<<20))(t.Context(), orca), orcaclient.NotSent, orcaclient.CodeTooLarge)
	fails(t, send("x")(t.Context(), orca), orcaclient.Unknown, orcaclient.CodeBadReply)
	p.commands()

	p.write("terminal create", failure("runtime_unavailable", "closed"))
	fails(t, create(t.Context(), orca), orcaclient.Unknown, orcaclient.CodeLost)
	equal(t, "a create without a key", p.commands(), []string{"status --json", "terminal create --worktree=id:w --json"})

	p.write("terminal show", failure("runtime_unavailable", "closed"))
	p.reportDown("stale_bootstrap")
	fails(t, show(t.Context(), orca), orcaclient.NotSent, orcaclient.CodeNotRunning)
	fails(t, create(t.Context(), orca), orcaclient.Unknown, orcaclient.CodeNotRunning)
}

func TestExecutableReadsAgentsAndPanesFromLists(t *testing.T) {
	p := newPeer(t)
	orca := p.open("ORCA_DELEGATE_TRANSPORT=cli")
	p.write("terminal show", result(`{"terminal":{"handle":"term_a","tabId":"t","leafId":"l","connected":true}}`))
	for state, want := range map[string]orcaclient.AgentState{
		"working": orcaclient.AgentWorking, "waiting": orcaclient.AgentBlocked, "done": orcaclient.AgentIdle, "novel": "novel",
	} {
		p.write("worktree ps", result(`{"worktrees":[{"agents":[{"paneKey":"t:other","state":"working"},{"paneKey":"t:l","state":"`+state+`"}]}]}`))
		status, err := orca.AgentStatus(t.Context(), "term_a")
		succeeds(t, err)
		equal(t, state, status, orcaclient.AgentStatus{Running: true, State: want})
	}
	p.write("terminal list", result(`{"terminals":[],"hostScope":{"omittedHostIds":["far"]}}`))
	fails(t, errorOf(orca.ResolvePane(t.Context(), "t:other", "term_a")), orcaclient.Unknown, "pane_unresolved")
	p.write("terminal list", result(`{"terminals":[{"handle":"b","tabId":"t","leafId":"twin"},{"handle":"c","tabId":"t","leafId":"twin"}]}`))
	fails(t, errorOf(orca.ResolvePane(t.Context(), "t:twin", "")), orcaclient.Unknown, "pane_unresolved")
}

func TestWaitsShareEightConnectionsAndStarveNobody(t *testing.T) {
	p := newPeer(t)
	var held atomic.Int32
	turn := make(chan struct{})
	p.handle(func(r request) string {
		if r.Method != "terminal.list" {
			held.Add(1)
			<-turn
			held.Add(-1)
		}
		return result(`{"terminals":[],"terminal":{},"state":"ready","dispatchId":"d"}`)
	})
	check := func(ctx context.Context, c *orcaclient.Client) error {
		return errorOf(c.Check(ctx, orcaclient.CheckRequest{RequestID: newID(), From: someone(), Wait: time.Hour}))
	}
	var callers sync.WaitGroup
	crowd := func(do action, wantHeld int32) {
		for range 6 {
			orca := open(t, p.opts) // as separate as processes: clients share only the lock files
			callers.Go(func() {
				if err := do(t.Context(), orca); err != nil {
					t.Error(err)
				}
			})
		}
		orcatest.Eventually(t, "the lane to fill", func() bool { return held.Load() == wantHeld })
	}
	crowd(startWorker, 2)
	crowd(check, 5)
	succeeds(t, errorOf(open(t, p.opts).ListTerminals(t.Context(), "")))
	crowd(show, 8)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	fails(t, show(ctx, open(t, p.opts)), orcaclient.NotSent, orcaclient.CodeTimeout)
	equal(t, "connections", held.Load(), 8)
	close(turn)
	callers.Wait()
}

func TestCancellingEndsACall(t *testing.T) {
	p := newPeer(t)
	ctx, cancel := context.WithCancel(t.Context())
	p.handle(func(request) string {
		cancel()
		<-t.Context().Done()
		return ""
	})
	fails(t, createRun(ctx, p.open()), orcaclient.Unknown, "cancelled")
	equal(t, "calls", len(p.calls()), 1)
}
