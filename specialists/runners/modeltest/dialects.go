package modeltest

import "net/http"

func answerChat(x exchange) {
	var calls []object
	for i, call := range x.reply.Calls {
		calls = append(calls, object{
			"index": i, "id": x.callID(i), "type": "function",
			"function": object{"name": call.Name, "arguments": encode(call.Input)},
		})
	}
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		return object{"id": "chatcmpl-" + x.id, "object": kind, "model": x.request.Model, "choices": []object{choice}}
	}
	text := object{"role": "assistant", "content": x.reply.Text}
	finish := x.stop("stop", "tool_calls", "length")
	used := x.usage()
	usage := object{"prompt_tokens": used.Input, "completion_tokens": used.Output, "total_tokens": used.Input + used.Output}

	if !x.request.stream {
		text["tool_calls"] = calls
		body := completion("chat.completion", object{"message": text, "finish_reason": finish})
		body["usage"] = usage
		if x.hold() {
			x.whole(http.StatusOK, body)
		}
		return
	}
	const chunk = "chat.completion.chunk"
	x.event("", completion(chunk, object{"delta": text}))
	if !x.hold() {
		return
	}
	if calls != nil {
		x.event("", completion(chunk, object{"delta": object{"tool_calls": calls}}))
	}
	last := completion(chunk, object{"delta": object{}, "finish_reason": finish})
	last["usage"] = usage
	x.event("", last)
	x.send("data: [DONE]")
}

func answerResponses(x exchange) {
	response := object{"id": "resp_" + x.id, "model": x.request.Model}
	x.event("response.created", object{"response": response})
	message := object{"type": "message", "id": "msg_" + x.id, "role": "assistant", "content": []object{}}
	if x.reply.Text != "" {
		x.event("response.output_item.added", object{"item": message})
		x.event("response.output_text.delta", object{"item_id": message["id"], "delta": x.reply.Text})
	}
	if !x.hold() {
		return
	}
	if x.reply.Text != "" {
		message["content"] = []object{{"type": "output_text", "text": x.reply.Text}}
		x.event("response.output_item.done", object{"item": message})
	}
	for i, call := range x.reply.Calls {
		item := object{"type": "function_call", "call_id": x.callID(i), "name": call.Name, "arguments": encode(call.Input)}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		x.event("response.output_item.done", object{"item": item})
	}
	used := x.usage()
	response["usage"] = object{"input_tokens": used.Input, "output_tokens": used.Output, "total_tokens": used.Input + used.Output}
	if x.reply.Cut {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	x.event(x.stop("response.completed", "response.completed", "response.incomplete"), object{"response": response})
}

func answerMessages(x exchange) {
	used := x.usage()
	x.event("message_start", object{"message": object{
		"id": "msg_" + x.id, "type": "message", "role": "assistant", "model": x.request.Model, "content": []object{},
		"usage": object{"input_tokens": used.Input, "output_tokens": 0},
	}})
	index := 0
	open := func(block, delta object) {
		x.event("content_block_start", object{"index": index, "content_block": block})
		x.event("content_block_delta", object{"index": index, "delta": delta})
	}
	end := func() {
		x.event("content_block_stop", object{"index": index})
		index++
	}
	if x.reply.Text != "" {
		open(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": x.reply.Text})
	}
	if !x.hold() {
		return
	}
	if x.reply.Text != "" {
		end()
	}
	for i, call := range x.reply.Calls {
		open(object{"type": "tool_use", "id": x.callID(i), "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(call.Input)})
		end()
	}
	x.event("message_delta", object{
		"delta": object{"stop_reason": x.stop("end_turn", "tool_use", "max_tokens")},
		"usage": object{"output_tokens": used.Output},
	})
	x.event("message_stop", object{})
}
