// Package simulator is a stand-in for Orca's runtime and terminal daemon. It has real PTYs and
// Orca's wire formats, and models only behaviour that a client can depend on.
package simulator

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest/wire"
)

// Version names a generation of Orca.
type Version string

// Old is the Orca that was recorded. New adds what later sources describe.
const (
	Old Version = "old"
	New Version = "new"
)

// Number returns the release number that the stand-in reports.
func (v Version) Number() string {
	if v == New {
		return "1.4.281"
	}
	return "1.4.178-rc.2"
}

// Config says which Orca to imitate. Tabs get the environment of the serving process.
type Config struct {
	UserData string // the folder for orca-runtime.json and the sockets
	Version  Version
	Window   bool // answer as a desktop does, and type notices of mail; false is a headless Orca
	Profiles bool // shells read ~/.bash_profile
}

type object = wire.Object

// Runtime is the state of one stand-in. Stopping it closes its sockets and keeps the rest, as
// Orca's daemon and database do.
type Runtime struct {
	config     Config
	background context.Context // for work that outlasts its connection
	changes    broadcast
	pairing    pairing

	mu        sync.Mutex
	metadata  wire.Metadata
	stop      func() // nil while stopped
	longPolls map[string]int
	faults    []*Fault
	log       Log
	worktrees []*worktree
	terminals []*terminal
	orchestration
}

// Serve runs a stand-in until ctx ends, and then closes its tabs.
func Serve(ctx context.Context, config Config) error {
	r := &Runtime{config: config, background: ctx, longPolls: map[string]int{}}
	daemon := object{"pid": os.Getpid(), "startedAtMs": time.Now().UnixMilli(), "appVersion": config.Version.Number()}
	if err := writeJSON(filepath.Join(config.UserData, "daemon", "daemon-v36.pid"), daemon); err != nil {
		return err
	}
	if err := r.serveControl(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.start(); err != nil {
		return err
	}
	r.unlocked(func() { <-ctx.Done() })
	var closing sync.WaitGroup
	for _, t := range r.terminals {
		closing.Go(t.console.HangUp)
	}
	closing.Wait()
	return r.halt(false)
}

// start opens the transports under a new identity.
func (r *Runtime) start() error {
	id := uuid.NewString()
	local, transport, err := wire.ListenLocal(r.config.UserData, fmt.Sprintf("%d-%s", os.Getpid(), id[:4]))
	if err != nil {
		return err
	}
	remote, err := r.pairing.listen()
	if err != nil {
		_ = local.Close()
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.stop = func() {
		cancel()
		_, _ = local.Close(), remote.Close()
	}
	r.metadata = wire.Metadata{
		RuntimeID: id, PID: os.Getpid(), AuthToken: randomHex(24), StartedAt: time.Now().UnixMilli(),
		Transports: []wire.Transport{transport, {Kind: "websocket", Endpoint: r.pairing.offer.Endpoint}},
	}
	go r.serveLocal(ctx, local, r.metadata.AuthToken)
	go r.servePaired(ctx, remote)
	return writeJSON(wire.MetadataPath(r.config.UserData), r.metadata)
}

// halt closes the transports. After a crash the metadata stays, naming a process that is gone.
func (r *Runtime) halt(crash bool) error {
	if r.stop == nil {
		return nil
	}
	r.stop()
	r.stop = nil
	if !crash {
		return os.Remove(wire.MetadataPath(r.config.UserData))
	}
	r.metadata.PID = math.MaxInt32
	return writeJSON(wire.MetadataPath(r.config.UserData), r.metadata)
}

func (r *Runtime) status(*call) (object, error) {
	capabilities := []string{
		"runtime.status.compat.v1", "orchestration.contract.v1", "orchestration.worker-stop-verdict.v1",
		"terminal.create-idempotency.v2", "worktree.create-idempotency.v1",
	}
	if r.config.Version == New {
		capabilities = append(capabilities, "terminal.prompt-delivery.v1", "orchestration.worker-auto-release.v1",
			"orchestration.worker-keep-open.v1", "orchestration.ask-returns-at-once.v1")
	}
	window := "openable"
	if r.config.Window {
		window = "available"
	}
	return object{
		"runtimeId": r.metadata.RuntimeID, "appVersion": r.config.Version.Number(), "graphStatus": "ready",
		"desktopWindowStatus": window, "runtimeProtocolVersion": 3, "minCompatibleRuntimeClientVersion": 2,
		"protocolVersion": 3, "capabilities": capabilities, "hostPlatform": platform(),
	}, nil
}

// platform names this system as Node does.
func platform() string {
	if runtime.GOOS == "windows" {
		return "win32"
	}
	return runtime.GOOS
}

// unlocked runs slow work without the runtime's lock, which every handler holds.
func (r *Runtime) unlocked(work func()) {
	r.mu.Unlock()
	defer r.mu.Lock()
	work()
}

// later runs work under the runtime's lock, after a delay.
func (r *Runtime) later(delay time.Duration, work func()) {
	time.AfterFunc(delay, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		defer r.changes.notify()
		work()
	})
}

const forever = time.Duration(math.MaxInt64)

// await lets other calls run until ready holds, and reports whether it did before the timeout or the end of ctx.
func (r *Runtime) await(ctx context.Context, timeout time.Duration, ready func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		changed := r.changes.next()
		if ready() {
			return true
		}
		r.unlocked(func() {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		})
		if ctx.Err() != nil {
			return false
		}
	}
}

// broadcast wakes everything that waits for a change.
type broadcast struct {
	mu      sync.Mutex
	changed chan struct{}
}

func (b *broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

func (b *broadcast) notify() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// writeJSON replaces a file at once, so that no reader sees half of it.
func writeJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", []byte(jsonText(value)), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
