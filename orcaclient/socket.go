package orcaclient

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// runtimeFile is what a running Orca publishes for local clients. It holds a token, so it is never copied.
type runtimeFile struct {
	RuntimeID  string     `json:"runtimeId"`
	AuthToken  string     `json:"authToken"`
	Transports []endpoint `json:"transports"`
	Transport  endpoint   `json:"transport"` // older files have only one
}

type endpoint struct {
	Kind    string `json:"kind"`
	Address string `json:"endpoint"`
}

func (c *Client) readRuntimeFile() (runtimeFile, error) {
	var file runtimeFile
	data, err := os.ReadFile(filepath.Join(c.userData, "orca-runtime.json"))
	if errors.Is(err, fs.ErrPermission) {
		return file, denied(err)
	}
	if err != nil || json.Unmarshal(data, &file) != nil {
		return runtimeFile{}, notRunning("no readable orca-runtime.json in " + c.userData).retryable()
	}
	return file, nil
}

func (f runtimeFile) address() string {
	for _, offered := range append(f.Transports, f.Transport) {
		if offered.Kind == localKind {
			return offered.Address
		}
	}
	return ""
}

// overSocket uses a connection for one request, as Orca's CLI does: closing it is how a wait is cancelled.
func (c *Client) overSocket(ctx context.Context, runtimeID string, request call) (reply, error) {
	file, err := c.readRuntimeFile()
	if err != nil {
		return reply{}, err
	}
	if file.RuntimeID != runtimeID {
		return reply{}, notRunning("it is restarting").retryable()
	}
	message := newEnvelope(request)
	message.AuthToken = file.AuthToken
	if c.speaksFor(request.caller) {
		message.Evidence = &evidence{request.caller.Handle, request.caller.PaneKey, c.env.get("ORCA_AGENT_LAUNCH_TOKEN")}
	}
	line, err := message.encode()
	if err != nil {
		return reply{}, err
	}
	conn, err := dialLocal(ctx, file.address())
	if err != nil {
		return reply{}, dialFailure(ctx, err)
	}
	defer conn.Close() //nolint:errcheck // the answer is already in, or lost
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	// Orca can refuse and hang up before the write ends, so what counts is what can be read.
	_, _ = conn.Write(line)
	answer, err := readReply(conn, message.ID)
	switch {
	case err != nil && ctx.Err() != nil:
		return reply{}, interrupted(ctx, Unknown)
	case err == nil && answer.Meta.RuntimeID != "" && answer.Meta.RuntimeID != runtimeID:
		return reply{}, badReply("it came from another runtime")
	}
	return answer, err
}

// speaksFor reports whether the environment's launch token belongs to caller.
func (c *Client) speaksFor(caller Caller) bool {
	return caller.PaneKey != "" && caller.PaneKey == c.env.get("ORCA_PANE_KEY")
}

func dialFailure(ctx context.Context, err error) *Error {
	switch {
	case ctx.Err() != nil:
		return interrupted(ctx, NotSent)
	case errors.Is(err, fs.ErrPermission):
		return denied(err)
	case errors.Is(err, syscall.EAGAIN):
		return failed(NotSent, "runtime_busy", "Orca is busy with other clients: %w", err).retryable()
	}
	return notRunning(err.Error()).retryable()
}

func readReply(stream io.Reader, id string) (reply, error) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxReply)
	lines.Split(wholeLines)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if answer, err := parseFrame(lines.Bytes(), id); !answer.Keepalive {
			return answer, err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return reply{}, badReply("it is longer than %d bytes", maxReply)
	}
	return reply{}, lost(cmp.Or(lines.Err(), io.EOF))
}

// wholeLines drops a last line that was cut off: it is a lost answer, not a malformed one.
func wholeLines(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) }
