package wire

import (
	"encoding/json"
	"strings"
)

// Correction is the customType of the entry that Steer records.
const Correction = "correction"

// Entry is a line of Pi's session file.
type Entry struct {
	Type       string  `json:"type"`
	ID         string  `json:"id"`
	ParentID   string  `json:"parentId,omitempty"`
	Message    Message `json:"message,omitzero"`
	CustomType string  `json:"customType,omitempty"`
	Details    Details `json:"details,omitzero"`
}

// Details is what we attach to a correction.
type Details struct {
	PromptID string `json:"promptId"`
}

// Message is what the user, the assistant or a tool said.
type Message struct {
	Role          string  `json:"role"`
	Content       Content `json:"content"`
	StopReason    string  `json:"stopReason,omitempty"`
	ErrorMessage  string  `json:"errorMessage,omitempty"`
	Provider      string  `json:"provider,omitempty"`
	Model         string  `json:"model,omitempty"`
	ThinkingLevel string  `json:"thinkingLevel,omitempty"`
	Usage         Usage   `json:"usage,omitzero"`
}

// Usage is what one model request cost.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
	Cost       struct {
		Total float64 `json:"total"`
	} `json:"cost"`
}

// Content is the text of a message, which Pi stores as a string or as a list of blocks.
type Content string

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// UnmarshalJSON keeps the text blocks, and drops thinking, images and tool calls.
func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []block
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	var texts []string
	for _, part := range blocks {
		if part.Type == "text" && part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	*c = Content(strings.Join(texts, "\n"))
	return nil
}

// MarshalJSON writes one text block.
func (c Content) MarshalJSON() ([]byte, error) {
	return json.Marshal([]block{{Type: "text", Text: string(c)}})
}
