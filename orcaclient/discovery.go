package orcaclient

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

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
