package turns

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"orca-delegate/specialists/runners"
)

// StreamLimit is the longest text, in bytes, that goes whole through a pipe or a socket.
// Codex and Claude Code's inbox each refuse about twice as much, once it is escaped.
const StreamLimit = 500_000

// ArgumentLimit is the longest text, in bytes, that goes whole on a command line.
func ArgumentLimit() int {
	if runtime.GOOS == "windows" {
		return 12_000 // of 32,767 for the whole line, and quoting can double it
	}
	return 131_000 // Linux takes 131,071 in one argument
}

// PromptFolder holds the prompts that an agent is sent to read.
func PromptFolder(launch runners.Launch) string { return filepath.Join(launch.StateDir, "prompts") }

// Message is a prompt as an agent gets it.
type Message struct {
	ID, Text string

	path    string
	pointer string // what was sent in its place, if anything
}

// newMessage makes sure that the text opens with a plain line, so that no agent takes it for a command
// or a flag, and that it holds the id by which it is found in a transcript.
func newMessage(launch runners.Launch, prompt runners.Prompt) *Message {
	text := prompt.Text()
	if !names(prompt.Header, prompt.ID) || strings.IndexAny(text, "/!@- \t\r\n") == 0 {
		text = "Message " + prompt.ID + "\n\n" + text
	}
	return &Message{ID: prompt.ID, Text: text, path: filepath.Join(PromptFolder(launch), prompt.ID+".md")}
}

// File saves the text and returns its path.
func (m *Message) File() (string, error) {
	return m.path, os.WriteFile(m.path, []byte(m.Text), 0o600)
}

// Within returns the text, or a pointer to its file if it is longer than limit or holds a NUL.
func (m *Message) Within(limit int) (string, error) {
	if len(m.Text) <= limit && !strings.Contains(m.Text, "\x00") {
		return m.Text, nil
	}
	path, err := m.File()
	m.pointer = fmt.Sprintf("Message %s is in a file (%d bytes). Read all of it, then do what it says:\n%s", m.ID, len(m.Text), path)
	return m.pointer, err
}

// foundIn reports whether a recorded text is this message.
func (m *Message) foundIn(recorded string) bool { return names(recorded, m.ID) }

// names reports whether a text holds an id whole. The id of assignment 2 begins that of 20, and that of its own fix.
func names(text, id string) bool {
	for _, after := range strings.Split(text, id)[1:] {
		if strings.IndexAny(after, "-0123456789") != 0 {
			return true
		}
	}
	return false
}

// delivery compares a record with what was sent. An agent may frame a message with words of its own.
func (m *Message) delivery(recorded string) runners.Delivery {
	switch {
	case m.pointer != "" && strings.Contains(recorded, m.pointer):
		return runners.Pointer
	case strings.Contains(recorded, m.Text):
		return runners.Exact
	default:
		return runners.Compare(m.Text, recorded)
	}
}

// Attach puts the message on a command: on standard input when headless, else as the last argument.
// A nil message adds nothing.
func (m *Message) Attach(command *runners.Command, launch runners.Launch) error {
	if m == nil {
		return nil
	}
	if launch.Headless {
		text, err := m.Within(StreamLimit)
		command.Input = strings.NewReader(text)
		return err
	}
	text, err := m.Within(ArgumentLimit())
	command.Args = append(command.Args, "--", text)
	return err
}
