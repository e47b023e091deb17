// Package problem is the one error type that reaches users: a stable code, the cause, and the next command.
package problem

import (
	"errors"
	"fmt"
)

// Kind says what the caller should do. Its value is the exit code.
type Kind int

// The kinds of problem.
const (
	KindFailed   Kind = 1 // failed, for certain
	KindInput    Kind = 2 // wrong usage or input
	KindQuestion Kind = 3 // the user or the coordinator must decide
	KindUnknown  Kind = 4 // the outcome is unknown; recover, do not repeat by other means
	KindNative   Kind = 5 // the caller's own mechanism applies; nothing was done
	KindPending  Kind = 6 // still pending; the work goes on
)

// Decider is who may answer a question.
type Decider string

// The deciders.
const (
	Coordinator Decider = "coordinator"
	User        Decider = "user"
)

// Problem is an error that says what to do about it.
type Problem struct {
	Kind    Kind     `json:"-"`
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Next    []string `json:"next,omitempty"` // an argv, never a shell line
	Decider Decider  `json:"decider,omitempty"`
	cause   error
}

func (p *Problem) Error() string { return p.Message }
func (p *Problem) Unwrap() error { return p.cause }

// Then names the orca-delegate command to run next.
func (p *Problem) Then(args ...string) *Problem {
	p.Next = append([]string{"orca-delegate"}, args...)
	return p
}

// New makes a problem. Like the constructors below, it formats as fmt.Errorf does, %w included.
func New(kind Kind, code, format string, args ...any) *Problem {
	cause := fmt.Errorf(format, args...)
	return &Problem{Kind: kind, Code: code, Message: cause.Error(), cause: cause}
}

// Failed reports a certain failure.
func Failed(code, format string, args ...any) *Problem { return New(KindFailed, code, format, args...) }

// Input reports wrong usage or input.
func Input(code, format string, args ...any) *Problem { return New(KindInput, code, format, args...) }

// Unknown reports an effect that may or may not have happened.
func Unknown(code, format string, args ...any) *Problem {
	return New(KindUnknown, code, format, args...)
}

// Pending reports work that goes on.
func Pending(code, format string, args ...any) *Problem {
	return New(KindPending, code, format, args...)
}

// Ask reports a decision that is not ours to make.
func Ask(decider Decider, code, format string, args ...any) *Problem {
	question := New(KindQuestion, code, format, args...)
	question.Decider = decider
	return question
}

// From returns the problem in err's chain, or a certain failure with err's text.
func From(err error) *Problem {
	if found, ok := errors.AsType[*Problem](err); ok {
		return found
	}
	return Failed("failed", "%w", err).Then("doctor")
}

// Is reports whether err's chain holds a problem with this code.
func Is(err error, code string) bool {
	found, ok := errors.AsType[*Problem](err)
	return ok && found.Code == code
}
