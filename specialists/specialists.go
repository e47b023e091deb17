// Package specialists hands work to agents and brings their reports back.
//
// A [Coordinator] records each request in the journal before anything is done for it. The specialist's host
// and the pane's drive act on those records, so any process can be killed and any call repeated.
package specialists

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/config"
	"orca-delegate/surface"
	"orca-delegate/surface/process"
)

// SpecialistVariable holds a specialist's id in its agent's environment, so that its model need remember nothing.
const SpecialistVariable = "ORCA_DELEGATE_SPECIALIST"

// Options say who is calling. The zero value is this process.
type Options struct {
	Caller surface.Caller
	Home   string // empty means $ORCA_DELEGATE_HOME, else the default
	Self   string // the orca-delegate executable that tabs run; empty means this one

	// For a process that works on another's behalf, and so has no tab among its own ancestors.
	Owner Owner
	Proof *surface.Proof
}

// Coordinator is one caller's access to its specialists. It is safe for concurrent use.
// Orca, the configuration and the caller's identity are looked up only when needed.
type Coordinator struct {
	Journal  *receipts.Journal
	Caller   surface.Caller
	Checkout string
	Self     string

	Owner  func() Owner
	Config func() (config.Config, error)

	inherited *surface.Proof
	mutex     sync.Mutex
	orca      *orcaclient.Client
	spawned   spawnTimes
}

// Open returns the coordinator for a caller. It creates nothing.
func Open(options Options) (*Coordinator, error) {
	c := &Coordinator{Caller: options.Caller, Self: options.Self, inherited: options.Proof}
	var err error
	if c.Caller.PID == 0 {
		c.Caller = surface.Caller{PID: os.Getpid(), Env: os.Environ()}
		if c.Caller.Dir, err = os.Getwd(); err != nil {
			return nil, problem.Input("no_folder", "cannot tell the current folder (%w); change to one that exists", err)
		}
	}
	if c.Self == "" {
		if c.Self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	home := cmp.Or(options.Home, c.Getenv(receipts.HomeVariable))
	if home == "" && c.UserHome() == "" {
		return nil, problem.Input("no_home", "the home folder is unknown; set HOME or %s", receipts.HomeVariable)
	}
	if c.Journal, err = receipts.Open(c.Abs(cmp.Or(home, receipts.DefaultHome(c.UserHome())))); err != nil {
		return nil, err
	}
	c.locate(options.Owner)
	return c, nil
}

// As returns the coordinator for a caller that shares this process, such as the agent that it serves.
func (c *Coordinator) As(dir string, env []string) *Coordinator {
	other := &Coordinator{Journal: c.Journal, Self: c.Self, Caller: surface.Caller{PID: c.Caller.PID, Dir: dir, Env: env}}
	other.locate(Owner{})
	return other
}

func (c *Coordinator) locate(owner Owner) {
	c.Checkout = surface.Checkout(c.Caller.Dir)
	c.Config = sync.OnceValues(func() (config.Config, error) { return config.Load(c.Journal.Home, c.Checkout) })
	c.Owner = sync.OnceValue(func() Owner {
		if owner != (Owner{}) {
			return owner
		}
		return Owner{Conversation: conversationOf(c.Caller.Env), Pane: surface.Pane(c.Caller), Checkout: c.Checkout}
	})
}

// configOf is the configuration of a checkout. A follow-up can come from another than its specialist's.
func (c *Coordinator) configOf(checkout string) (config.Config, error) {
	if checkout == c.Checkout {
		return c.Config()
	}
	return config.Load(c.Journal.Home, checkout)
}

// Getenv reads the caller's environment.
func (c *Coordinator) Getenv(name string) string { return process.Getenv(c.Caller.Env, name) }

// UserHome is the caller's home folder.
func (c *Coordinator) UserHome() string {
	if runtime.GOOS == "windows" {
		return c.Getenv("USERPROFILE")
	}
	return c.Getenv("HOME")
}

// Abs resolves a path as the caller meant it.
func (c *Coordinator) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Caller.Dir, path)
}

// Orca returns the client for the caller's Orca.
func (c *Coordinator) Orca(ctx context.Context) (*orcaclient.Client, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.orca != nil {
		return c.orca, nil
	}
	var err error
	c.orca, err = c.PairedOrca(ctx, "")
	return c.orca, err
}

// PairedOrca returns a new client for one of Orca's saved environments. An empty name means the caller's own Orca.
func (c *Coordinator) PairedOrca(ctx context.Context, environment string) (*orcaclient.Client, error) {
	configured, err := c.Config()
	if err != nil {
		return nil, err
	}
	return orcaclient.Open(ctx, orcaclient.Options{Env: c.Caller.Env, Dir: c.Caller.Dir, Home: c.Journal.Home, Command: configured.Orca, Environment: environment})
}

// Prove establishes where the caller runs.
func (c *Coordinator) Prove(ctx context.Context) surface.Proof {
	if c.inherited == nil {
		return surface.Prove(ctx, c.Caller, func() (*orcaclient.Client, error) { return c.Orca(ctx) })
	}
	if c.inherited.Verdict != surface.Inside {
		return *c.inherited
	}
	orca, err := c.Orca(ctx)
	if err != nil {
		return surface.Proof{Verdict: surface.Ambiguous, Missing: err.Error(), Checkout: c.Checkout}
	}
	return c.inherited.Refresh(ctx, orca)
}

// ID is what ownership is compared by: the agent conversation, else the pane, else the checkout.
func (o Owner) ID() string { return cmp.Or(o.Conversation, o.Pane, o.Checkout) }

// conversationVariables are the names under which agents' shell tools export their conversation.
var conversationVariables = [][2]string{{"pi", "PI_SESSION_ID"}, {"claude", "CLAUDE_CODE_SESSION_ID"}, {"codex", "CODEX_THREAD_ID"}}

func conversationOf(env []string) string {
	for _, agent := range conversationVariables {
		if id := process.Getenv(env, agent[1]); id != "" {
			return agent[0] + ":" + id
		}
	}
	if id := process.Getenv(env, "ORCA_AGENT_SESSION_ID"); id != "" { // one of Orca's chats, which has no pane
		return "chat:" + id
	}
	if id := process.Getenv(env, SpecialistVariable); id != "" {
		return "specialist:" + id
	}
	return ""
}

func (c *Coordinator) owns(d *Dossier) bool { return d.Owner.ID() == c.Owner().ID() }
