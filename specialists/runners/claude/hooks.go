package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

// Claude Code writes its transcript a moment after it changes its status.
const transcriptLag = time.Second

func (a *agent) Hook(b *turns.Book, raw json.RawMessage) any {
	call, reply := b.Answer(raw)
	switch call.Event {
	case "SessionStart":
		b.Up()
	case "UserPromptSubmit":
		a.prompted = time.Now()
		if reply == nil && !b.Awaited() && !b.Running() {
			b.Continues() // the transcript says so too, but late enough for a follow-up to land in the person's turn
		}
	case "Stop", "StopFailure":
		a.prompted = time.Time{}
	case "PermissionRequest":
		a.asked = time.Now()
	case "PreToolUse":
		if isMCP(call.Tool) {
			return turns.Deny(mayCall(b.Launch.AllowTools, call.Tool))
		}
		return turns.Deny(b.MayWrite(call.Path()))
	case "PostToolUse":
		b.Wrote(call.Path())
	}
	return reply
}

// mayCall holds an allowlist for MCP tools, which --tools leaves alone.
func mayCall(allowed []string, tool string) error {
	covers := func(pattern string) bool {
		matches, _ := path.Match(pattern, tool) // a malformed pattern covers nothing
		return matches || strings.HasPrefix(tool, pattern+"__")
	}
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, covers) {
		return fmt.Errorf("your role may not use %s", tool)
	}
	return nil
}

// Look reads the session's status for the two things that leave no hook and no transcript entry:
// an answered dialog, and Escape before the first word of an answer.
func (a *agent) Look(b *turns.Book) {
	status, since := readStatus(b.Conversation)
	switch {
	case status != "waiting" && since.After(a.asked):
		b.Unblock()
	case status == "waiting" && !a.prompted.IsZero():
		b.Block("Claude Code waits for an answer in its tab.")
	}
	if status == "idle" && !a.prompted.IsZero() && since.After(a.prompted) && time.Since(since) > transcriptLag {
		a.prompted = time.Time{}
		b.Conclude(runners.UserInterrupted, "")
		b.Idle()
	}
}

// readStatus finds the newest status of a conversation among the files that Claude Code keeps, one a process.
func readStatus(conversation runners.Conversation) (status string, since time.Time) {
	if conversation.Transcript == "" {
		return "", since
	}
	folder := filepath.Join(conversation.Transcript, "../../../sessions")
	files, _ := os.ReadDir(folder) // without them, hooks and the transcript still tell the rest
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		var process struct {
			SessionID, Status string
			StatusUpdatedAt   int64
		}
		data, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil || json.Unmarshal(data, &process) != nil || process.SessionID != conversation.ID {
			continue
		}
		if at := time.UnixMilli(process.StatusUpdatedAt); at.After(since) {
			status, since = process.Status, at
		}
	}
	return status, since
}
