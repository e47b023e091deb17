package orcaclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"

	"orca-delegate/receipts/problem"
)

// overCLI makes a call by running the executable.
func (c *Client) overCLI(ctx context.Context, known digest, request call) (reply, error) {
	if request.command == "" {
		return reply{}, failed(NotSent, CodeUnsupported, "Orca's executable has no command for %s", request.method)
	}
	env := c.routedEnv()
	if request.caller.Handle != "" {
		// The CLI adds an identity from its environment, which under tmux is another pane's.
		env = env.without("ORCA_TERMINAL_HANDLE", "ORCA_PANE_KEY", "ORCA_AGENT_SESSION_ID", "ORCA_STRUCTURED_SESSION")
		if !c.speaksFor(request.caller) {
			env = env.without("ORCA_AGENT_LAUNCH_TOKEN")
		}
		env = append(env, "ORCA_TERMINAL_HANDLE="+request.caller.Handle, "ORCA_PANE_KEY="+request.caller.PaneKey)
	}
	return c.run(ctx, env, request.argv(known)...)
}

// diagnose tells apart what the CLI gives one code: Orca down, access denied, and an answer lost.
func (c *Client) diagnose(ctx context.Context, request call, failure *Error) error {
	_, err := c.probeRuntime(ctx)
	switch code := CodeOf(err); {
	case code == CodeDenied || code == CodeNotRunning && request.effect == reads:
		return err
	case code == CodeNotRunning && !asError(err).transient:
		return failed(Unknown, CodeNotRunning, "Orca is not running, and may have stopped during the call; start Orca first")
	}
	return failure
}

// localEnv lacks the variables that would send a command to another machine.
func (c *Client) localEnv() environ {
	return c.env.without("ORCA_ENVIRONMENT", "ORCA_PAIRING_CODE", "ORCA_REMOTE_PAIRING")
}

// routedEnv names the chosen runtime. A pairing code in argv would show in the process list.
func (c *Client) routedEnv() environ {
	if c.remote == nil {
		return c.localEnv()
	}
	return append(c.localEnv(), c.remote.route)
}

func (c *Client) run(ctx context.Context, env environ, args ...string) (reply, error) {
	cmd, err := newCommand(ctx, c.exe.path, slices.Concat(c.exe.args, args))
	if err != nil {
		return reply{}, err
	}
	stdout, stderr := &cappedBuffer{limit: maxReply}, &cappedBuffer{limit: 64 << 10}
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = env, c.exe.dir, stdout, stderr
	cmd.WaitDelay = time.Second // a child of the executable may keep its output open
	if err := cmd.Start(); err != nil {
		return reply{}, c.startFailure(ctx, err)
	}
	exit := cmd.Wait()
	// The exit status says nothing: it is 1 for some results, and 0 with Orca down.
	if answer, ok := parseOutput(stdout.kept.Bytes()); ok {
		return answer, nil
	}
	switch {
	case ctx.Err() != nil:
		return reply{}, interrupted(ctx, Unknown)
	case stdout.kept.Len() == maxReply:
		return reply{}, badReply("it is longer than %d bytes", maxReply)
	case exit == nil:
		exit = errors.New("exit status 0")
	}
	return reply{}, badReply("%s printed no JSON (%w): %s", c.exe.path, exit, excerpt(stderr.kept.String(), env, args))
}

func (c *Client) startFailure(ctx context.Context, err error) *Error {
	switch {
	case ctx.Err() != nil:
		return interrupted(ctx, NotSent)
	case errors.Is(err, fs.ErrPermission):
		return denied(err)
	case errors.Is(err, syscall.E2BIG):
		return notSent(problem.Input(CodeTooLarge, "the text is too long for a command line; put it in a file and name the file"))
	case errors.Is(err, syscall.EINVAL):
		return notSent(problem.Input("text_not_passable", "a command line cannot carry a NUL character; remove it from the text"))
	}
	return failed(NotSent, CodeNoExecutable, "Orca's executable cannot be run, and no other is tried: %w", err)
}

// parseOutput also takes the answers that have no envelope: guides, the schema, and the older ask.
func parseOutput(stdout []byte) (reply, bool) {
	stdout = bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\uFEFF")))
	var answer reply
	if !bytes.HasPrefix(stdout, []byte("{")) || json.Unmarshal(stdout, &answer) != nil {
		return reply{}, false
	}
	if answer.OK == nil && answer.Error == nil {
		return reply{OK: new(true), Result: stdout}, true
	}
	return answer, true
}

// excerpt returns the start of a crash's output, without the secrets that it may echo.
func excerpt(stderr string, env environ, args []string) string {
	for _, entry := range slices.Concat(env, args) {
		name, value, _ := strings.Cut(entry, "=")
		secret := strings.Contains(name, "TOKEN") || strings.Contains(name, "PAIRING") || name == "--dispatch-capability"
		if secret && value != "" {
			stderr = strings.ReplaceAll(stderr, value, "<secret>")
		}
	}
	stderr = strings.TrimSpace(stderr)
	return strings.ToValidUTF8(stderr[:min(len(stderr), 400)], "")
}

// cappedBuffer discards what is past its limit, so that the process is never left blocked on a write.
type cappedBuffer struct {
	kept  bytes.Buffer
	limit int
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	b.kept.Write(data[:min(len(data), b.limit-b.kept.Len())])
	return len(data), nil
}
