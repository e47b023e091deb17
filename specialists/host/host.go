// Package host is the process beside each runner. It claims a launch, starts the agent, releases each brief once,
// and records every ending. It, not Orca, knows whether the agent lives.
package host

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/config"
	"orca-delegate/specialists/runners"
)

// Tools are offered to the specialist's model. Call gets the coordinator that stands for the specialist.
type Tools struct {
	List []runners.Tool
	Call func(ctx context.Context, c *specialists.Coordinator, name string, input json.RawMessage) (string, error)
}

// host's fields belong to the goroutine in loop. Others reach them through post, or through running.
type host struct {
	c      *specialists.Coordinator
	d      *specialists.Dossier // as last read
	folder specialists.Folder
	launch int
	runner runners.Runner
	tools  Tools
	log    *slog.Logger
	alive  context.Context // ends when the host is told to stop

	mutex  sync.Mutex
	queue  []func()
	posted chan struct{}

	session    runners.Session
	openedWith []string       // the session's write scope
	ready      *runners.Ready // nil unless the agent is idle
	activity   specialists.Activity
	configured configuration
	reopening  bool
	stopping   string           // why the session was closed, once it is
	gone       *problem.Problem // why there is no session any more

	running atomic.Pointer[turn]
}

// Run serves one launch of a specialist until its agent has ended. It starts nothing if the launch is not its to claim.
func Run(ctx context.Context, c *specialists.Coordinator, launchID string, tools Tools) error {
	// A closing tab hangs up. Ctrl-C belongs to the agent, which shares this process's group.
	alive, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGTERM)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGQUIT)
	outlastJobControl()

	d, release, err := claim(c, launchID)
	if err != nil {
		return err
	}
	defer release()
	c.Config = sync.OnceValues(func() (config.Config, error) { return config.Load(c.Journal.Home, d.Owner.Checkout) })
	h := &host{c: c, d: d, folder: d.Folder, launch: d.Launch.Number, tools: tools, log: slog.New(slog.DiscardHandler), alive: alive, posted: make(chan struct{}, 1)}
	// The terminal is the agent's, so our own troubles go to a file.
	if file, err := os.OpenFile(filepath.Join(d.StateDir(), "host.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		defer func() { _ = file.Close() }()
		h.log = slog.New(slog.NewTextHandler(file, nil))
	}
	c.KeepTransport(d)
	h.openSession(cmp.Or(d.Next(), d.Last()))
	h.resume()
	defer h.updateBoard()
	return h.loop()
}

func (h *host) loop() error {
	watcher := receipts.Watch(h.d.Dir)
	defer watcher.Close()
	told := h.alive.Done()
	for {
		h.persist(h.advance)
		h.updateBoard()
		if h.gone != nil && h.running.Load() == nil {
			return h.exit()
		}
		select {
		case <-told:
			if h.d.Place.Proxied() {
				return nil // its agent goes on, and the next reader starts another host
			}
			told = nil
			h.stop("its tab was closed or its host was ended")
		case <-watcher.Changed():
		case <-h.posted:
			h.mutex.Lock()
			queue := h.queue
			h.queue = nil
			h.mutex.Unlock()
			for _, step := range queue {
				step()
			}
		}
	}
}

func (h *host) updateBoard() {
	if err := h.d.UpdateBoard(); err != nil {
		h.log.Error("cannot update the project's board", "error", err)
	}
}

// post runs step in the loop. It never blocks.
func (h *host) post(step func()) {
	h.mutex.Lock()
	h.queue = append(h.queue, step)
	h.mutex.Unlock()
	select {
	case h.posted <- struct{}{}:
	default:
	}
}

// persist repeats a step that uses the journal until it works: a full disk delays a fact, and must not lose it.
func (h *host) persist(step func() error) {
	policy := backoff.NewExponentialBackOff(backoff.WithInitialInterval(50*time.Millisecond), backoff.WithMaxInterval(2*time.Second), backoff.WithMaxElapsedTime(0))
	_ = backoff.RetryNotify(step, backoff.WithContext(policy, h.alive), func(err error, _ time.Duration) {
		h.log.Error("cannot use the journal; trying again", "error", err)
		if _, missing := os.Stat(h.folder.SpecialistLog().Path); os.IsNotExist(missing) {
			policy.MaxElapsedTime = time.Nanosecond // it was deleted, so there is nobody left to work for
			h.post(func() { h.stop("its journal was deleted") })
		}
	})
}

// advance does whatever the journal and the agent's state now allow.
func (h *host) advance() error {
	d, err := h.d.Read()
	if err != nil {
		return err
	}
	h.d = d
	running := h.running.Load()
	switch {
	case !d.Closed.IsZero():
		h.stop("it was closed")
	case d.Launch.Number != h.launch || d.Launch.Exit != nil:
		h.stop("its launch was ended")
	}
	switch next := d.Next(); {
	case running != nil:
		return h.tend(running)
	case h.stopping != "" || h.gone != nil || h.reopening:
	case next != nil && h.ready != nil:
		return h.offer(next)
	case next == nil && d.Place.Detached():
		_, err = d.EndLaunch(problem.Failed("rested", specialists.Rested), func(now *specialists.Dossier) bool { return now.Next() == nil })
	}
	return err
}

func (h *host) openSession(a *specialists.Assignment) {
	launch := h.c.RunnerLaunch(h.d.Specialist, a)
	worker := h.c.As(launch.Dir, launch.Env)
	launch.Tools, launch.MayWrite, launch.BeforeTool = h.tools.List, h.mayWrite, h.beforeTool
	launch.CallTool = func(ctx context.Context, name string, input json.RawMessage) (string, error) {
		return h.tools.Call(ctx, worker, name, input)
	}
	if !launch.Headless {
		launch.AgentStatus = h.agentStatus(h.d)
	}
	h.openedWith, h.configured, h.ready = slices.Clone(launch.Write), configuration{a.Number, a.Wanted()}, nil
	var err error
	if h.runner, err = h.adapter(); err == nil {
		h.session, err = h.runner.Open(launch, func(event runners.Event) { h.post(func() { h.observe(event) }) })
	}
	if err != nil {
		h.gone = problem.From(err)
	}
}

func (h *host) agentStatus(d *specialists.Dossier) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		orca, self, err := h.reachOrca(ctx, d)
		if err != nil {
			return "", err
		}
		status, err := orca.AgentStatus(ctx, self.Handle)
		return string(status.State), err
	}
}

// stop ends the agent for good.
func (h *host) stop(reason string) {
	if h.stopping == "" {
		h.stopping = reason
		h.closeSession()
	}
}

func (h *host) closeSession() {
	if session := h.session; h.gone == nil {
		h.ready = nil
		go func() { _ = session.Close() }() // Exited follows whatever it returns
	}
}

// exit settles what was still queued, and leaves the reason on the screen.
func (h *host) exit() error {
	failed := h.stopping == "" && h.d.Launch.Ready.IsZero()
	if h.d.Launch.Number == h.launch {
		h.persist(func() error {
			_, err := h.d.EndLaunch(h.gone, nil)
			return err
		})
	}
	if err := h.c.Retire(); err != nil {
		h.log.Error("cannot tidy the roster", "error", err)
	}
	if failed {
		return h.gone
	}
	return nil
}
