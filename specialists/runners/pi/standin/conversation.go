package standin

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

// line is a line of the session file, with the parts that only a model needs.
type line struct {
	wire.Entry
	Content string     `json:"content,omitempty"` // of a correction
	Calls   []toolCall `json:"toolCalls,omitempty"`
	CallID  string     `json:"toolCallId,omitempty"`
}

func said(role, text string) line {
	return line{Entry: wire.Entry{Type: "message", Message: wire.Message{Role: role, Content: wire.Content(text)}}}
}

func correction(steer wire.Command) line {
	entry := wire.Entry{Type: "custom_message", CustomType: wire.Correction, Details: wire.Details{PromptID: steer.ID}}
	return line{Entry: entry, Content: steer.Text}
}

// conversation is a session file and what it holds.
type conversation struct {
	runners.Conversation
	lines []line
	leaf  string
}

func openConversation(folder, resume, fork string) (*conversation, error) {
	if resume != "" {
		if !filepath.IsAbs(resume) {
			resume = filepath.Join(folder, resume+".jsonl")
		}
		lines, err := readLines(resume)
		if err != nil {
			return nil, err
		}
		return &conversation{runners.Conversation{ID: lines[0].ID, Transcript: resume}, lines, lines[len(lines)-1].ID}, nil
	}
	id := uuid.NewString()
	c := &conversation{Conversation: runners.Conversation{ID: id, Transcript: filepath.Join(folder, id+".jsonl")}}
	lines := []line{{Entry: wire.Entry{Type: "session", ID: id}}}
	if fork != "" {
		copied, err := readLines(fork)
		if err != nil {
			return nil, err
		}
		lines = append(lines, copied[1:]...)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return c, c.record(lines...)
}

func readLines(path string) ([]line, error) {
	lines, _, err := runners.ReadTranscript[line](path, 0)
	if err == nil && len(lines) == 0 {
		err = errors.New("no conversation in " + path)
	}
	return lines, err
}

func (c *conversation) record(lines ...line) error {
	file, err := os.OpenFile(c.Transcript, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	for _, next := range lines {
		if next.ID == "" {
			next.ID, next.ParentID = uuid.NewString()[:8], c.leaf
		}
		err = errors.Join(err, json.NewEncoder(file).Encode(next))
		c.lines, c.leaf = append(c.lines, next), next.ID
	}
	return errors.Join(err, file.Close())
}
