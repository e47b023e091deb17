package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"orca-delegate/cmd/orca-delegate/board"
	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

func (p *program) boardCommand() *cobra.Command {
	command := p.process("board", cobra.NoArgs, func(ctx context.Context, c *specialists.Coordinator, _ []string) error {
		if p.json {
			return problem.Input("usage", "the board has no JSON form; list has the same facts").Then("list", "--json")
		}
		return board.Run(ctx, c)
	})
	command.Hidden, command.Short, command.Example = false, "Watch the specialists and plans of this checkout, and act on them", "  orca-delegate board"
	return command
}

// showProgress has a call that waits for work report on standard error. Run the result before printing anything else.
func (p *program) showProgress(command *cobra.Command, action plugin.Action, call *plugin.Call) (done func()) {
	waits, _ := command.Flags().GetBool("wait") // false where there is no such flag
	if p.json || !waits && action.Name != "wait" && action.Name != "plan run" {
		return func() {}
	}
	progress := board.NewProgress(os.Stderr)
	call.Progress = progress.Show
	call.Say = func(line string) {
		progress.Clear()
		p.say(line)
	}
	return progress.Clear
}
