package simulator

import (
	"context"
	"time"

	"orca-delegate/orcaclient/orcatest/wire"
)

const (
	mostLongPolls = 16
	mostAsks      = 8
)

// call is a request being served. Its context ends with its connection.
type call struct {
	wire.Request
	ctx     context.Context
	client  string // "local", or the paired device
	harness bool   // it came from a test's own hands, which no fault or log sees
}

func (c *call) limit(fallback int) int { return max(c.Params.Int("limit", fallback), 1) }

func (c *call) timeout(fallback time.Duration) time.Duration {
	if milliseconds := c.Params.Int("timeoutMs", 0); milliseconds > 0 {
		return time.Duration(milliseconds) * time.Millisecond
	}
	return fallback
}

func (c *call) isLongPoll() bool {
	return c.Method == "terminal.wait" || c.Method == "orchestration.ask" || c.Method == "orchestration.check" && c.Params.Bool("wait")
}

// method is one RPC. Its handler runs under the runtime's lock.
type method struct {
	handle   func(*Runtime, *call) (object, error)
	required []string
}

func methods(version Version) map[string]method {
	rpc := func(handle func(*Runtime, *call) (object, error), required ...string) method {
		return method{handle, required}
	}
	table := map[string]method{
		"status.get":              rpc((*Runtime).status),
		"diagnostics.memory":      rpc((*Runtime).memory),
		"repo.add":                rpc((*Runtime).addRepo, "path"),
		"worktree.show":           rpc((*Runtime).showWorktree, "worktree"),
		"worktree.list":           rpc((*Runtime).listWorktrees),
		"worktree.ps":             rpc((*Runtime).worktreeActivity),
		"worktree.create":         rpc((*Runtime).createWorktree, "repo", "name"),
		"worktree.rm":             rpc((*Runtime).removeWorktree, "worktree"),
		"terminal.create":         rpc((*Runtime).createTerminal, "worktree"),
		"terminal.list":           rpc((*Runtime).listTerminals),
		"terminal.resolvePane":    rpc((*Runtime).resolvePane, "paneKey"),
		"terminal.show":           onTerminal((*Runtime).showTerminal),
		"terminal.split":          onTerminal((*Runtime).splitTerminal),
		"terminal.read":           onTerminal((*Runtime).readTerminal),
		"terminal.send":           onTerminal((*Runtime).sendKeys),
		"terminal.wait":           onTerminal((*Runtime).waitForTerminal),
		"terminal.focus":          onTerminal((*Runtime).focusTerminal),
		"terminal.rename":         onTerminal((*Runtime).renameTerminal),
		"terminal.close":          onTerminal((*Runtime).closeTerminal),
		"terminal.closeTab":       onTerminal((*Runtime).closeTerminal),
		"terminal.agentStatus":    onTerminal((*Runtime).agentStatus),
		"terminal.inspectProcess": onTerminal((*Runtime).inspectProcess),
		"terminal.isRunningAgent": rpc((*Runtime).isRunningAgent, "terminal"),

		"orchestration.runCreate":     rpc((*Runtime).createRun, "objective", "from"),
		"orchestration.runUse":        rpc((*Runtime).useRun, "id", "from"),
		"orchestration.runCurrent":    rpc((*Runtime).currentRun, "from"),
		"orchestration.runShow":       rpc((*Runtime).showRun, "id"),
		"orchestration.runList":       rpc((*Runtime).listRuns),
		"orchestration.taskCreate":    rpc((*Runtime).createTask, "spec"),
		"orchestration.taskList":      rpc((*Runtime).listTasks),
		"orchestration.taskUpdate":    rpc((*Runtime).updateTask, "id", "status"),
		"orchestration.dispatch":      rpc((*Runtime).dispatchTask, "task", "to"),
		"orchestration.dispatchShow":  rpc((*Runtime).showDispatch, "task"),
		"orchestration.check":         rpc((*Runtime).check),
		"orchestration.inbox":         rpc((*Runtime).inbox),
		"orchestration.send":          rpc((*Runtime).sendMessage, "subject"),
		"orchestration.ask":           rpc((*Runtime).ask),
		"orchestration.reply":         rpc((*Runtime).replyToMessage, "id", "body"),
		"orchestration.workerStart":   rpc((*Runtime).startWorker, "task", "from"),
		"orchestration.workerList":    rpc((*Runtime).listWorkers),
		"orchestration.workerShow":    onDispatch((*Runtime).showWorker),
		"orchestration.workerRetain":  onDispatch((*Runtime).retainWorker),
		"orchestration.workerRelease": onDispatch((*Runtime).releaseWorker),
		"orchestration.workerStop":    onDispatch((*Runtime).stopWorker),
		"orchestration.workerAbandon": onDispatch((*Runtime).abandonWorker),
	}
	if version == New {
		table["orchestration.requestShow"] = rpc((*Runtime).showRequest, "request")
	}
	return table
}

// respond logs a client's request, serves it, and replies as the faults allow.
func (r *Runtime) respond(ctx context.Context, p *peer, request wire.Request) {
	c := &call{Request: request, ctx: ctx, client: "local"}
	if p.transport == "websocket" {
		c.client = "paired"
	} else if c.isLongPoll() {
		defer keepAlive(p)()
	}
	r.mu.Lock()
	r.record(Entry{Kind: Requested, Method: c.Method, Params: c.Params, RequestID: c.RequestID, Transport: p.transport})
	fault := r.takeFault(c.Method)
	r.mu.Unlock()

	switch {
	case fault.DropRequest:
		p.hangUp()
		return
	case fault.Refuse != "":
		p.send(r.refusal(c.ID, wire.Bare(fault.Refuse)))
		return
	case fault.DenyAccess:
		p.send(r.refusal(c.ID, wire.Errorf("forbidden", "permission denied")))
		return
	}
	reply := r.serve(c)
	select {
	case <-time.After(fault.DelayReply):
	case <-ctx.Done():
	}
	if fault.DropReply || ctx.Err() != nil {
		p.hangUp()
		return
	}
	p.send(reply)
	if fault.DoubleReply {
		p.send(reply)
	}
}

func keepAlive(p *peer) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(keepaliveEvery):
				p.send(object{"_keepalive": true})
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

func (r *Runtime) refusal(id string, err error) wire.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reply(id, nil, err)
}

func (r *Runtime) reply(id string, result object, err error) wire.Reply {
	reply := wire.Reply{ID: id, Meta: object{"runtimeId": r.metadata.RuntimeID}}
	if err == nil {
		reply.Result, err = wire.ToObject(result)
	}
	if err != nil {
		reply.Error = wire.AsError(err)
	}
	reply.OK = err == nil
	return reply
}

func (r *Runtime) serve(c *call) wire.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.changes.notify()
	result, err := r.perform(c)
	return r.reply(c.ID, result, err)
}

func (r *Runtime) perform(c *call) (object, error) {
	m, known := methods(r.config.Version)[c.Method]
	if !known {
		return nil, wire.Errorf("method_not_found", "Unknown method: %s", c.Method)
	}
	for _, name := range m.required {
		if c.Params.Text(name) == "" {
			return nil, wire.Errorf("invalid_argument", "Missing %s", name)
		}
	}
	if c.isLongPoll() {
		if r.longPolls[""] >= mostLongPolls || c.Method == "orchestration.ask" && r.longPolls[c.Method] >= mostAsks {
			return nil, wire.Errorf("runtime_busy", "long-poll capacity reached; retry with backoff")
		}
		count := func(change int) {
			r.longPolls[""] += change
			r.longPolls[c.Method] += change
		}
		count(1)
		defer count(-1)
	}
	if r.isMutation(c) {
		return r.once(c, m)
	}
	return m.handle(r, c)
}
