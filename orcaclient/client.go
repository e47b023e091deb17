// Package orcaclient talks to Orca: it resolves the one executable, learns from it what this Orca offers, and
// makes typed calls over the local socket, the executable or a paired runtime's WebSocket.
//
//	orca, err := orcaclient.Open(ctx, orcaclient.Options{Env: os.Environ(), Home: home})
//	tab, err := orca.CreateTerminal(ctx, orcaclient.CreateTerminalRequest{RequestID: id, Worktree: "id:" + worktree})
//	if orcaclient.OutcomeOf(err) == orcaclient.Unknown {
//		// The tab may exist: look, or repeat under the same id.
//	}
//
// Every error from a call is an [*Error], and wraps a problem that tells the user what to do.
package orcaclient

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/google/uuid"

	"orca-delegate/receipts/problem"
)

// Options say which Orca to talk to.
type Options struct {
	Env     []string // the caller's environment, as from os.Environ
	Dir     string   // where the executable runs; empty means the current folder
	Home    string   // cache and lock files go below it
	Command string   // a configured command line; empty means Orca's own rule

	// At most one of these selects a paired runtime. Their namesakes in Env never do.
	Environment string // the name or id of an environment that Orca has saved
	PairingCode string
}

// Transport names the way that calls reach Orca.
type Transport string

// TransportVariable is the variable with which a user insists on the executable.
const TransportVariable = "ORCA_DELEGATE_TRANSPORT"

// The transports.
const (
	Socket    Transport = "socket"
	CLI       Transport = "cli"
	WebSocket Transport = "websocket"
)

// Client makes calls to one Orca, across its restarts. It is safe for concurrent use.
type Client struct {
	env      environ
	exe      executable
	userData string
	cache    cache
	slots    slots
	forceCLI bool
	remote   *remote // nil for the local runtime

	binding chan struct{} // held while asking which runtime is there
	mu      sync.Mutex    // guards the rest
	known   digest
	down    error // why no runtime is known
}

// Open resolves the executable and learns what it offers. With a warm cache it runs no process and makes no call.
// It succeeds while Orca is down, so that guides can be read; calls and [Client.Require] then say so.
func Open(ctx context.Context, opts Options) (*Client, error) {
	env := environ(opts.Env)
	choice := env.get(TransportVariable)
	if choice != "" && choice != "auto" && choice != string(CLI) {
		return nil, notSent(problem.Input("bad_transport", "ORCA_DELEGATE_TRANSPORT is %q; set it to cli or auto, or unset it", choice))
	}
	if opts.Home == "" {
		return nil, notSent(problem.Input("no_home", "there is no folder for the cache; set ORCA_DELEGATE_HOME"))
	}
	exe, err := resolveExecutable(env, opts.Dir, opts.Command)
	if err != nil {
		return nil, err
	}
	c := &Client{env: env, exe: exe, userData: userDataPath(env), forceCLI: choice == string(CLI), binding: make(chan struct{}, 1)}
	c.slots = slots{filepath.Join(opts.Home, "orca", "slots")}
	c.cache = cache{filepath.Join(opts.Home, "orca", exe.identity(c.userData))}
	if c.remote, err = findRemote(opts, c.userData); err != nil {
		return nil, err
	}
	c.known = c.cache.digest()
	if c.remote != nil {
		c.known.Runtime = runtimeFacts{}
	}
	if _, err := c.ready(ctx); err != nil && !c.facts().Discovered {
		return nil, err
	}
	return c, nil
}

// Close drops a paired runtime's idle connection. A local client holds nothing between calls.
func (c *Client) Close() {
	if c.remote != nil {
		c.remote.hangUp()
	}
}

// Transport names the transport that the next call will use, as far as is known.
func (c *Client) Transport() Transport { return c.transportFor(c.facts()) }

// Executable returns the resolved command line, starting with an absolute path.
func (c *Client) Executable() []string { return append([]string{c.exe.path}, c.exe.args...) }

func (c *Client) facts() digest {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known
}

func (c *Client) transportFor(known digest) Transport {
	switch {
	case c.forceCLI:
		return CLI
	case c.remote != nil:
		return WebSocket
	case known.Runtime.Socket:
		return Socket
	}
	return CLI
}

// NewRequestID returns an id for one mutation. Store it before the call, and use it for every repeat.
func NewRequestID() string { return uuid.Must(uuid.NewV7()).String() }
