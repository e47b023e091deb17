package orcaclient

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"orca-delegate/receipts/problem"
)

const (
	maxRequest = 1 << 20  // Orca's own limit for a frame
	maxReply   = 64 << 20 // Orca has none locally; a full mailbox delivery is 50 messages of up to 1 MiB

	protocolVersion = 3
	oldestProtocol  = 2
)

// envelope is a request as both the socket and the WebSocket carry it.
type envelope struct {
	ID          string         `json:"id"`
	AuthToken   string         `json:"authToken,omitempty"`
	DeviceToken string         `json:"deviceToken,omitempty"`
	Method      string         `json:"method"`
	Params      map[string]any `json:"params,omitzero"`
	Contract    int            `json:"orchestrationContractVersion,omitempty"`
	RequestID   string         `json:"orchestrationRequestId,omitempty"`
	Capability  string         `json:"orchestrationCapability,omitempty"`
	Invocation  string         `json:"compatibilityInvocationId,omitempty"`
	Evidence    *evidence      `json:"orchestrationCompatibilityEvidence,omitempty"`
}

// evidence lets Orca verify a caller that it launched as an agent.
type evidence struct {
	Handle      string `json:"terminalHandle"`
	PaneKey     string `json:"paneKey"`
	LaunchToken string `json:"launchToken,omitempty"`
}

func newEnvelope(request call) envelope {
	e := envelope{ID: uuid.NewString(), Method: request.method, Capability: request.capability}
	if len(request.fields) > 0 {
		e.Params = request.params()
	}
	if request.effect == ledgered {
		e.RequestID = request.requestID
	}
	if strings.HasPrefix(request.method, "orchestration.") {
		e.Contract, e.Invocation = 1, e.ID
		if e.RequestID != "" {
			e.Invocation = e.RequestID
		}
	}
	return e
}

// encode returns one line, newline included. HTML escaping would spend six bytes of the limit on each "<".
func (e envelope) encode() ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		return nil, notSent(problem.Input("invalid_argument", "cannot encode %s: %w", e.Method, err))
	}
	if line.Len() > maxRequest {
		return nil, tooLarge(e.Method, line.Len(), maxRequest)
	}
	return line.Bytes(), nil
}

func tooLarge(what string, size, limit int) *Error {
	return notSent(problem.Input(CodeTooLarge, "%s would take %d bytes and the limit is %d; put the text in a file and name the file", what, size, limit))
}

// reply is an answer on any transport.
type reply struct {
	Keepalive bool            `json:"_keepalive"`
	ID        string          `json:"id"`
	OK        *bool           `json:"ok"`
	Result    json.RawMessage `json:"result"`
	Error     *wireError      `json:"error"`
	Meta      struct {
		RuntimeID string `json:"runtimeId"`
	} `json:"_meta"`
}

// parseFrame reads one frame of the answer to request id. A keepalive is a reply with only that flag.
func parseFrame(frame []byte, id string) (reply, error) {
	var answer reply
	if err := json.Unmarshal(frame, &answer); err != nil {
		return reply{}, badReply("%w", err)
	}
	switch {
	case answer.Keepalive:
		return reply{Keepalive: true}, nil
	case answer.ID == "unknown" && answer.Error != nil:
		// Orca could not even read the id, so it ran nothing.
		refusal := answer.Error.classify()
		return reply{}, failed(Refused, refusal.Problem.Code, "%w", refusal.Problem)
	case answer.ID != id:
		return reply{}, badReply("it belongs to another request")
	}
	return answer, nil
}

func (r reply) outcome() (json.RawMessage, error) {
	switch {
	case r.Error != nil:
		return nil, r.Error.classify()
	case r.OK == nil || len(r.Result) == 0 || string(r.Result) == "null":
		return nil, badReply("it holds neither a result nor an error")
	case !*r.OK:
		// The concise form of a failure, whose fields cannot be relied on.
		return nil, failed(Unknown, "operation_unknown", "Orca reported a failure without saying what took effect")
	}
	return r.Result, nil
}
