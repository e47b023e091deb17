//go:build linux

package campaign_test

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"orca-delegate/specialists"
)

// manual hands work over as Orca's guide says: create a terminal, wait for its agent, send, wait, read.
type manual struct {
	*caller
	handle string
}

type orcaOutput struct {
	OK     bool
	Error  struct{ Code string }
	Result struct {
		Terminal struct {
			Handle string
			Tail   []string
		}
	}
}

// orca makes a call with a plain retry on error.
func (m *manual) orca(args ...string) (out orcaOutput) {
	for range 5 {
		result := m.run(nil, slices.Concat([]string{"orca", "terminal"}, args, []string{"--json"})...)
		m.count("calls")
		out = orcaOutput{}
		_ = json.Unmarshal([]byte(result.Stdout), &out) // a killed call prints nothing
		m.note("%.100q: exit %d %s", args, result.Exit, out.Error.Code)
		if out.OK || out.Error.Code == "timeout" || strings.HasPrefix(out.Error.Code, "terminal_") {
			break
		}
		m.awaitOrca() // it is as patient with a restart as the other caller
	}
	return out
}

func (m *manual) idle() bool {
	return m.orca("wait", "--terminal", m.handle, "--for", "tui-idle", "--timeout-ms", "60000").OK
}

func (m *manual) perform(s *story) {
	if m.handle == "" {
		// The variable only lets the faults find the agent.
		command := specialists.SpecialistVariable + "=manual" + tag(m.lane.name) + " pi"
		m.handle = m.orca("create", "--worktree", "active", "--title", m.lane.name, "--command", command).Result.Terminal.Handle
		if agents := m.idle(); agents && len(m.table.of(m.lane.name, "agent")) > 1 {
			m.violate(duplicate, m.lane, "op %d has two agents", s.id)
		} else if !agents {
			m.with(func() { s.refused = true })
			m.tidy()
			return
		}
	}
	if s.fault.kind == doubledCall {
		m.count("not applied: " + doubledCall)
	}
	if len(m.table.of(m.lane.name, "agent")) == 0 && m.orca("show", "--terminal", m.handle).OK {
		m.violate(typed, m.lane, "the brief of op %d goes to a terminal with no agent", s.id)
	}
	sent := m.orca("send", "--terminal", m.handle, "--text", s.brief(), "--enter").OK
	m.with(func() { s.started, s.refused = sent, !sent })
	// The agent can still count as idle just after a send, so a read that shows no answer is tried again.
	for range 5 {
		if !sent || !m.idle() {
			break
		}
		screen := strings.Join(m.orca("read", "--terminal", m.handle, "--screen").Result.Terminal.Tail, "\n")
		if firstLine, _, _ := strings.Cut(answerTo(s.id), "\n"); strings.Contains(screen, firstLine) {
			m.with(func() { s.ending, s.text = "completed", answerTo(s.id) })
			return
		}
		time.Sleep(time.Second)
	}
	m.with(func() {
		if sent && s.prompts > 0 && m.lane.harmed.Load() { // the caller has seen that no answer comes, which is an ending
			s.ending = "no answer"
		}
	})
	m.tidy()
}

func (m *manual) tidy() {
	if m.handle != "" {
		m.orca("close", "--terminal", m.handle)
	}
	kill(m.table.of(m.lane.name, "agent"))
	m.handle = ""
}
