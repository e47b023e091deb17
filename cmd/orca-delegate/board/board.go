// Package board draws specialists and plans on a terminal: the live board, and the progress of a wait.
//
// It styles text with x/ansi and the terminal's own palette, which suits light and dark alike. Lip Gloss and
// Bubbles are left out because their initialisation searches PATH and can run tmux, on every call of the program.
package board

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
)

// Run shows the board of the caller's checkout until the user leaves.
func Run(ctx context.Context, c *specialists.Coordinator) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return problem.Input("no_terminal", "the board needs a terminal for its input and output; list prints the same facts once").Then("list")
	}
	program := tea.NewProgram(&model{place: filepath.Base(c.Checkout), perform: performer(ctx, c), drafts: map[string]string{}})
	watching, ctx := errgroup.WithContext(ctx)
	watching.Go(func() error {
		defer program.Quit()
		return c.WatchRoster(ctx, c.Listed, func(roster []*specialists.Dossier) (bool, error) {
			list := make([]specialists.Summary, len(roster))
			for i, d := range roster {
				list[i] = c.Summarize(d)
			}
			program.Send(list)
			return true, nil
		})
	})
	watching.Go(func() error { return plans.Watch(ctx, c, func(list []plans.Status) { program.Send(list) }) })
	watching.Go(func() error {
		_, err := program.Run()
		return cmp.Or(err, tea.ErrInterrupted) // leaving ends the watches too
	})
	if err := watching.Wait(); !errors.Is(err, tea.ErrInterrupted) {
		return err
	}
	return nil
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// byUrgency puts those who need a person first, and otherwise keeps the order of their starts.
func byUrgency(list []specialists.Summary) []specialists.Summary {
	return slices.SortedStableFunc(slices.Values(list), func(a, b specialists.Summary) int {
		return cmp.Compare(lookOf(a).rank, lookOf(b).rank)
	})
}

// performer runs actions from the table. It acknowledges nothing: a report read here is still owed to its owner.
func performer(ctx context.Context, c *specialists.Coordinator) func(string, arguments) (string, error) {
	return func(name string, input arguments) (string, error) {
		actions := plugin.Actions()
		action := actions[slices.IndexFunc(actions, func(a plugin.Action) bool { return a.Name == name })]
		encoded, err := json.Marshal(input)
		if err != nil {
			return "", err
		}
		result, err := action.RunJSON(ctx, &plugin.Call{Coordinator: c}, encoded)
		if err != nil {
			return "", err
		}
		return result.Text(), nil
	}
}

type arguments = map[string]any
