package standin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"orca-delegate/specialists/runners/pi/wire"
)

// The scripted model's prices, in dollars a token.
const inputPrice, outputPrice = 3e-6, 15e-6

const listedFiles = 12

type object = map[string]any

type chatMessage struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func (a *agent) request() object {
	messages := []chatMessage{{Role: "system", Content: "You are a coding agent.\n\n" + a.setup.Text}}
	for _, past := range a.conversation.lines {
		text := string(past.Message.Content)
		switch role := past.Message.Role; {
		case past.CustomType == wire.Correction:
			messages = append(messages, chatMessage{Role: "user", Content: past.Content})
		case role == "toolResult":
			messages = append(messages, chatMessage{Role: "tool", Content: text, CallID: past.CallID})
		case role == "user" || role == "assistant" && past.Message.ErrorMessage == "":
			messages = append(messages, chatMessage{Role: role, Content: text, Calls: past.Calls})
		}
	}
	var tools []object
	for _, tool := range a.tools() {
		function := object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}
		tools = append(tools, object{"type": "function", "function": function})
	}
	request := object{"model": a.model, "messages": messages, "tools": tools}
	if a.effort != "off" {
		request["reasoning_effort"] = a.effort
	}
	return request
}

func complete(ctx context.Context, baseURL string, request object) (line, error) {
	body, err := post(ctx, baseURL+"/chat/completions", request)
	if err != nil {
		return line{}, err
	}
	var completion struct {
		Choices [1]struct {
			Message chatMessage `json:"message"`
			Finish  string      `json:"finish_reason"`
		} `json:"choices"`
		Usage struct {
			Input  int `json:"prompt_tokens"`
			Output int `json:"completion_tokens"`
		} `json:"usage"`
	}
	if err := json.Unmarshal(body, &completion); err != nil {
		return line{}, err
	}
	choice, used := completion.Choices[0], completion.Usage
	answer := said("assistant", choice.Message.Content)
	answer.Calls, answer.Message.StopReason = choice.Message.Calls, choice.Finish
	if len(answer.Calls) > 0 {
		answer.Message.StopReason = "toolUse"
	}
	answer.Message.Usage = wire.Usage{Input: used.Input, Output: used.Output}
	answer.Message.Usage.Cost.Total = float64(used.Input)*inputPrice + float64(used.Output)*outputPrice
	return answer, nil
}

func post(ctx context.Context, url string, payload object) ([]byte, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%d %s", response.StatusCode, bytes.TrimSpace(body))
	}
	return body, err
}

// describeFolder is the answer when there is no model to ask.
func describeFolder() (line, error) {
	entries, err := os.ReadDir(".")
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name[0] != '.' {
			names = append(names, name+"/")
		} else if name[0] != '.' {
			names = append(names, name)
		}
	}
	listing := strings.Join(names[:min(len(names), listedFiles)], ", ")
	if len(names) == 0 {
		listing = "nothing"
	} else if len(names) > listedFiles {
		listing += fmt.Sprintf(" and %d more", len(names)-listedFiles)
	}
	answer := said("assistant", "This is a scripted answer; no model read the brief.\nThe folder holds "+listing+".")
	answer.Message.StopReason = "stop"
	return answer, err
}
