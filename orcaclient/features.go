package orcaclient

import (
	"cmp"
	"slices"
	"strings"
)

// Feature is something that only some Orcas offer. Its value reads well in a message.
type Feature string

// The features.
const (
	Terminals          Feature = "terminal tabs"
	ScreenReads        Feature = "screen reads"
	RepeatableCreate   Feature = "repeatable terminal creation"
	RepeatableWorktree Feature = "repeatable worktree creation"
	Orchestration      Feature = "Runs, Tasks and Dispatches"
	PlainDispatch      Feature = "dispatch without typing"
	Federation         Feature = "workers on another runtime"
	FederatedMail      Feature = "mail to a worker on another runtime"
	GuideReferences    Feature = "guide references"
	SendReceipts       Feature = "send receipts"
	RequestLookup      Feature = "request lookup"
	AutoRelease        Feature = "automatic release of workers"
	NestingLimit       Feature = "a limit on workers that start workers"
	AskReturnsAtOnce   Feature = "non-blocking questions"
)

// test is how a feature shows: in the executable's schema, in the runtime's capabilities, or in both.
type test struct {
	command    string
	flags      []string
	capability string
}

func (f Feature) test() (test, bool) {
	const contract = "orchestration.contract.v1"
	switch f {
	case Terminals:
		return test{"terminal create", []string{"worktree", "command", "title"}, ""}, true
	case ScreenReads:
		return test{"terminal read", []string{"screen"}, ""}, true
	case RepeatableCreate:
		return test{"terminal create", nil, "terminal.create-idempotency.v2"}, true
	case RepeatableWorktree:
		return test{"worktree create", nil, "worktree.create-idempotency.v1"}, true
	case Orchestration:
		return test{"orchestration run-create", []string{"retry-request"}, contract}, true
	case PlainDispatch:
		return test{"orchestration dispatch", []string{"return-preamble"}, contract}, true
	case Federation:
		return test{"orchestration worker-start", []string{"on"}, "orchestration.federation.v1"}, true
	case FederatedMail:
		return test{"orchestration send", nil, "orchestration.federation-control-mail.v1"}, true
	case GuideReferences:
		return test{"skills get", []string{"references", "reference"}, ""}, true
	case SendReceipts:
		return test{"terminal send", []string{"wait-submit", "retry-request"}, "terminal.prompt-delivery.v1"}, true
	case RequestLookup:
		return test{"orchestration request-show", nil, contract}, true
	case AutoRelease, NestingLimit: // the limit has no capability of its own, and came before this one
		return test{"orchestration worker-start", nil, "orchestration.worker-auto-release.v1"}, true
	case AskReturnsAtOnce:
		return test{"orchestration ask", nil, "orchestration.ask-returns-at-once.v1"}, true
	}
	return test{}, false
}

// Supports reports whether both the executable and the runtime offer the feature. It makes no call.
func (c *Client) Supports(feature Feature) bool { return c.facts().supports(feature) }

// Require fails unless Orca was up when last asked and offers every feature. It makes no call.
func (c *Client) Require(features ...Feature) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.down, c.known.require(features))
}

func (d digest) offers(command string, flags ...string) bool {
	offered, ok := d.Commands[command]
	for _, flag := range flags {
		ok = ok && slices.Contains(strings.Fields(offered), flag)
	}
	return ok
}

func (d digest) supports(feature Feature) bool {
	t, ok := feature.test()
	return ok && d.offers(t.command, t.flags...) && (t.capability == "" || slices.Contains(d.Runtime.Capabilities, t.capability))
}

func (d digest) require(features []Feature) error {
	for _, feature := range features {
		if !d.supports(feature) {
			return d.lacks(string(feature))
		}
	}
	return nil
}

func (d digest) lacks(what string) *Error {
	return failed(NotSent, CodeUnsupported, "this Orca (%s) does not offer %s; update Orca", cmp.Or(d.Runtime.AppVersion, "version unknown"), what)
}

// admit refuses a call that the executable does not describe, whichever transport would carry it.
func (d digest) admit(request call) error {
	if d.PreGuide {
		if slices.Contains([]string{"status", "worktree ps", "terminal list"}, request.command) {
			return nil
		}
		return d.lacks("guides, without which only its status and lists are read")
	}
	if request.command != "" && request.command != "status" && !d.offers(request.command) {
		return d.lacks("`" + request.command + "`")
	}
	if strings.HasPrefix(request.method, "orchestration.") && !d.supports(Orchestration) {
		return d.lacks(string(Orchestration))
	}
	return d.require(request.needs)
}
