//go:build unix

package orcaclient_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"orca-delegate/orcaclient"
)

const peerToken = "peer-secret-token"

// peerScript logs its arguments and routing, and prints the file named after its command.
const peerScript = `#!/bin/sh
echo "$*$ORCA_ENVIRONMENT$ORCA_PAIRING_CODE$ORCA_REMOTE_PAIRING" >> "$PEER/commands"
case $1 in status | agent-context) name=$1 ;; *) name="$1 $2" ;; esac
read -r answer < "$PEER/$name" || { echo "crashed with $ORCA_AGENT_LAUNCH_TOKEN" >&2; exit 9; }
printf '%s\n' "$answer"
`

// peer is an Orca whose every answer the test dictates, for answers that no sound Orca gives on demand.
type peer struct {
	t    *testing.T
	dir  string
	opts orcaclient.Options

	mu       sync.Mutex
	protocol int
	requests []request
	answer   func(request) string // frames, with ID standing for the request's; none closes the connection
}

type request struct {
	ID, Method, AuthToken  string
	OrchestrationRequestID string
	Params                 map[string]any
}

func result(value string) string { return `{"id":"ID","ok":true,"result":` + value + "}\n" }

func failure(code, message string) string {
	return fmt.Sprintf(`{"id":"ID","ok":false,"error":{"code":%q,"message":%q}}`+"\n", code, message)
}

func newPeer(t *testing.T) *peer {
	dir, err := os.MkdirTemp("/tmp", "peer") // a socket's path must be short
	succeeds(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &peer{t: t, dir: dir, protocol: 3}
	p.opts = orcaclient.Options{Home: t.TempDir(), Env: []string{"PATH=" + dir, "PEER=" + dir, "ORCA_USER_DATA_PATH=" + dir, "ORCA_PANE_KEY=tab:leaf"}}
	p.write("orca", peerScript)
	var commands []string
	for _, command := range strings.Split("terminal create,terminal show,terminal list,terminal send,terminal wait,terminal close,worktree ps,"+
		"orchestration run-create,orchestration check,orchestration send,orchestration task-list,orchestration worker-start,orchestration worker-abandon", ",") {
		commands = append(commands, fmt.Sprintf(`{"command":%q,"flags":["worktree","command","title","retry-request"]}`, command))
	}
	p.write("agent-context", `{"commands":[`+strings.Join(commands, ",")+"]}\n")
	p.write("skills get", `{"markdown":"# Guide"}`+"\n")
	p.boot("first", "1.0.0")
	return p
}

func (p *peer) write(name, content string) {
	succeeds(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o700))
}

// boot publishes a new runtime, and returns its socket.
func (p *peer) boot(id, version string) net.Listener {
	listener, err := net.Listen("unix", filepath.Join(p.dir, id+".sock"))
	succeeds(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	p.write("orca-runtime.json", fmt.Sprintf(`{"runtimeId":%q,"authToken":%q,"transports":[{"kind":"unix","endpoint":%q}]}`, id, peerToken+id, listener.Addr()))
	p.report(id, version)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.serve(conn, id)
		}
	}()
	return listener
}

// report sets the runtime that the executable names.
func (p *peer) report(id, version string) {
	p.write("status", result(fmt.Sprintf(`{"runtime":{"state":"ready","reachable":true,"runtimeId":%q,"appVersion":%q,`+
		`"capabilities":["orchestration.contract.v1","terminal.create-idempotency.v2"]}}`, id, version)))
}

func (p *peer) reportDown(state string) {
	p.write("status", result(fmt.Sprintf(`{"runtime":{"state":%q,"reachable":false}}`, state)))
}

func (p *peer) serve(conn net.Conn, runtimeID string) {
	defer func() { _ = conn.Close() }()
	var got request
	if line, _ := bufio.NewReader(conn).ReadBytes('\n'); json.Unmarshal(line, &got) != nil {
		return
	}
	p.mu.Lock()
	p.requests = append(p.requests, got)
	answer, protocol := p.answer, p.protocol
	p.mu.Unlock()
	var frames string
	switch {
	case got.AuthToken != peerToken+runtimeID:
		frames = failure("unauthorized", "Invalid auth token")
	case got.Method == "status.get":
		frames = result(fmt.Sprintf(`{"runtimeId":%q,"graphStatus":"ready","runtimeProtocolVersion":%d}`, runtimeID, protocol))
	case answer != nil:
		frames = answer(got)
	}
	_, _ = conn.Write([]byte(strings.ReplaceAll(frames, `"ID"`, `"`+got.ID+`"`)))
}

func (p *peer) handle(answer func(request) string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answer = answer
}

// answers gives each answer in turn, and the last one from then on.
func (p *peer) answers(frames ...string) {
	var mu sync.Mutex
	p.handle(func(request) string {
		mu.Lock()
		defer mu.Unlock()
		next := frames[0]
		if len(frames) > 1 {
			frames = frames[1:]
		}
		return next
	})
}

// open returns a client, and forgets what opening it took.
func (p *peer) open(env ...string) *orcaclient.Client {
	p.opts.Env = append(p.opts.Env, env...)
	orca := open(p.t, p.opts)
	p.commands()
	p.calls()
	return orca
}

// commands returns, sorted, what the executable was run with since it was last asked.
func (p *peer) commands() []string {
	log, _ := os.ReadFile(filepath.Join(p.dir, "commands"))
	p.write("commands", "")
	return slices.Sorted(slices.Values(strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' })))
}

// calls returns the requests since it was last asked.
func (p *peer) calls() []request {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}
