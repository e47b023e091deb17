package orcaclient

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
)

// ready is bind with the retries of a read.
func (c *Client) ready(ctx context.Context) (digest, error) {
	var last error
	known, _ := backoff.RetryWithData(func() (known digest, _ error) {
		if known, last = c.bind(ctx); last != nil && !asError(last).transient {
			return known, backoff.Permanent(last)
		}
		return known, last
	}, newBackOff(ctx))
	return known, last
}

// bind returns facts that hold for the runtime that is there now, asking the executable only when they may not.
func (c *Client) bind(ctx context.Context) (digest, error) {
	select {
	case c.binding <- struct{}{}:
		defer func() { <-c.binding }()
	case <-ctx.Done():
		return digest{}, interrupted(ctx, NotSent)
	}
	known := c.facts()
	current, err := c.current(known)
	if err == nil && !current {
		known, err = c.learn(ctx, known)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down = err; !current {
		c.known = known
	}
	return known, err
}

// current reports whether known still holds. It fails when the runtime file alone shows that Orca is out of reach.
func (c *Client) current(known digest) (bool, error) {
	if !known.Discovered || known.Runtime.RuntimeID == "" {
		return false, nil
	}
	if c.remote != nil {
		return true, nil
	}
	file, err := c.readRuntimeFile() // over SSH there is none, now as before
	if err != nil && known.Runtime.Socket {
		return false, err
	}
	return file.RuntimeID == known.Runtime.Published, nil
}

// notice forgets the runtime's facts once another runtime answers: where there is no runtime file, that is the only sign.
func (c *Client) notice(runtimeID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if runtimeID == "" || runtimeID == "none" || runtimeID == c.known.Runtime.RuntimeID || c.known.Runtime.RuntimeID == "" {
		return
	}
	c.known.Runtime.RuntimeID = ""
	if c.remote == nil {
		_ = c.cache.store(digestFile, c.known) // failing that, the next process notices for itself
	}
}

// learn asks for what the cache lacks. Processes take turns, so that launches made together pay for it once.
func (c *Client) learn(ctx context.Context, before digest) (digest, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	release, err := lockOne(ctx, 10*time.Millisecond, filepath.Join(c.cache.dir, "lock"))
	if err != nil {
		return before, err
	}
	defer release()
	known := c.cache.digest()
	if current, _ := c.current(known); current && c.remote == nil {
		return known, nil
	}

	var runtime runtimeFacts
	var down error
	var asking sync.WaitGroup
	asking.Go(func() { runtime, down = c.askRuntime(ctx) })
	fresh := !known.Discovered
	if fresh {
		known, err = c.discover(ctx)
	}
	asking.Wait()
	local := c.remote == nil && down == nil
	if local && !fresh && known.AppVersion != runtime.AppVersion {
		known, err = c.discover(ctx) // an upgrade can leave the shim that we run untouched
	}
	if err != nil {
		return before, err
	}
	if local {
		known.AppVersion, known.Runtime = runtime.AppVersion, runtime
	}
	if fresh || local {
		if err := c.cache.store(digestFile, known); err != nil {
			return before, err
		}
	}
	if down == nil || c.remote != nil {
		known.Runtime = runtime
	}
	return known, down
}
