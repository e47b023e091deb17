package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// Reply is the model's answer to one request.
type Reply struct {
	Text  string
	Calls []Call
	Cut   bool  // the answer stops at the output limit
	Usage Usage // zero means 100 tokens in and 10 out

	// Status, if set, makes the reply an HTTP error whose message is Text. Runners retry 429 and 5xx, not 400.
	Status int
	// Hold, if set, keeps the answer open after Text, until the channel is closed or the agent leaves.
	Hold <-chan struct{}
}

// Call is a tool call.
type Call struct {
	Name      string
	Input     any    // encoded as JSON
	Namespace string // of a grouped tool, in Responses
}

// Usage is the number of tokens that a reply claims.
type Usage struct{ Input, Output int }

type object = map[string]any

// Tool is a reply that calls one tool.
func Tool(name string, input any) Reply {
	return Reply{Calls: []Call{{Name: name, Input: input}}}
}

// Shell is a reply that runs a command with the shell tool of the runner that asked.
func (r Request) Shell(command string) Reply {
	switch r.Dialect {
	case Responses:
		return Tool("exec_command", object{"cmd": command, "yield_time_ms": 30000})
	case Messages:
		return Tool("Bash", object{"command": command})
	default:
		return Tool("bash", object{"command": command})
	}
}

// Write is a reply that creates a file with the file tool of the runner that asked.
func (r Request) Write(path, line string) Reply {
	switch {
	case r.Dialect == Responses:
		return r.Shell("apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\nPATCH")
	case r.Dialect == Messages:
		return Tool("Write", object{"file_path": path, "content": line + "\n"})
	case slices.Contains(r.Tools, "todowrite"): // OpenCode
		return Tool("write", object{"filePath": path, "content": line + "\n"})
	default:
		return Tool("write", object{"path": path, "content": line + "\n"})
	}
}

// exchange is one reply on its way out.
type exchange struct {
	w             http.ResponseWriter
	request       Request
	reply         Reply
	id            string
	left, stopped <-chan struct{}
}

func (x exchange) usage() Usage { return cmp.Or(x.reply.Usage, Usage{Input: 100, Output: 10}) }

func (x exchange) callID(i int) string { return fmt.Sprintf("call_%s_%d", x.id, i) }

// stop picks the dialect's word for why the answer ends.
func (x exchange) stop(done, calls, cut string) string {
	switch {
	case x.reply.Cut:
		return cut
	case len(x.reply.Calls) > 0:
		return calls
	default:
		return done
	}
}

// hold reports whether the answer should be finished.
func (x exchange) hold() bool {
	if x.reply.Hold == nil {
		return true
	}
	select {
	case <-x.reply.Hold:
		return true
	case <-x.left:
	case <-x.stopped:
	}
	return false
}

func (x exchange) refuse() {
	x.whole(x.reply.Status, object{"type": "error", "error": object{"type": "api_error", "message": x.reply.Text}})
}

func (x exchange) whole(status int, body object) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_, _ = fmt.Fprint(x.w, encode(body)) // an agent may leave at any time
}

// event sends one server-sent event; Chat Completions leaves them unnamed.
func (x exchange) event(name string, data object) {
	if name != "" {
		data["type"] = name
		name = "event: " + name + "\n"
	}
	x.send(name + "data: " + encode(data))
}

func (x exchange) send(event string) {
	x.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprint(x.w, event, "\n\n") // an agent may leave at any time
	_ = http.NewResponseController(x.w).Flush()
}

func encode(value any) string {
	if value == nil {
		return "{}"
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // a mistake in the test's script
	}
	return string(data)
}
