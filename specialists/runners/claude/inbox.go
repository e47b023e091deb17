package claude

import (
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"github.com/cenkalti/backoff/v4"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

// On Windows the inbox wants a token that only Claude Code's own children get.
const hasInbox = runtime.GOOS != "windows"

// inboxPath is beside the hooks' socket, in a folder that only the user may enter.
func inboxPath(b *turns.Book) string { return filepath.Join(filepath.Dir(b.HookAddress), "in") }

func (a *agent) Send(b *turns.Book, message *turns.Message) error {
	if !hasInbox {
		return runners.ErrUnsupported
	}
	text, err := message.Within(turns.StreamLimit)
	if err != nil {
		return err
	}
	// A process that has only just come up may not listen yet.
	inbox, err := backoff.RetryWithData(func() (*runners.Peer, error) { return runners.Dial(inboxPath(b)) },
		backoff.WithMaxRetries(backoff.NewConstantBackOff(100*time.Millisecond), 50))
	if err != nil {
		return fmt.Errorf("the inbox of Claude Code is closed, so the message was not sent; start a new specialist (%w)", err)
	}
	defer inbox.Close()
	return inbox.Send(map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": text}})
}

// Steer uses the inbox too: a busy Claude Code reads it after its next tool call or answer.
func (a *agent) Steer(b *turns.Book, message *turns.Message) error { return a.Send(b, message) }
