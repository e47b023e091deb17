package simulator

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"orca-delegate/orcaclient/orcatest/wire"
)

type question struct {
	message  *message
	dispatch *dispatch
	answer   *message
}

func (r *Runtime) findQuestion(id string) *question {
	return newest(r.questions, func(q *question) bool { return q.message.ID == id })
}

func (r *Runtime) poseQuestion(c *call, d *dispatch) (*question, error) {
	text, resume := c.Params.Text("question"), c.Params.Text("resume")
	if (text == "") == (resume == "") {
		return nil, wire.Errorf("invalid_argument", "Give either --question or --resume.")
	}
	if resume != "" {
		if q := r.findQuestion(resume); q != nil && q.dispatch == d {
			return q, nil
		}
		return nil, wire.Errorf("question_not_found", "Question %s does not belong to this Dispatch.", resume)
	}
	options := []string{}
	for option := range strings.FieldsFuncSeq(c.Params.Text("options"), func(r rune) bool { return r == ',' }) {
		options = append(options, strings.TrimSpace(option))
	}
	q := &question{dispatch: d, message: r.post(&message{
		RunID: d.RunID, From: d.address(), To: "run:" + d.RunID, Type: "question", Subject: "Question", Body: text,
		Payload: nullable(jsonText(object{"taskId": d.TaskID, "dispatchId": d.ID, "question": text, "options": options})),
	})}
	q.message.ThreadID = nullable(q.message.ID)
	r.questions = append(r.questions, q)
	r.changes.notify()
	return q, nil
}

func (r *Runtime) ask(c *call) (object, error) {
	pane := r.paneOf(c.Params.Text("from"))
	d := r.activeDispatch(pane)
	if d == nil {
		return nil, wire.Errorf("dispatch_inactive", "ask requires an active Dispatch.")
	}
	if refusal := d.authorize(c, pane); refusal != nil {
		return nil, refusal
	}
	q, err := r.poseQuestion(c, d)
	if err != nil {
		return nil, err
	}
	// A newer Orca returns a new question at once, and the answer comes as mail.
	atOnce := r.config.Version == New && c.Params.Text("resume") == ""
	patience := min(c.timeout(10*time.Minute), 30*time.Minute)
	over := r.await(c.ctx, patience, func() bool { return atOnce || q.answer != nil || !d.active() })
	lost := !over && c.ctx.Err() != nil
	result := object{
		"answer": nil, "messageId": q.message.ID, "threadId": q.message.ID, "timeoutMs": patience.Milliseconds(),
		"timedOut": !over && !lost, "cancelled": lost, "connectionLost": lost,
	}
	if q.answer != nil {
		result["answer"], result["answerMessageId"], result["timedOut"] = q.answer.Body, q.answer.ID, false
	} else if !d.active() {
		return nil, q.closed()
	}
	return result, nil
}

func (q *question) closed() error {
	return wire.Errorf("dispatch_inactive", "Question %s closed with its Dispatch.", q.message.ID)
}

func (r *Runtime) replyToMessage(c *call) (object, error) {
	id, body := c.Params.Text("id"), c.Params.Text("body")
	original := newest(r.messages, func(m *message) bool { return m.ID == id })
	if original == nil {
		return nil, fmt.Errorf("message not found: %s", id)
	}
	reply := &message{
		RunID: original.RunID, From: cmp.Or(c.Params.Text("from"), original.To), To: original.From,
		Subject: "Re: " + original.Subject, Body: body, ThreadID: cmp.Or(original.ThreadID, nullable(id)),
	}
	q := r.findQuestion(id)
	if q == nil {
		original.Read = 1
		return object{"message": r.post(reply)}, nil
	}
	duplicate := q.answer != nil
	switch run := r.boundRun(r.paneOf(c.Params.Text("from"))); {
	case run == nil || run.ID != original.RunID:
		return nil, wire.Errorf("consumer_fenced", "This terminal is not bound to Run %s.", original.RunID)
	case duplicate && q.answer.Body != body:
		return nil, wire.Errorf("answer_conflict", "Question %s already has a different answer.", id)
	case !duplicate && !q.dispatch.active():
		return nil, q.closed()
	case !duplicate:
		reply.From = original.To
		if r.config.Version == Old {
			reply.Read = 1 // The waiting ask returns it.
		}
		q.answer = r.post(reply)
	}
	return object{"message": q.answer, "duplicate": duplicate, "question": object{
		"message_id": id, "run_id": original.RunID, "dispatch_id": q.dispatch.ID, "status": "answered", "answer_message_id": q.answer.ID, "answer_body": body,
	}}, nil
}
