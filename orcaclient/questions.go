package orcaclient

import (
	"context"
	"strings"
	"time"
)

// AskRequest puts a worker's question to its coordinator, or goes on waiting for the answer to one.
type AskRequest struct {
	RequestID  string // for a new question
	From       Caller
	Question   string
	Options    []string
	Resume     string // instead of a question: the QuestionID of a pending one
	Wait       time.Duration
	Capability string
}

// Answer is the state of a question.
type Answer struct {
	QuestionID string
	Answered   bool
	Text       string
	ByMail     bool // newer Orca did not wait: the answer will come to the worker's mailbox, unless it is resumed
}

// Ask posts a question and waits for its answer. One still pending after Wait is no error: resume it.
// Once the question is posted its id is returned, even beside an error.
func (c *Client) Ask(ctx context.Context, r AskRequest) (Answer, error) {
	deadline := time.Now().Add(r.Wait)
	answer := Answer{QuestionID: r.Resume}
	if r.Resume == "" {
		posted, err := c.askOnce(ctx, r, c.posting(r))
		if answer = posted; err != nil || answer.Answered || r.Wait <= 0 {
			return answer, err
		}
	}
	hold := longestHold
	if c.Transport() != CLI {
		hold = 2 * time.Second // turns are cheap here, and many workers can be waiting
	}
	for {
		turn := max(min(time.Until(deadline), hold), time.Millisecond)
		resumed, err := c.askOnce(ctx, r, orchestration("ask", "ask",
			need("resume", "resume", answer.QuestionID), opt("timeoutMs", "timeout-ms", milliseconds(turn)),
		).waiting(slow, turn))
		if err != nil {
			return answer, err
		}
		if resumed.Answered || resumed.ByMail || !time.Now().Before(deadline) {
			return resumed, nil
		}
	}
}

// posting does not wait, so it never queues behind other waits, and a repeat has the same parameters.
func (c *Client) posting(r AskRequest) call {
	options := make([]string, len(r.Options))
	for i, option := range r.Options {
		options[i] = strings.ReplaceAll(option, ",", "，") // Orca splits the list at commas
	}
	request := orchestration("ask", "ask",
		need("question", "question", r.Question), opt("options", "options", strings.Join(options, ",")), opt("timeoutMs", "timeout-ms", 1),
	).under(r.RequestID)
	if c.Supports(AskReturnsAtOnce) {
		request.fields = append(request.fields, opt("wait", "", new(false)))
	}
	return request
}

func (c *Client) askOnce(ctx context.Context, r AskRequest, request call) (Answer, error) {
	request.capability = r.Capability
	wire, err := ask[struct {
		Answer    *string `json:"answer"`
		MessageID string  `json:"messageId"`
		TimedOut  bool    `json:"timedOut"`
		Cancelled bool    `json:"cancelled"`
	}](ctx, c, request.as("from", r.From))
	switch {
	case err != nil:
		return Answer{}, err
	case wire.MessageID == "":
		return Answer{}, badReply("it does not name the question")
	case wire.Answer != nil:
		return Answer{QuestionID: wire.MessageID, Answered: true, Text: *wire.Answer}, nil
	case wire.Cancelled:
		return Answer{QuestionID: wire.MessageID}, failed(Unknown, "question_cancelled", "Orca ended the wait for an answer to %s", wire.MessageID)
	}
	return Answer{QuestionID: wire.MessageID, ByMail: !wire.TimedOut}, nil
}

// ReplyRequest answers a message.
type ReplyRequest struct {
	RequestID string
	From      Caller
	Run       string // empty means the caller's
	Message   string // its id
	Body      string
}

// Reply answers a question. A different second answer is refused as "answer_conflict".
func (c *Client) Reply(ctx context.Context, r ReplyRequest) (Message, error) {
	return askFor[Message](ctx, c, "message", orchestration("reply", "reply",
		need("id", "id", r.Message), need("body", "body", r.Body), opt("run", "run", r.Run),
	).as("from", r.From).under(r.RequestID))
}
