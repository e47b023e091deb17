// Command orca-delegate hands work to specialists in Orca terminal tabs, and brings their reports back.
package main

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

// version is set by the release build.
var version string

// program holds the flags that every command shares, and how the call went.
type program struct {
	json, verbose bool
	home          string
	exit          int
}

func main() {
	cobra.MousetrapHelpText = "" // or each call on Windows looks up its parent process
	cobra.EnableCommandSorting = false
	p := &program{}
	if command, err := p.root().ExecuteContextC(context.Background()); err != nil {
		p.usageError(command, err)
	}
	os.Exit(p.exit)
}

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "orca-delegate",
		Short: "Hand work to specialists in Orca terminal tabs, and get their whole reports back",
		Example: "  orca-delegate start scout \"Map the auth code\" --wait\n" +
			"  orca-delegate send scout \"Now list its tests\" --wait\n  orca-delegate attach scout",
		Version: programVersion(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRun: func(*cobra.Command, []string) {
			if p.verbose {
				slog.SetDefault(slog.New(tint.NewTextHandler(os.Stderr, &tint.Options{
					Level: slog.LevelDebug, TimeFormat: "15:04:05.000", NoColor: !term.IsTerminal(int(os.Stderr.Fd())),
				})))
			}
		},
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&p.json, "json", false, "print one JSON object")
	flags.BoolVar(&p.verbose, "verbose", false, "log each step to standard error")
	flags.StringVar(&p.home, "home", "", "the folder of the journal, cache and user configuration")
	for _, action := range plugin.Actions() {
		p.add(root, action)
	}
	root.AddCommand(p.boardCommand())
	root.AddCommand(p.hostCommands()...)
	root.AddCommand(p.processes()...)
	return root
}

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func (p *program) coordinator() (*specialists.Coordinator, error) {
	return specialists.Open(specialists.Options{Home: p.home})
}

// usageError reports a command line that cobra refused, with the closest flag when one was mistyped.
func (p *program) usageError(command *cobra.Command, err error) {
	if slices.Contains(plugin.Flagged(os.Args), "--json") {
		p.json = true // parsing may have stopped before it
	}
	message := strings.Join(strings.Fields(err.Error()), " ")
	if flag, mistyped := strings.CutPrefix(message, "unknown flag: "); mistyped {
		message += problem.Suggest(flag, flagNames(command))
	}
	if strings.Contains(message, "shorthand flag") || strings.HasPrefix(message, "bad flag syntax") {
		message += "; text that begins with - goes after --"
	}
	p.conclude(nil, problem.Input("usage", "%s", message).Then(append([]string{"help"}, strings.Fields(command.CommandPath())[1:]...)...))
}
