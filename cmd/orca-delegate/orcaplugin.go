package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"orca-delegate/plugin/orca"
	"orca-delegate/specialists"
)

func (p *program) orcaPluginCommand() *cobra.Command {
	return p.process(orca.Command+" REQUEST [WORKSPACE]", cobra.RangeArgs(1, 2), func(ctx context.Context, c *specialists.Coordinator, args []string) error {
		return orca.Serve(ctx, c, args, os.Stdin, os.Stdout)
	})
}
