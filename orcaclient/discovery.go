package orcaclient

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// bind returns facts that hold for the runtime that is there now, asking the executable only when they may not.
func (c *Client) bind(ctx context.Context) (digest, error) {
	if known := c.facts(); c.current(known) {
		return known, nil
	}
	c.binding.Lock()
	defer c.binding.Unlock()
	known := c.facts()
	if c.current(known) {
		return known, nil
	}
	known, err := c.learn(ctx, known)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known, c.down = known, err
	return known, err
}

func (c *Client) current(known digest) bool {
	if !known.Discovered || known.Runtime.RuntimeID == "" {
		return false
	}
	if c.remote != nil {
		return true
	}
	file, _ := c.readRuntimeFile() // over SSH there is none, now as before
	return file.RuntimeID == known.Runtime.Published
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
	if c.remote == nil && c.current(known) {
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

// discover fetches both guides and the command schema, together. None of them needs a runtime.
func (c *Client) discover(ctx context.Context) (digest, error) {
	names := []string{GuideCLI, GuideOrchestration}
	guides := make([]guide, len(names))
	known := digest{Discovered: true}
	var schemaErr error
	var fetching errgroup.Group
	fetching.Go(func() error {
		known.Commands, schemaErr = c.fetchSchema(ctx)
		return nil
	})
	for i, name := range names {
		fetching.Go(func() (err error) {
			guides[i].Markdown, err = c.fetchMarkdown(ctx, name)
			return err
		})
	}
	switch err := fetching.Wait(); {
	case CodeOf(err) == codeUnknownCommand:
		return digest{Discovered: true, PreGuide: true}, nil
	case err != nil:
		return digest{}, err
	case schemaErr != nil:
		return digest{}, schemaErr
	}
	if err := c.cache.dropGuides(); err != nil {
		return digest{}, err
	}
	for i, name := range names {
		fetching.Go(func() error { return c.completeGuide(ctx, known, name, &guides[i]) })
	}
	if err := fetching.Wait(); err != nil {
		return digest{}, err
	}
	return known, nil
}

const codeUnknownCommand = "orca_unknown_command"

// fetch runs a command that describes the executable itself.
func (c *Client) fetch(ctx context.Context, into any, args ...string) error {
	answer, err := c.run(ctx, c.localEnv(), slices.Concat(args, []string{"--json"})...)
	var result json.RawMessage
	if err == nil {
		result, err = answer.outcome()
	}
	if err == nil {
		err = json.Unmarshal(result, into)
	}
	if err == nil {
		return nil
	}
	code := "orca_discovery_failed"
	switch {
	case answer.Error != nil && strings.HasPrefix(answer.Error.Message, "Unknown command"):
		code = codeUnknownCommand
	case OutcomeOf(err) == NotSent:
		return err
	}
	return failed(NotSent, code, "`%s %s` failed: %w", c.exe.path, strings.Join(args, " "), err)
}

// fetchSchema keeps the flags of the command families that this package calls.
func (c *Client) fetchSchema(ctx context.Context) (map[string]string, error) {
	var schema struct {
		Commands []struct {
			Command string   `json:"command"`
			Flags   []string `json:"flags"`
		} `json:"commands"`
	}
	if err := c.fetch(ctx, &schema, "agent-context"); err != nil {
		return nil, err
	}
	commands := map[string]string{}
	for _, entry := range schema.Commands {
		switch family, _, _ := strings.Cut(entry.Command, " "); family {
		case "status", "skills", "terminal", "worktree", "orchestration", "diagnostics", "agent":
			own := slices.DeleteFunc(entry.Flags, func(flag string) bool {
				return flag == "help" || flag == "json" || flag == "environment" || flag == "pairing-code"
			})
			commands[entry.Command] = strings.Join(own, " ")
		}
	}
	if len(commands) == 0 {
		return nil, failed(NotSent, "orca_discovery_failed", "`%s agent-context` lists none of Orca's commands", c.exe.path)
	}
	return commands, nil
}
