package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
	"orca-delegate/specialists/host"
	"orca-delegate/specialists/plans"
	"orca-delegate/specialists/remote"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/supervise"
)

// processes are the commands that the program starts for itself.
func (p *program) processes() []*cobra.Command {
	var pane, plan string
	drive := p.process("drive", cobra.NoArgs, func(ctx context.Context, c *specialists.Coordinator, _ []string) error {
		if plan != "" {
			return plans.Drive(ctx, c, plan)
		}
		return supervise.Drive(ctx, c, pane)
	})
	drive.Flags().StringVar(&plan, "plan", "", "the run of a plan to carry out")
	drive.Flags().StringVar(&pane, "pane", "", "the coordinating pane whose supervised work to serve")
	return []*cobra.Command{
		drive,
		p.process("host ID", cobra.ExactArgs(1), func(ctx context.Context, c *specialists.Coordinator, args []string) error {
			tools, err := plugin.WorkerTools()
			if err != nil {
				return err
			}
			return host.Run(ctx, c, args[0], tools)
		}),
		p.process("envoy", cobra.NoArgs, func(ctx context.Context, c *specialists.Coordinator, _ []string) error {
			return remote.Envoy(ctx, c, os.Stdin, os.Stdout)
		}),
		{Use: "hook ADDRESS", Hidden: true, Args: cobra.ExactArgs(1), Run: func(_ *cobra.Command, args []string) {
			if err := runners.Hook(args[0], os.Stdin, os.Stdout); err != nil {
				p.conclude(nil, err)
			}
		}},
	}
}

func (p *program) process(use string, args cobra.PositionalArgs, run func(context.Context, *specialists.Coordinator, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Hidden: true, Args: args, Run: func(command *cobra.Command, args []string) {
		c, err := p.coordinator()
		if err == nil {
			err = run(command.Context(), c, args)
		}
		if err != nil {
			p.conclude(nil, err)
		}
	}}
}
