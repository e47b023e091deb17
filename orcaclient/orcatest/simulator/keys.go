package simulator

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"orca-delegate/orcaclient/orcatest/console"
	"orca-delegate/orcaclient/orcatest/wire"
)

// enterDelay separates text from its Enter, which an agent would otherwise take as part of a paste.
const enterDelay = 500 * time.Millisecond

// agentStatus reads the title that the tab's program set, Orca's first source. It is empty for no agent.
func (t *terminal) agentStatus() string {
	title := t.console.Output().Title
	isSpinner := func(r rune) bool { return r >= '⠁' && r <= '⣿' }
	isPiAtWork := func(row string) bool {
		return strings.ContainsFunc(row, isSpinner) && strings.Contains(row, " Working")
	}
	words := strings.Fields(strings.ToLower(title))
	isAgent := func(word string) bool {
		return slices.Contains([]string{"π", "pi", "✳", "claude", "codex", "opencode", "gemini"}, word)
	}
	switch {
	case !t.live():
		return ""
	case strings.ContainsFunc(title, isSpinner):
		return "working"
	case !slices.ContainsFunc(words, isAgent):
		return ""
	case strings.Contains(title, "action required"):
		return "permission"
	case slices.ContainsFunc(t.console.Screen(), isPiAtWork):
		return "working" // Pi's title gets its spinner from an extension that only real Orca installs.
	}
	return "idle"
}

// agentWait says whether the agent needs a person.
func (t *terminal) agentWait() object {
	if t.agentStatus() != "permission" {
		return nil
	}
	return object{"source": "title"}
}

func (r *Runtime) agentStatus(_ *call, t *terminal) (object, error) {
	status := t.agentStatus()
	return object{"agentStatus": object{"handle": t.handle, "isRunningAgent": status != "", "status": nullable(status)}}, nil
}

func (r *Runtime) isRunningAgent(c *call) (object, error) {
	t, err := r.findTerminal(c, c.Params.Text("terminal"))
	return object{"isRunningAgent": err == nil && t.agentStatus() != ""}, nil
}

func (r *Runtime) inspectProcess(_ *call, t *terminal) (object, error) {
	return object{"process": object{"foregroundProcess": nullable(t.console.Foreground())}}, nil
}

// typeKeys writes text, pauses, and writes the keys that submit or interrupt it.
func (r *Runtime) typeKeys(c *call, t *terminal, text, suffix string) (err error) {
	write := func(keys string) {
		if keys == "" || err != nil {
			return
		}
		if !c.harness {
			r.record(Entry{Kind: Typed, Terminal: t.handle, Text: keys})
		}
		r.unlocked(func() {
			if t.console.Type(keys) != nil {
				err = wire.Bare("terminal_not_writable")
			}
		})
	}
	write(text)
	if text != "" && suffix != "" {
		r.unlocked(func() { time.Sleep(enterDelay) })
	}
	write(suffix)
	return err
}

func (r *Runtime) sendKeys(c *call, t *terminal) (object, error) {
	if !t.live() {
		return nil, wire.Bare("terminal_not_writable")
	}
	text, suffix := c.Params.Text("text"), ""
	if c.Params.Bool("enter") {
		suffix += "\r"
	}
	if c.Params.Bool("interrupt") {
		suffix += "\x03"
	}
	sent := object{"handle": t.handle, "accepted": false, "bytesWritten": 0}
	if c.Params.Text("requireAgentStatus") == "sendable" {
		if text != "" && suffix != "" {
			return object{"send": sent}, nil
		}
		if reason, refused := map[string]string{"": "no-agent", "permission": "permission"}[t.agentStatus()]; refused {
			sent["refusedReason"] = reason
			return object{"send": sent}, nil
		}
	}
	if err := r.typeKeys(c, t, text, suffix); err != nil {
		return nil, err
	}
	sent["accepted"], sent["bytesWritten"] = true, len(text+suffix)
	if r.isReceiptedPrompt(c) {
		// These are the stages that Orca gives for Pi, whose turns it cannot observe.
		sent["prompt"] = object{
			"requestId": c.RequestID, "stages": []string{"input_accepted"}, "provider": "unsupported",
			"observation": "unsupported", "processIncarnation": t.incarnation, "generation": 1, "baselineWorkingSequence": 0,
		}
	}
	return object{"send": sent}, nil
}

func (r *Runtime) isReceiptedPrompt(c *call) bool {
	return r.config.Version == New && c.Method == "terminal.send" && c.RequestID != "" &&
		c.Params.Bool("agentPrompt") && c.Params.Bool("enter") && !c.Params.Bool("interrupt")
}

func (r *Runtime) waitForTerminal(c *call, t *terminal) (object, error) {
	condition := c.Params.Text("for")
	ready, patience := func() bool { return !t.live() }, forever
	switch condition {
	case "exit":
	case "tui-idle":
		patience = 5 * time.Minute
		ready = func() bool { return !t.live() || t.agentStatus() == "idle" || t.agentStatus() == "permission" }
	default:
		return nil, wire.Errorf("invalid_argument", "Invalid --for value. Supported: exit, tui-idle")
	}
	if !r.await(c.ctx, c.timeout(patience), ready) {
		return nil, wire.Bare("timeout")
	}
	outcome := object{"handle": t.handle, "condition": condition, "satisfied": true, "status": "running", "exitCode": nil}
	switch {
	case !t.live() && condition != "exit":
		return nil, wire.Bare("terminal_exited")
	case !t.live():
		outcome["status"], outcome["exitCode"], outcome["exitCause"] = "exited", t.exitCause()["exitCode"], t.exitCause()
	case t.agentStatus() == "permission":
		outcome["satisfied"], outcome["blockedReason"] = false, "agent-approval-prompt"
	}
	return object{"wait": outcome}, nil
}

func (r *Runtime) readTerminal(c *call, t *terminal) (object, error) {
	status, output := "exited", console.Output{}
	if t.live() {
		status, output = "running", t.console.Output()
	}
	limit, latest := c.limit(120), output.Dropped+len(output.Lines)
	source, next, available := "stream", latest, visibleLines(output)
	tail := lastLines(available, limit)
	cursor := c.Params.Int("cursor", -1)
	if cursor >= 0 {
		start := min(max(cursor-output.Dropped, 0), len(output.Lines))
		available = output.Lines[start:]
		tail = available[:min(limit, len(available))]
		next = output.Dropped + start + len(tail)
	} else if c.Params.Bool("screen") && t.live() {
		source, tail = "screen", lastLines(t.console.Screen(), limit)
	}
	return object{"terminal": object{
		"handle": t.handle, "status": status, "source": source, "tail": append([]string{}, tail...), "returnedLineCount": len(tail),
		"truncated": cursor < output.Dropped && output.Dropped > 0, "limited": len(tail) < len(available),
		"oldestCursor": strconv.Itoa(output.Dropped), "nextCursor": strconv.Itoa(next), "latestCursor": strconv.Itoa(latest),
	}}, nil
}

func visibleLines(output console.Output) []string {
	if output.Partial == "" {
		return output.Lines
	}
	return append(output.Lines, output.Partial)
}

func lastLines(lines []string, count int) []string { return lines[max(len(lines)-count, 0):] }
