package delegatetest

import (
	"strconv"
	"strings"
	"sync"

	"orca-delegate/specialists/runners/modeltest"
)

// Director is a script that takes its steps from the last line of each prompt, separated by " ; ":
//
//	sh COMMAND, write PATH, finish STATUS [FILE], ask QUESTION   call a tool, and go on to the next step
//	say TEXT, big BYTES, error, cut, empty, hold GATE            end the turn; hold first waits for Open(GATE)
//	pause GATE                                                   call a harmless tool once Open(GATE) is called
//
// After the last step it answers with the last tool's result. A line that is no step is echoed.
type Director struct {
	mutex sync.Mutex
	steps map[string]int
	gates map[string]chan struct{}
}

// Open lets every turn that waits at a gate go on, now and later.
func (d *Director) Open(gate string) { close(d.gate(gate)) }

func (d *Director) gate(name string) chan struct{} {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.gates == nil {
		d.gates = map[string]chan struct{}{}
	}
	if d.gates[name] == nil {
		d.gates[name] = make(chan struct{})
	}
	return d.gates[name]
}

func (d *Director) position(r modeltest.Request) int {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.steps == nil {
		d.steps = map[string]int{}
	}
	turn := r.System + r.LastUser
	if d.steps[turn]++; len(r.ToolResults) == 0 {
		d.steps[turn] = 0
	}
	return d.steps[turn]
}

// Script answers one request.
func (d *Director) Script(r modeltest.Request) modeltest.Reply {
	prompt := strings.TrimSpace(r.LastUser)
	steps, position := strings.Split(prompt[strings.LastIndex(prompt, "\n")+1:], " ; "), d.position(r)
	if position >= len(steps) {
		return modeltest.Reply{Text: "result: " + strings.Join(r.ToolResults, "")}
	}
	switch verb, rest, _ := strings.Cut(steps[position], " "); verb {
	case "sh":
		return r.Shell(rest)
	case "write":
		return r.Write(rest, "written")
	case "finish":
		words := strings.Fields(rest)
		return modeltest.Tool("finish", map[string]any{"status": words[0], "summary": "my summary", "file": words[1:]})
	case "ask":
		return modeltest.Tool("ask", map[string]any{"question": rest})
	case "say":
		return modeltest.Reply{Text: strings.ReplaceAll(rest, `\n`, "\n")}
	case "big":
		size, _ := strconv.Atoi(rest)
		return modeltest.Reply{Text: Findings(size)}
	case "error":
		return modeltest.Reply{Status: 400, Text: "the provider said no"}
	case "cut":
		return modeltest.Reply{Text: "half an ans", Cut: true}
	case "empty":
		return modeltest.Reply{}
	case "hold":
		return modeltest.Reply{Text: "held at " + rest, Hold: d.gate(rest)}
	case "pause":
		reply := r.Shell("true")
		reply.Hold = d.gate(rest)
		return reply
	}
	return Echo(r)
}

// Findings is a report of about this many bytes, as a list of distinct items.
func Findings(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		text.WriteString("- Finding " + strconv.Itoa(i) + ": the handler in module " + strconv.Itoa(i*7919) + " keeps its own copy of the session.\n")
	}
	return text.String()
}
