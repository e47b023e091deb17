//go:build unix

package orcatest_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest"
)

// supervision is a coordinator that has dispatched one Task to a worker.
type supervision struct {
	*testing.T
	box                 *orcatest.Box
	coordinator, worker *orcatest.Tab
	run, task, dispatch string
}

func supervise(t *testing.T, options orcatest.Options) *supervision {
	box := orcatest.Start(t, options)
	s := &supervision{T: t, box: box, coordinator: box.NewTab(t), worker: box.NewTab(t)}
	s.run = at(s.in(s.coordinator, "run-create --objective Add"), "result.run.id")
	s.task = at(s.in(s.coordinator, "task-create --spec Subtract"), "result.task.id")
	dispatched := s.in(s.coordinator, "dispatch --return-preamble --task", s.task, "--to", s.worker.Handle)
	s.dispatch = at(dispatched, "result.dispatch.id")
	if preamble := at(dispatched, "result.preamble"); !strings.HasSuffix(preamble, "=== TASK ===\nSubtract") || !strings.Contains(preamble, s.dispatch) {
		t.Fatalf("preamble: %s", preamble)
	}
	return s
}

func (s *supervision) in(tab *orcatest.Tab, words ...string) object {
	s.Helper()
	if s.box.Version == orcatest.New {
		words = append(words, "--full")
	}
	return orca(s.T, tab, strings.Fields("orchestration "+strings.Join(words, " "))...)
}

func (s *supervision) report(tab *orcatest.Tab, task, outcome string) object {
	s.Helper()
	return s.in(tab, "send --type worker_done --subject Done --task-id", task, "--dispatch-id", s.dispatch, "--outcome", outcome)
}

func TestAWorkerAsksAndReports(t *testing.T) {
	s := supervise(t, orcatest.Options{Version: orcatest.Old})
	asked := s.in(s.worker, "ask --question Which? --timeout-ms 1")
	expect(t, asked, "timedOut", "true")
	question := at(asked, "messageId")

	delivery := at(s.in(s.coordinator, "check --wait"), "result.deliveryId")
	expect(t, s.in(s.coordinator, "check"), "result.deliveryId", delivery, "result.replayed", "true", "result.messages.0.id", question)
	expect(t, s.in(s.coordinator, "reply --body int --id", question), "result.duplicate", "false")
	expect(t, s.in(s.coordinator, "reply --body float --id", question), "error.code", "answer_conflict")
	expect(t, s.in(s.worker, "ask --resume", question), "answer", "int")

	s.in(s.worker, "send --type heartbeat --subject alive --dispatch-id", s.dispatch)
	expect(t, s.in(s.coordinator, "worker-show --dispatch", s.dispatch), "result.worker.state", "unsupervised", "result.worker.stage", "context_only", "result.observation.status", "live")
	expect(t, s.in(s.coordinator, "worker-release --dispatch", s.dispatch), "error.code", "dispatch_inactive")
	expect(t, s.report(s.coordinator, s.task, "succeeded"), "error.code", "sender_not_assignee")
	expect(t, s.report(s.worker, "task_000000000000", "succeeded"), "error.code", "unknown_task")
	expect(t, s.report(s.worker, s.task, "succeeded"), "result.lifecycle.action", "completed")
	expect(t, s.report(s.worker, s.task, "succeeded"), "result.lifecycle.action", "completed")
	expect(t, s.report(s.worker, s.task, "failed"), "error.code", "inactive_dispatch")

	expect(t, s.in(s.coordinator, "check --ack", delivery), "result.count", "5", "result.messages.0.subject", "Rejected worker_done: Done", "result.messages.2.subject", "Done")
	expect(t, s.in(s.worker, "task-list --run", s.run), "result.tasks.0.status", "completed")
	expect(t, s.in(s.coordinator, "worker-release --dispatch", s.dispatch), "result.state", "retained", "result.reason", "no_owned_resource")
}

func TestClosingAWorkersTabEscalates(t *testing.T) {
	s := supervise(t, orcatest.Options{})
	s.worker.Close(t)
	expect(t, s.in(s.coordinator, "check --wait"), "result.messages.0.type", "escalation")
	expect(t, s.in(s.coordinator, "task-list"), "result.tasks.0.status", "ready")
	expect(t, s.in(s.coordinator, "worker-stop --dispatch", s.dispatch), "result.alreadySettled", "true", "result.state", "failed")
}

func TestTheLedgerAndTheBindingSurviveARestart(t *testing.T) {
	s := supervise(t, orcatest.Options{})
	key := "--retry-request " + uuid.NewString()
	first := at(s.in(s.coordinator, "task-create --spec Multiply", key), "result.task.id")
	s.box.Restart()
	expect(t, s.in(s.coordinator, "task-create --spec Multiply", key), "result.task.id", first, "result.mutation.replayed", "true")
	expect(t, s.in(s.coordinator, "task-create --spec Divide", key), "error.code", "request_mismatch")
	expect(t, s.in(s.coordinator, "worker-abandon --dispatch", s.dispatch), "result.state", "abandoned")
	expect(t, s.report(s.worker, s.task, "succeeded"), "error.code", "inactive_dispatch")
	s.in(s.coordinator, "run-create --objective Other")
	expect(t, s.in(s.coordinator, "check --run", s.run), "error.code", "consumer_fenced")
}

func TestNewerOrca(t *testing.T) {
	s := supervise(t, orcatest.Options{Version: orcatest.New})
	expect(t, orca(t, s.coordinator, "orchestration", "run-current"), "result.run.id", s.run, "_meta", "<nil>")
	expect(t, orca(t, s.coordinator, "skills", "get", "orchestration", "--references"), "references", "[recovery]")

	key := uuid.NewString()
	asked := s.in(s.worker, "ask --question Which? --retry-request", key)
	expect(t, asked, "result.answer", "<nil>", "result.timedOut", "false")
	expect(t, s.in(s.worker, "request-show --request", key), "result.state", "completed")
	expect(t, s.in(s.coordinator, "check"), "result.deliveryAcknowledged", "true", "result.count", "1")
	expect(t, s.in(s.coordinator, "check"), "result.count", "0")
	s.in(s.coordinator, "reply --body int --id", at(asked, "result.messageId"))
	expect(t, s.in(s.worker, "check"), "result.messages.0.body", "int")

	s.in(s.worker, "run-create --objective Nested")
	nested := at(s.in(s.worker, "task-create --spec More"), "result.task.id")
	expect(t, s.in(s.worker, "dispatch --task", nested, "--to", s.coordinator.Handle), "error.code", "nested_worker_depth_exceeded")

	prompt := []string{"terminal", "send", "--terminal", s.worker.Handle, "--text", "true", "--enter", "--retry-request", uuid.NewString()}
	orca(t, s.coordinator, prompt...)
	expect(t, orca(t, s.coordinator, append(prompt, "--wait-submit", "1")...), "result.send.prompt.stages", "[input_accepted]")
	if typed := s.box.Log(t).Typed(s.worker.Handle); typed != "true\r" {
		t.Errorf("a repeated prompt typed %q", typed)
	}
}

// pretendAgent sets the titles by which Orca knows an idle agent, and then one at work on the Task that it was typed.
const pretendAgent = `printf '\033]0;\317\200 - ready\007'; grep -m1 -A1 '=== TASK' >/dev/null; printf '\033]0;\342\240\213 \317\200 - busy\007'; cat` + "\r"

func TestWorkerStartTypesIntoAnAgent(t *testing.T) {
	s := supervise(t, orcatest.Options{Version: orcatest.Old, Window: true})
	agent := s.box.NewTab(t)
	task := at(s.in(s.coordinator, "task-create --spec Multiply"), "result.task.id")
	expect(t, s.in(s.coordinator, "worker-start --task", task, "--terminal", agent.Handle), "error.code", "agent_unconfigured")

	agent.Type(t, pretendAgent)
	orca(t, s.coordinator, "terminal", "wait", "--for", "tui-idle", "--terminal", agent.Handle)
	started := s.in(s.coordinator, "worker-start --task", task, "--terminal", agent.Handle)
	expect(t, started, "result.state", "ready")
	s.dispatch = at(started, "result.dispatchId")
	expect(t, s.report(agent, task, "succeeded"), "error.code", "dispatch_capability_invalid")
	expect(t, s.in(s.coordinator, "worker-stop --dispatch", s.dispatch), "result.state", "stop_unknown")

	s.coordinator.Type(t, pretendAgent)
	s.coordinator.WaitForText(t, "orca orchestration check --run "+s.run)
}
