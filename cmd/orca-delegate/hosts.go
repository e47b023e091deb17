package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"orca-delegate/plugin"
	"orca-delegate/plugin/mcp"
	"orca-delegate/plugin/orca"
	"orca-delegate/plugin/pi"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

// hostCommands set up the agents that coordinate, and serve them.
func (p *program) hostCommands() []*cobra.Command {
	options := mcp.Options{Version: programVersion()}
	server := p.process("mcp", cobra.NoArgs, func(ctx context.Context, c *specialists.Coordinator, _ []string) error {
		return mcp.Serve(ctx, lasting(c), &sdk.StdioTransport{}, options)
	})
	server.Hidden, server.Short = false, "Serve the tools over MCP, on standard input and output"
	server.Example = "  orca-delegate mcp --patience 10m"
	server.Flags().DurationVar(&options.Patience, "patience", mcp.DefaultPatience, "how long a call may wait; keep it under the host's tool timeout")
	relay := p.process("relay", cobra.NoArgs, func(ctx context.Context, c *specialists.Coordinator, _ []string) error {
		return pi.Relay(ctx, lasting(c), os.Stdin, os.Stdout)
	})
	return []*cobra.Command{p.installCommand(), server, relay, p.orcaPluginCommand()}
}

func (p *program) installCommand() *cobra.Command {
	hosts := []string{"pi", "claude", "codex", "opencode", "orca"}
	var remove bool
	command := &cobra.Command{
		Use: "install HOST", Short: "Set up a host: " + strings.Join(hosts, ", "), ValidArgs: hosts,
		Example: "  orca-delegate install pi\n  orca-delegate install codex --remove",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(hosts, args[0]) {
				return problem.Input("usage", "name one host of %s%s", strings.Join(hosts, ", "), problem.Suggest(strings.Join(args, " "), hosts))
			}
			p.conclude(p.install(args[0], remove))
			return nil
		},
	}
	command.Flags().BoolVar(&remove, "remove", false, "take it out again")
	return command
}

func (p *program) install(host string, remove bool) (plugin.Result, error) {
	c, err := p.coordinator()
	if err != nil {
		return nil, err
	}
	all := installations(c)
	return all[slices.IndexFunc(all, func(i plugin.Installation) bool { return i.Host == host })].Apply(remove)
}

// installations has one for each agent that can coordinate, and one for Orca. Its State says whether it is installed and current.
func installations(c *specialists.Coordinator) []plugin.Installation {
	c = lasting(c)
	return slices.Concat([]plugin.Installation{pi.Installation(c)}, mcp.Installations(c), []plugin.Installation{orca.Installation(c)})
}

// lasting names this program by the path that it was called with. A package manager's link outlives an upgrade,
// and the file behind it does not.
func lasting(c *specialists.Coordinator) *specialists.Coordinator {
	called, err := exec.LookPath(os.Args[0])
	if err == nil {
		called, err = filepath.Abs(called)
	}
	if err == nil {
		c.Self = called
	}
	return c
}

func (p *program) orcaPluginCommand() *cobra.Command {
	return p.process(orca.Command+" REQUEST [WORKSPACE]", cobra.RangeArgs(1, 2), func(ctx context.Context, c *specialists.Coordinator, args []string) error {
		return orca.Serve(ctx, c, args, os.Stdin, os.Stdout)
	})
}
