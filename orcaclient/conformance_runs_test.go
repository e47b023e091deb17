//go:build unix

package orcaclient_test

import (
	"strings"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
)

// team is a coordinator with a Run, and a worker with a Dispatch.
type team struct {
	lead, worker orcaclient.Caller
	run          string
	work         orcaclient.Payload
}

func (t trial) coordinator() (orcaclient.Caller, orcaclient.Run) {
	t.Helper()
	lead := t.shell("").Caller()
	run, err := t.orca.CreateRun(t.ctx, newID(), lead, "Trial")
	t.ok(err)
	return lead, run
}

func (t trial) task(lead orcaclient.Caller, deps ...string) orcaclient.Task {
	t.Helper()
	task, err := t.orca.CreateTask(t.ctx, orcaclient.CreateTaskRequest{RequestID: newID(), From: lead, Spec: "Map the code.", Deps: deps})
	t.ok(err)
	return task
}

func (t trial) team() team {
	t.Helper()
	lead, run := t.coordinator()
	worker, task := t.shell("").Caller(), t.task(lead)
	dispatched, err := t.orca.Dispatch(t.ctx, orcaclient.DispatchRequest{RequestID: newID(), From: lead, Task: task.ID, To: worker.Handle})
	t.ok(err)
	contains(t, dispatched.Preamble, dispatched.Dispatch.ID)
	contains(t, dispatched.Preamble, task.Spec)
	return team{lead, worker, run.ID, orcaclient.Payload{TaskID: task.ID, DispatchID: dispatched.Dispatch.ID}}
}

func (t trial) check(from orcaclient.Caller, ack string, wait time.Duration) orcaclient.Delivery {
	t.Helper()
	delivery, err := t.orca.Check(t.ctx, orcaclient.CheckRequest{RequestID: newID(), From: from, Ack: ack, Wait: wait})
	t.ok(err)
	return delivery
}

func (t trial) tasks() {
	other := t.shell("").Caller()
	unbound, err := t.orca.CurrentRun(t.ctx, other)
	t.ok(err)
	equal(t, "Run of a new pane", unbound, nil)
	_, err = t.orca.CreateTask(t.ctx, orcaclient.CreateTaskRequest{RequestID: newID(), From: other, Spec: "x"})
	fails(t, err, orcaclient.Refused, "run_required")

	lead, run := t.coordinator()
	current, err := t.orca.CurrentRun(t.ctx, lead)
	t.ok(err)
	equal(t, "current Run", current, &run)

	request := orcaclient.CreateTaskRequest{RequestID: newID(), From: lead, Spec: awkward, Title: "First"}
	first, err := t.orca.CreateTask(t.ctx, request)
	t.ok(err)
	equal(t, "Task", first, orcaclient.Task{ID: first.ID, RunID: run.ID, Title: "First", Spec: awkward, Status: "ready"})
	replayed, err := t.orca.CreateTask(t.ctx, request)
	t.ok(err)
	equal(t, "replay", replayed, first)
	request.Spec = "other"
	_, err = t.orca.CreateTask(t.ctx, request)
	fails(t, err, orcaclient.Refused, "request_mismatch")
	none, err := t.orca.ShowDispatch(t.ctx, first.ID)
	t.ok(err)
	equal(t, "Dispatch of a new Task", none, nil)

	second := t.task(lead, first.ID)
	equal(t, "a Task with a dependency", second.Status, "pending")
	_, err = t.orca.UpdateTask(t.ctx, orcaclient.UpdateTaskRequest{RequestID: newID(), From: lead, Task: first.ID, Status: "completed", Result: awkward})
	t.ok(err)
	tasks, err := t.orca.ListTasks(t.ctx, run.ID)
	t.ok(err)
	states := map[string][]string{}
	for _, task := range tasks {
		states[task.ID] = []string{task.Status, task.Result}
	}
	equal(t, "Tasks", states, map[string][]string{first.ID: {"completed", awkward}, second.ID: {"ready", ""}})

	t.box.Call(t, "orchestration.runUse", orcatest.Object{"id": run.ID, "from": other.Handle})
	_, err = t.orca.Check(t.ctx, orcaclient.CheckRequest{RequestID: newID(), From: lead, Run: run.ID})
	fails(t, err, orcaclient.Refused, "consumer_fenced")
}

func (t trial) longInbox() {
	_, run := t.coordinator()
	address := "run:" + run.ID
	var sent []string
	for range 20 {
		sent = append(sent, newID())
		t.box.Call(t, "orchestration.send", orcatest.Object{"to": address, "subject": sent[len(sent)-1]})
	}
	mail, err := t.orca.InboxAfter(t.ctx, address, 0)
	t.ok(err)
	equal(t, "all mail", subjects(mail), sent)
	mail, err = t.orca.InboxAfter(t.ctx, address, mail[3].Sequence)
	t.ok(err)
	equal(t, "later mail", subjects(mail), sent[4:])
}

func (t trial) reports() {
	team := t.team()
	equal(t, "an empty wait times out", t.check(team.lead, "", 20*time.Millisecond).TimedOut, true)
	for _, kind := range []string{orcaclient.MailHeartbeat, orcaclient.MailEscalation} {
		_, err := t.orca.SendMail(t.ctx, orcaclient.MailRequest{RequestID: newID(), From: team.worker, Type: kind, Subject: kind, Payload: team.work})
		t.ok(err)
	}
	dispatch, err := t.orca.ShowDispatch(t.ctx, team.work.TaskID)
	t.ok(err)
	equal(t, "alive", []any{dispatch.ID, dispatch.Status, dispatch.LastHeartbeatAt != ""}, []any{team.work.DispatchID, "dispatched", true})

	stale := orcaclient.Caller{Handle: "term_stale", PaneKey: team.lead.PaneKey}
	delivery := t.check(stale, "", time.Minute)
	equal(t, "mail, found by the pane", subjects(delivery.Messages), []string{"heartbeat", "escalation"})
	equal(t, "consumed on reading", delivery.Consumed, t.box.Version == orcatest.New)
	if !delivery.Consumed {
		equal(t, "Delivery before the acknowledgement", t.check(team.lead, "", 0).ID, delivery.ID)
	}

	report := orcaclient.MailRequest{RequestID: newID(), From: t.shell("").Caller(), Type: orcaclient.MailWorkerDone, Subject: "Done", Body: awkward, Payload: team.work}
	report.Payload.Outcome, report.Payload.FilesModified = "succeeded", []string{"a,b.go"}
	_, err = t.orca.SendMail(t.ctx, report)
	fails(t, err, orcaclient.Refused, "sender_not_assignee")
	delivery = t.check(team.lead, delivery.Ack(), time.Minute)
	equal(t, "the rejected report is marked", len(delivery.Messages) == 1 && delivery.Messages[0].Details().Rejection != nil, true)

	report.RequestID, report.From = newID(), team.worker
	var mailed orcaclient.Mailed
	for range 2 {
		mailed, err = t.orca.SendMail(t.ctx, report)
		t.ok(err)
	}
	delivery = t.check(team.lead, delivery.Ack(), time.Minute)
	equal(t, "one report", subjects(delivery.Messages), []string{"Done"})
	equal(t, "its payload", delivery.Messages[0].Details(), report.Payload)
	equal(t, "mail left", len(t.check(team.lead, delivery.Ack(), 0).Messages), 0)

	tasks, err := t.orca.ListTasks(t.ctx, team.run)
	t.ok(err)
	stored, _ := tasks[0].Report()
	equal(t, "settled", []string{tasks[0].Status, stored.MessageID, stored.Body}, []string{"completed", mailed.Message.ID, awkward})
	inbox, err := t.orca.Inbox(t.ctx, "run:"+team.run, 2)
	t.ok(err)
	equal(t, "newest in the inbox", []any{len(inbox), inbox[0].ID, inbox[0].Body}, []any{2, mailed.Message.ID, awkward})
}

func subjects(messages []orcaclient.Message) (all []string) {
	for _, message := range messages {
		all = append(all, message.Subject)
	}
	return all
}

func (t trial) questions() {
	team := t.team()
	question := orcaclient.AskRequest{RequestID: newID(), From: team.worker, Question: awkward, Options: []string{"yes", "no, never"}}
	pending, err := t.orca.Ask(t.ctx, question)
	t.ok(err)
	equal(t, "pending", pending, orcaclient.Answer{QuestionID: pending.QuestionID, ByMail: t.orca.Supports(orcaclient.AskReturnsAtOnce)})
	question.Wait = 20 * time.Millisecond
	repeated, err := t.orca.Ask(t.ctx, question)
	t.ok(err)
	equal(t, "repeat", repeated, orcaclient.Answer{QuestionID: pending.QuestionID})

	answered := make(chan orcaclient.Answer, 1)
	go func() {
		answer, err := t.orca.Ask(t.ctx, orcaclient.AskRequest{From: team.worker, Resume: pending.QuestionID, Wait: time.Minute})
		if err != nil {
			answer.Text = err.Error()
		}
		answered <- answer
	}()
	mail := t.check(team.lead, "", time.Minute).Messages
	equal(t, "questions", len(mail), 1)
	equal(t, "question", []any{mail[0].ID, mail[0].Type, mail[0].Body, len(mail[0].Details().Options)}, []any{pending.QuestionID, orcaclient.MailQuestion, awkward, 2})
	reply := orcaclient.ReplyRequest{RequestID: newID(), From: team.lead, Message: pending.QuestionID, Body: awkward}
	_, err = t.orca.Reply(t.ctx, reply)
	t.ok(err)
	equal(t, "answer", <-answered, orcaclient.Answer{QuestionID: pending.QuestionID, Answered: true, Text: awkward})
	reply.RequestID, reply.Body = newID(), "another"
	_, err = t.orca.Reply(t.ctx, reply)
	fails(t, err, orcaclient.Refused, "answer_conflict")
}

// titleAgent is the least that Orca takes for an agent: Pi's idle title, and a spinner once it has read a line.
const titleAgent = `stty -echo; printf '\033]0;Pi ready\007'; while read -r line; do case $line in *201~*) printf '\033]0;⠋ Pi\007';; esac; done`

func (t trial) awaitIdle(handle string) {
	orcatest.Eventually(t, "an idle agent", func() bool {
		return t.box.Call(t, "terminal.agentStatus", orcatest.Object{"terminal": handle}).Object("agentStatus").Text("status") == "idle"
	})
}

func (t trial) workers() {
	lead, _ := t.coordinator()
	start := orcaclient.StartWorkerRequest{RequestID: newID(), From: lead, Task: t.task(lead).ID, Terminal: lead.Handle}
	_, err := t.orca.StartWorker(t.ctx, start)
	fails(t, err, orcaclient.Refused, "agent_unconfigured")

	agent := t.shell(titleAgent)
	t.awaitIdle(agent.Handle)
	start.RequestID, start.Terminal = newID(), agent.Handle
	started, err := t.orca.StartWorker(t.ctx, start)
	t.ok(err)
	equal(t, "worker's terminal", started.Terminal(), agent.Handle)
	worker, err := t.orca.ShowWorker(t.ctx, started.DispatchID)
	t.ok(err)
	equal(t, "worker", []string{worker.Dispatch.TaskID, worker.Worker.State, worker.Observation.Status}, []string{start.Task, "ready", "live"})
	busyWorker, err := t.orca.IsWorker(t.ctx, agent.Handle)
	t.ok(err)
	equal(t, "is a worker", busyWorker, true)
	if t.orca.Transport() != orcaclient.CLI { // the executable sees only agents with status hooks, and no process
		orcatest.Eventually(t, "a shell in front", func() bool {
			program, err := t.orca.Foreground(t.ctx, lead.Handle)
			return err == nil && program == ""
		})
		status, err := t.orca.AgentStatus(t.ctx, agent.Handle)
		t.ok(err)
		equal(t, "agent", status, orcaclient.AgentStatus{Running: true, State: orcaclient.AgentWorking})
	}

	start.RequestID, start.Task, start.Timeout = newID(), t.task(lead).ID, 100*time.Millisecond
	busy, err := t.orca.StartWorker(t.ctx, start)
	fails(t, err, orcaclient.Refused, "worker_start_failed")
	equal(t, "receipt of the failed start", strings.HasPrefix(busy.DispatchID, "ctx_"), true)

	_, err = t.orca.RetainWorker(t.ctx, newID(), started.DispatchID)
	t.ok(err)
	_, err = t.orca.AbandonWorker(t.ctx, newID(), started.DispatchID)
	t.ok(err)
}

func (t trial) requestLookup() {
	id := newID()
	_, err := t.orca.CreateRun(t.ctx, id, t.shell("").Caller(), "Trial")
	t.ok(err)
	for request, want := range map[string]string{id: "completed", newID(): "absent"} {
		record, err := t.orca.ShowRequest(t.ctx, request)
		if !t.orca.Supports(orcaclient.RequestLookup) {
			fails(t, err, orcaclient.NotSent, orcaclient.CodeUnsupported)
			continue
		}
		t.ok(err)
		equal(t, "state", record.State, want)
	}
}
