//go:build linux

package campaign_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"orca-delegate/specialists/runners/modeltest"
)

// The kinds of violation.
const (
	duplicate    = "duplicates"
	lost         = "lost endings"
	falseReceipt = "false receipts"
	redelivered  = "endings delivered again"
	typed        = "typed bytes"
	stuck        = "stuck"
	leftOver     = "processes left over"
)

var violationKinds = []string{duplicate, lost, falseReceipt, redelivered, typed, stuck, leftOver}

type violation struct {
	kind, lane, what string
}

// story is what was seen of one op: by the model, and on its caller's standard output. None of it is from the journal.
type story struct {
	op
	lane *laneState

	prompts  int
	retries  []string
	arrived  chan struct{} // closed at the first prompt
	struck   chan struct{} // closed once the fault is done; the model's answer waits for it
	step     int           // of the model's turn
	answered bool          // the model gave its final answer

	started bool   // a receipt said turn_started
	refused bool   // a call said that it failed for certain
	ending  string // as it was delivered
	text    string
}

// isRetry knows a plan's next attempt by the failure that it cites. The same one twice is a duplicate.
func (s *story) isRetry(prompt string) bool {
	fullDisk := strings.Contains(prompt, "could not save") || strings.Contains(prompt, "ENOSPC")
	return s.lane.kind == "plan" && s.prompts > 0 && fullDisk && !slices.Contains(s.retries, prompt)
}

// delivery is one printed report.
type delivery struct {
	ended    time.Time
	recorded bool // nothing kept its call from recording it
}

// history is the observer. Its mutex guards the stories too.
type history struct {
	sync.Mutex
	stories    map[int]*story
	deliveries map[string][]delivery // by the report's path
	violations []violation
	counts     map[string]int
	diskFilled atomic.Bool
}

func (h *history) violate(kind string, l *laneState, format string, args ...any) {
	h.Lock()
	defer h.Unlock()
	h.violateHeld(kind, l, format, args...)
}

func (h *history) violateHeld(kind string, l *laneState, format string, args ...any) {
	found := violation{kind: kind, what: fmt.Sprintf(format, args...)}
	if l != nil {
		found.lane = l.name
	}
	if !slices.Contains(h.violations, found) {
		h.violations = append(h.violations, found)
	}
}

func (h *history) count(what string) { h.with(func() { h.counts[what]++ }) }

func (h *history) with(change func()) {
	h.Lock()
	defer h.Unlock()
	change()
}

var marker = regexp.MustCompile(`\[\[op (\d+)\]\]`)

func answerTo(id int) string {
	return fmt.Sprintf("The answer to op %d.\n\nEvidence: this answer.\n\nSTATUS: done", id)
}

func replyTo(question string) string { return "Reply to: " + question }

// script is the model. It asks two questions if the op has any, gives its status if it must, and answers.
func (h *history) script(r modeltest.Request) modeltest.Reply {
	h.Lock()
	defer h.Unlock()
	markers := marker.FindStringSubmatch(r.LastUser)
	if len(markers) == 0 {
		h.violateHeld(typed, nil, "the model got a prompt that nobody sent: %.200q", r.LastUser)
		return modeltest.Reply{Text: "What?"}
	}
	id, _ := strconv.Atoi(markers[1])
	s := h.stories[id]
	question := func() string { return fmt.Sprintf("Question %d of op %d?", s.step+1, id) }
	asking := func() bool { return s.asks && s.step < 2 && slices.Contains(r.Tools, "ask") }
	switch result := strings.Join(r.ToolResults, ""); {
	case len(r.ToolResults) == 0 && s.isRetry(r.LastUser):
		s.retries, s.step = append(s.retries, r.LastUser), 0
		h.counts["plan steps tried again, with the full disk as the reason"]++
	case len(r.ToolResults) == 0:
		if s.prompts, s.step = s.prompts+1, 0; s.prompts == 1 {
			close(s.arrived)
		}
	case strings.Contains(result, "journal"): // the tool failed, so it is called again
	case asking() && strings.Contains(result, replyTo("")) && !strings.Contains(result, replyTo(question())):
		h.violateHeld(duplicate, s.lane, "%q got %q", question(), result)
		s.step++
	case asking():
		s.step++
	default:
		s.step = 3
	}
	reply := modeltest.Reply{Text: answerTo(id)}
	switch {
	case asking():
		reply = modeltest.Tool("ask", map[string]any{"question": question()})
	case s.step < 3 && (s.lane.kind == "supervised" || s.lane.kind == "plan") && slices.Contains(r.Tools, "finish"):
		reply = modeltest.Tool("finish", map[string]any{"status": "done", "summary": "It is done."})
	default:
		s.answered = true
	}
	if s.fault.inTurn {
		reply.Hold = s.struck
	}
	return reply
}

// delivered notes a printed report. One that a wait picked by itself must not have been delivered before that wait began.
func (h *history) delivered(l *laneState, path string, began time.Time, picked bool, now delivery) {
	h.Lock()
	defer h.Unlock()
	for _, earlier := range h.deliveries[path] {
		if !picked || !earlier.ended.Before(began) {
			continue
		}
		if earlier.recorded {
			h.violateHeld(redelivered, l, "%s was delivered, and a later wait gave it again", path)
		}
		h.counts["endings printed again after a call could not record them"]++
	}
	h.deliveries[path] = append(h.deliveries[path], now)
}

// judge compares what each caller was told with what the model saw.
func (h *history) judge() {
	h.Lock()
	defer h.Unlock()
	for id, s := range h.stories {
		harmed, finished := s.lane.harmed.Load(), s.ending == "completed" || s.ending == "unreported"
		switch {
		case s.prompts > 1:
			h.violateHeld(duplicate, s.lane, "op %d was prompted %d times", id, s.prompts)
		case s.refused && s.prompts > 0:
			h.violateHeld(falseReceipt, s.lane, "op %d was said to have failed for certain, and ran", id)
		case s.refused:
			h.counts["ended: failed for certain, and never ran"]++
		case s.ending == "" && s.prompts == 0 && s.started:
			h.violateHeld(falseReceipt, s.lane, "op %d was said to be accepted, and the model never saw it", id)
		case s.ending == "":
			h.violateHeld(lost, s.lane, "op %d has no ending, after %d prompts", id, s.prompts)
		case finished && (!s.answered || s.text != answerTo(id)):
			h.violateHeld(falseReceipt, s.lane, "op %d ended as %s with %q; the model answered: %t", id, s.ending, s.text, s.answered)
		case s.started && s.prompts == 0 && !harmed: // an agent can be killed between recording a brief and sending it
			h.violateHeld(falseReceipt, s.lane, "the turn of op %d was said to have started, and the model never saw it", id)
		case s.ending == "failed" && h.diskFilled.Load(): // Pi keeps its sessions on that disk too
			h.counts["ended: failed"]++
		case s.ending != "completed" && !harmed:
			h.violateHeld(lost, s.lane, "op %d ended as %s, although nothing was done to its agent", id, s.ending)
		default:
			h.counts["ended: "+s.ending]++
		}
	}
}
