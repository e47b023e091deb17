package turns

import "orca-delegate/specialists/runners"

// openTurn is a delivered prompt until its ending.
type openTurn struct {
	runners.Turn
	message   *Message
	stage     stage
	launched  bool // it came with a new process, so that the first message there is this one
	cancelled bool
	speaking  string // the id of the assistant message in Text
	steers    []*Message
	tools     map[string]string // running now, by call id
	early     []runners.Event   // seen by a hook before the transcript showed the start
}

type stage int

const (
	held stage = iota
	sent
	admitted
	started
)

func newTurn(message *Message) *openTurn {
	return &openTurn{message: message, tools: map[string]string{}}
}

func (t *openTurn) say(messageID, text string) {
	if messageID != t.speaking {
		t.shelveText()
	}
	t.speaking = messageID
	t.Text += text
}

func (t *openTurn) interject(text string) {
	t.shelveText()
	t.Earlier = append(t.Earlier, runners.Interjection+text)
}

func (t *openTurn) shelveText() {
	if t.Text != "" {
		t.Earlier, t.Text = append(t.Earlier, t.Text), ""
	}
}
