package orcaclient

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
)

// Outcome says whether a failed call can have taken effect.
type Outcome string

// The outcomes of a failure.
const (
	NotSent Outcome = "not_sent" // Orca never saw the request
	Refused Outcome = "refused"  // Orca answered that it did not do it
	Unknown Outcome = "unknown"  // it may have happened; repeat only under the same request id
)

// The codes that this package gives. Any other code is Orca's own, such as "terminal_handle_stale".
const (
	CodeNoExecutable = "orca_not_found"
	CodeNotRunning   = "orca_not_running"
	CodeDenied       = "orca_access_denied"
	CodeUnsupported  = "orca_unsupported"
	CodeLost         = "orca_connection_lost"
	CodeTimeout      = "orca_timeout"
	CodeBadReply     = "orca_bad_reply"
	CodeTooLarge     = "request_too_large"
	CodeNoTerminal   = "terminal_not_found"
)

// Error is a failed call.
type Error struct {
	Outcome Outcome
	Problem *problem.Problem

	transient bool // another attempt may fare better
}

func (e *Error) Error() string { return e.Problem.Message }
func (e *Error) Unwrap() error { return e.Problem }

// OutcomeOf classifies err. It is empty for nil, and Unknown for an error from elsewhere.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return ""
	}
	return asError(err).Outcome
}

// CodeOf returns err's code, Orca's own where Orca gave one. It is empty for nil.
func CodeOf(err error) string {
	if err == nil {
		return ""
	}
	return problem.From(err).Code
}

// IsPassing reports whether the same call may succeed later: Orca is away or busy, has lost sight of a terminal,
// or did not answer. A mutation is repeated under its request id.
func IsPassing(err error) bool {
	if err == nil || slices.Contains([]string{CodeDenied, CodeUnsupported, CodeTooLarge, CodeNoExecutable}, CodeOf(err)) {
		return false
	}
	return asError(err).transient || OutcomeOf(err) != Refused || IsGone(err)
}

func asError(err error) *Error {
	if found, ok := errors.AsType[*Error](err); ok {
		return found
	}
	return &Error{Outcome: Unknown, Problem: problem.From(err)}
}

func notSent(p *problem.Problem) *Error { return &Error{Outcome: NotSent, Problem: p} }

func failed(outcome Outcome, code, format string, args ...any) *Error {
	if outcome == Unknown {
		return &Error{Outcome: outcome, Problem: problem.Unknown(code, format, args...).Then("recover")}
	}
	return &Error{Outcome: outcome, Problem: problem.Failed(code, format, args...).Then("doctor")}
}

func (e *Error) retryable() *Error {
	e.transient = true
	return e
}

func notRunning(detail string) *Error {
	return failed(NotSent, CodeNotRunning, "Orca is not running (%s); start Orca and try again", detail)
}

func denied(cause error) *Error {
	return failed(NotSent, CodeDenied, "access to Orca was denied (%w); Orca may well be running, so run this outside the sandbox, as the user who runs Orca", cause)
}

func lost(cause error) *Error {
	return failed(Unknown, CodeLost, "the connection to Orca ended before it answered: %w", cause).retryable()
}

func badReply(format string, args ...any) *Error {
	return failed(Unknown, CodeBadReply, "Orca's answer cannot be used: "+format, args...)
}

func unwritable(cause error) *Error {
	return failed(NotSent, "home_unwritable", "cannot keep Orca's cache and lock files: %w; set ORCA_DELEGATE_HOME to a writable folder", cause)
}

// wireError is a failure as Orca states it.
type wireError struct {
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data"`
}

// classify believes in a refusal only where Orca is known to give it before any effect.
func (w wireError) classify() *Error {
	var data struct {
		EffectsApplied  *bool  `json:"effectsApplied"`
		DeliveryOutcome string `json:"deliveryOutcome"`
	}
	_ = json.Unmarshal(w.Data, &data) // data has no fixed shape, and both fields are optional
	code := w.Code
	if code == "runtime_error" && w.Message != "" && strings.Trim(w.Message, "abcdefghijklmnopqrstuvwxyz_") == "" {
		code = w.Message // the catch-all carries the real code as its message
	}
	switch code {
	case "unauthorized", "forbidden", "runtime_access_denied":
		refusal := denied(errors.New(w.Message))
		refusal.Outcome = Refused
		return refusal
	case "runtime_busy":
		return failed(Refused, code, "Orca is busy with other clients: %s", w.Message).retryable()
	case "relay_quota_exceeded": // one code for a relay that is full, which passes, and a message that will never fit
		if strings.Contains(w.Message, "cannot exceed") {
			return failed(Refused, CodeTooLarge, "Orca refused: %s", w.Message)
		}
	case "runtime_timeout":
		return failed(Unknown, CodeTimeout, "Orca did not answer in time: %s", w.Message)
	case "runtime_unavailable", "remote_runtime_unavailable":
		if strings.HasPrefix(w.Message, "Could not read Orca runtime metadata") {
			return notRunning("it has left no runtime file")
		}
		return lost(errors.New(w.Message))
	}
	noEffect := data.EffectsApplied != nil && !*data.EffectsApplied
	if data.DeliveryOutcome == "" && (noEffect || isRefusal(code)) {
		return failed(Refused, code, "Orca refused: %s", inWords(w.Message))
	}
	return failed(Unknown, code, "Orca failed: %s", w.Message)
}

// inWords explains the common refusals whose message is only their code.
func inWords(message string) string {
	switch message {
	case "terminal_handle_stale", "terminal_gone", CodeNoTerminal:
		return "it knows no such terminal; the tab may have been closed"
	case "terminal_exited", "terminal_not_writable":
		return "the terminal takes no input; its shell may have exited"
	case "selector_not_found", "repo_not_found":
		return "it has no such workspace; add the folder to Orca, or choose one from `orca worktree list`"
	case "selector_ambiguous":
		return "several workspaces match; name one by its id, from `orca worktree list`"
	case "timeout":
		return "the wait ran out of time"
	}
	return message
}

func isRefusal(code string) bool {
	// Orca answers tab_not_found after it has closed the terminal.
	return strings.HasSuffix(code, "_not_found") && code != "tab_not_found" || slices.Contains([]string{
		"bad_request", "request_too_large", "method_not_supported", "invalid_argument", "incompatible_runtime",
		"unsupported_over_ssh", "orchestration_migration_required", "request_mismatch", "mutation_ledger_full",
		"selector_ambiguous", "worktree_id_requires_full_path", "worktree_host_unresolved", "timeout",
		"terminal_handle_stale", "terminal_gone", "terminal_exited", "terminal_not_writable", "terminal_tab_pinned",
		"run_required", "consumer_fenced", "stable_pane_required", "no_active_sender_terminal", "task_not_startable",
		"terminal_worktree_mismatch", "agent_unconfigured", "nested_worker_depth_exceeded", "waiter_exists",
		"stale_delivery", "dispatch_inactive", "dispatch_capability_invalid", "answer_conflict", "sender_not_assignee",
		"invalid_payload", "invalid_outcome", "missing_task_id", "missing_dispatch_id", "unknown_task",
		"unknown_dispatch", "task_dispatch_mismatch", "inactive_dispatch", "stale_dispatch", "server_required",
		"capability_unsupported", "worktree_not_found_on_server", "agent_server_route_refused", "mailbox_is_local",
	}, code)
}
