// Command orca-sandbox runs a command in a tab of a private stand-in for Orca.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"orca-delegate/orcaclient/orcatest/orcacli"
	"orca-delegate/orcaclient/orcatest/sandbox"
	"orca-delegate/orcaclient/orcatest/simulator"
	"orca-delegate/specialists/runners/pi/standin"
)

// The sandbox's own exit codes, as env and timeout have them.
const (
	exitUsage     = 2
	exitSandbox   = 125
	exitCannotRun = 127
)

// exitError ends the program with a code, and with a message if it has a cause.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func main() {
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "pi" {
		os.Exit(standin.Main(os.Args[1:]))
	}
	// A tab's orca is a script that runs: orca-sandbox orca VERSION USER_DATA ARGS…
	if len(os.Args) >= 4 && os.Args[1] == "orca" {
		os.Exit(orcacli.Main(simulator.Version(os.Args[2]), os.Args[3], os.Args[4:]))
	}
	err := newRootCommand().Execute()
	if err == nil {
		return
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{exitSandbox, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "orca-sandbox:", exit.cause)
	}
	os.Exit(exit.code)
}

func usageError(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format+"; see orca-sandbox --help", args...)}
}

// settings holds the flags that every subcommand shares.
type settings struct {
	orca, runner     string
	window, profiles bool
}

func (s *settings) check() error {
	if !slices.Contains([]simulator.Version{simulator.Old, simulator.New}, simulator.Version(s.orca)) {
		return usageError("--orca is old or new, not %q", s.orca)
	}
	if !slices.Contains([]string{"", "pi", "scripted"}, s.runner) {
		return usageError("--runner is pi or scripted, not %q", s.runner)
	}
	return nil
}

// options describes a box around workspace, with this process's environment.
func (s *settings) options(workspace string) sandbox.Options {
	return sandbox.Options{
		Workspace: workspace, Env: os.Environ(), Version: simulator.Version(s.orca),
		Window: s.window, Profiles: s.profiles, ScriptedPi: s.runner == "scripted",
	}
}

func newRootCommand() *cobra.Command {
	var s settings
	root := &cobra.Command{
		Use:   "orca-sandbox [flags] -- COMMAND…",
		Short: "Run a command in a tab of a private stand-in for Orca",
		Long: "Runs COMMAND in a tab of a private stand-in for Orca, whose workspace is the current folder.\n" +
			"It passes stdin, and returns the command's output and exit code. The tabs end with it.",
		Example:           "  orca-sandbox -- orca terminal list --json\n  orca-sandbox --runner scripted -- orca-delegate start scout \"Map the auth code\" --wait",
		Args:              cobra.ArbitraryArgs,
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(*cobra.Command, []string) error { return s.check() },
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || cmd.ArgsLenAtDash() != 0 {
				return usageError("give the command after --, as in: orca-sandbox -- orca status")
			}
			return runInTab(&s, args)
		},
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError("%v", err) })
	flags := root.PersistentFlags()
	flags.StringVar(&s.orca, "orca", string(simulator.Old), "the Orca to imitate: old or new")
	flags.StringVar(&s.runner, "runner", "", "scripted puts a stand-in pi on the tabs' PATH; pi uses your own")
	flags.BoolVar(&s.window, "window", false, "answer as a desktop Orca does, not a headless one")
	flags.BoolVar(&s.profiles, "profiles", false, "let the tabs' shells read ~/.bash_profile")
	root.AddCommand(newDemoCommand(&s), newServeCommand(&s), internalCommand("tab-agent", sandbox.ServeTab), internalCommand("reap", sandbox.Reap))
	return root
}

// internalCommand is a process that the sandbox starts for itself.
func internalCommand(name string, run func(path string) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " PATH", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return run(args[0]) },
	}
}
