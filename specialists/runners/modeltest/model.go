// Package modeltest is a scripted model on loopback, for tests that run real agents.
// It speaks Chat Completions (Pi, OpenCode), Responses (Codex) and Messages (Claude Code).
//
//	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
//		if len(r.ToolResults) == 0 {
//			return r.Shell("ls")
//		}
//		return modeltest.Reply{Text: "I saw " + r.ToolResults[0]}
//	})
//	env := append(model.Configure(t, home), modeltest.Path(modeltest.Require(t, "pi")))
package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

const patience = 60 * time.Second

// Model is a running scripted model.
type Model struct {
	URL string // such as http://127.0.0.1:4321; the APIs are under /v1

	t       testing.TB
	script  func(Request) Reply
	stopped chan struct{}

	mu       sync.Mutex
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
}

// Start serves script until the test ends. The script runs concurrently, once for each request and retry.
// Requests for a conversation's title are answered apart: neither the script nor the log sees them.
func Start(t testing.TB, script func(Request) Reply) *Model {
	t.Helper()
	m := &Model{t: t, script: script, stopped: make(chan struct{}), arrived: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", m.serve(ChatCompletions, answerChat))
	mux.Handle("POST /v1/responses", m.serve(Responses, answerResponses))
	mux.Handle("POST /v1/messages", m.serve(Messages, answerMessages))
	server := httptest.NewServer(mux)
	m.URL = server.URL
	t.Cleanup(func() {
		close(m.stopped)
		server.CloseClientConnections()
		server.Close()
	})
	return m
}

// Requests returns the requests so far, oldest first.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// WaitFor returns the first request, past or future, that matches. It fails the test after a minute.
func (m *Model) WaitFor(t testing.TB, matches func(Request) bool) Request {
	t.Helper()
	deadline := time.After(patience)
	for {
		m.mu.Lock()
		requests, arrived := m.requests, m.arrived
		m.mu.Unlock()
		if i := slices.IndexFunc(requests, matches); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrived:
		case <-deadline:
			t.Fatalf("none of the model's %d requests matched within %s", len(requests), patience)
		}
	}
}

func (m *Model) serve(dialect Dialect, answer func(exchange)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		at := time.Now()
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the agent left
		}
		request, err := parseRequest(dialect, body)
		if err != nil {
			m.t.Errorf("unreadable %s request: %v", dialect, err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		request.At = at
		x := exchange{w: w, request: request, left: r.Context().Done(), stopped: m.stopped, id: fmt.Sprint(at.UnixNano())}
		if request.asksForTitle() {
			x.reply = Reply{Text: `{"title":"Scripted work"}`}
		} else {
			m.record(request)
			x.reply = m.script(request)
		}
		if x.reply.Status != 0 {
			x.refuse()
			return
		}
		answer(x)
	}
}

func (m *Model) record(request Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	close(m.arrived)
	m.arrived = make(chan struct{})
}
