package orcacli

import (
	"slices"
	"strings"

	"orca-delegate/orcaclient/orcatest/simulator"
)

// command maps one command line to one RPC.
//
// In flags, a name ending in ! is required, # a number, ? a switch, and @ a worktree selector.
// A flag becomes the param of the same name in camel case.
type command struct {
	name    string
	method  string
	flags   string
	adjust  func(*invocation) error // changes the request where flags and params differ
	perform func(*invocation) error // replaces the RPC
}

func commands(version simulator.Version) []command {
	table := []command{
		{name: "status", perform: (*invocation).status},
		{name: "agent-context", perform: (*invocation).agentContext},
		{name: "skills get", flags: "topic full?", perform: (*invocation).guide},
		{name: "diagnostics memory", method: "diagnostics.memory"},
		{name: "repo add", method: "repo.add", flags: "path!"},
		{name: "worktree current", method: "worktree.show", adjust: (*invocation).inCurrentWorktree},
		{name: "worktree show", method: "worktree.show", flags: "worktree@!"},
		{name: "worktree list", method: "worktree.list", flags: "repo limit#"},
		{name: "worktree ps", method: "worktree.ps", flags: "limit#"},
		{name: "worktree create", method: "worktree.create", flags: "repo name! base-branch comment setup parent-worktree@ no-parent? activate?", adjust: (*invocation).inCurrentRepo},
		{name: "worktree rm", method: "worktree.rm", flags: "worktree@! force?"},
		{name: "terminal create", method: "terminal.create", flags: "worktree@ command title focus?", adjust: (*invocation).inCurrentWorktree},
		{name: "terminal list", method: "terminal.list", flags: "worktree@ limit# include-visual-layouts?"},
		{name: "terminal show", method: "terminal.show", flags: "terminal!"},
		{name: "terminal read", method: "terminal.read", flags: "terminal! cursor# limit# screen?"},
		{name: "terminal send", method: "terminal.send", flags: "terminal! text enter? interrupt?", adjust: (*invocation).asPrompt},
		{name: "terminal wait", method: "terminal.wait", flags: "terminal! for! timeout-ms#"},
		{name: "terminal switch", method: "terminal.focus", flags: "terminal!"},
		{name: "terminal rename", method: "terminal.rename", flags: "terminal! title"},
		{name: "terminal close", method: "terminal.close", flags: "terminal! tab?", adjust: (*invocation).wholeTab},
		orchestration("run-create", "objective! from retry-request", caller("from")),
		orchestration("run-use", "id! from retry-request", caller("from")),
		orchestration("run-current", "from", caller("from")),
		orchestration("run-show", "id!", nil),
		orchestration("run-list", "limit#", nil),
		orchestration("task-create", "spec! task-title display-name deps parent run from retry-request", caller("callerTerminalHandle")),
		orchestration("task-list", "status ready? brief? run from", caller("callerTerminalHandle")),
		orchestration("task-update", "id! status! result run from retry-request", caller("callerTerminalHandle")),
		orchestration("dispatch", "task! to! from run inject? return-preamble? retry-request", caller("from")),
		orchestration("dispatch-show", "task! preamble? from", nil),
		orchestration("check", "terminal run ack unread? peek? all? types wait? timeout-ms# retry-request", (*invocation).ownMailbox),
		orchestration("inbox", "limit# terminal full?", nil),
		orchestration("send", "to run from subject! body type priority thread-id payload task-id dispatch-id dispatch-capability outcome files-modified report-path phase retry-request", (*invocation).asMessage),
		orchestration("ask", "question resume options dispatch-capability timeout-ms# from run retry-request", (*invocation).fromOwnHandle),
		orchestration("reply", "id! body! run from retry-request", (*invocation).fromOwnHandle),
		orchestration("worker-start", "task! terminal agent worktree timeout-ms# run from retry-request", caller("from")),
		orchestration("worker-list", "", nil),
		orchestration("worker-show", "dispatch!", nil),
		orchestration("worker-retain", "dispatch! retry-request", nil),
		orchestration("worker-release", "dispatch! retry-request", nil),
		orchestration("worker-stop", "dispatch! retry-request", nil),
		orchestration("worker-abandon", "dispatch! retry-request", nil),
	}
	if version == simulator.Old {
		return table
	}
	table = append(table,
		orchestration("request-show", "request!", nil),
		command{name: "orchestration worker-keep-open", method: "orchestration.workerRetain", flags: "dispatch! retry-request"},
	)
	added := map[string]string{
		"skills get":                 "references? reference",
		"terminal send":              "wait-submit# retry-request",
		"orchestration worker-start": "keep-open?",
	}
	for i := range table {
		c := &table[i]
		c.flags += " " + added[c.name]
		if c.isOrchestration() && !c.accepts("full") {
			c.flags += " full?"
		}
	}
	return table
}

// aliases gives other names for commands.
func aliases() map[string]string {
	return map[string]string{"terminal focus": "terminal switch", "skills show": "skills get", "worktree remove": "worktree rm"}
}

func orchestration(name, flags string, adjust func(*invocation) error) command {
	return command{name: "orchestration " + name, method: "orchestration." + camelCase(name), flags: flags, adjust: adjust}
}

func (c command) isOrchestration() bool { return strings.HasPrefix(c.name, "orchestration ") }

// flagKinds returns the marks of each flag, the global ones included.
func (c command) flagKinds() map[string]string {
	kinds := map[string]string{}
	for flag := range strings.FieldsSeq("help? json? pairing-code environment " + c.flags) {
		name := strings.TrimRight(flag, "!#?@")
		kinds[name] = flag[len(name):]
	}
	return kinds
}

func (c command) accepts(flag string) bool {
	_, known := c.flagKinds()[flag]
	return known
}

func (c command) flagNames() []string {
	var names []string
	for name := range c.flagKinds() {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (c command) usage() string {
	return "orca " + c.name + " [--" + strings.Join(c.flagNames(), "] [--") + "]"
}

func camelCase(name string) string {
	words := strings.Split(name, "-")
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}
