package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"orca-delegate/orcaclient/orcatest/sandbox"
	"orca-delegate/receipts"
)

// scene is one call of orca-delegate, and what to notice in it.
type scene struct {
	caption string
	args    []string
}

func scenes() []scene {
	scout := []string{"start", "scout", "Map the auth code in a few lines"}
	return []scene{
		{"One call opens a tab, starts an agent and delivers the brief. The receipt says only what was observed.", scout},
		{"A second specialist gets a tab of its own.", []string{"start", "reviewer", "Name the worst bug in the session code"}},
		{"A repeated call starts nothing and sends nothing. It gets the first receipt back.", scout},
		{"The reports come whole, each from the turn that wrote it.", []string{"wait"}},
		{"A follow-up goes to the same agent, in the same conversation.", []string{"send", "scout", "Now list its tests", "--wait"}},
		{"Every stage of a receipt has its evidence.", []string{"show", "scout"}},
		{"The tabs stay, for the next brief or for you.", []string{"list"}},
	}
}

func newDemoCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Show orca-delegate at work, in a scratch copy of a sample project",
		Example: "  orca-sandbox demo\n  orca-sandbox demo --runner pi",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError("demo takes no arguments")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), endingSignals...)
			defer stop()
			return demo(ctx, s)
		},
	}
}

func demo(ctx context.Context, s *settings) (err error) {
	cast := "The specialists are scripted, and no model is asked. To use your own Pi: orca-sandbox demo --runner pi"
	if s.runner != "pi" {
		s.runner = "scripted"
	} else if pi, err := exec.LookPath("pi"); err != nil {
		return usageError("--runner pi needs pi on PATH; install Pi, or leave the flag out")
	} else {
		cast = "The specialists are your own Pi (" + pi + "), with its default model, which is asked for three short turns."
	}
	scratch, err := os.MkdirTemp("", "orca-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	delegate, err := findDelegate(ctx, scratch)
	if err != nil {
		return err
	}
	project := filepath.Join(scratch, "shop")
	if err := writeSample(project); err != nil {
		return err
	}
	options := s.options(project)
	options.Env = append(slices.DeleteFunc(options.Env, describesCaller), receipts.HomeVariable+"="+filepath.Join(scratch, "home"))
	return withTab(options, func(tab *sandbox.Tab) error {
		fmt.Println("This is a stand-in for Orca with real terminals, around a sample project. All of it is removed at the end.\n" + cast)
		for _, scene := range scenes() {
			if err := scene.play(ctx, tab, delegate); err != nil {
				return err
			}
		}
		fmt.Println("\nThe same commands work in any Orca terminal. Start with: orca-delegate doctor")
		return nil
	})
}

// describesCaller picks the variables by which the demo would inherit from an agent that runs it, or use its journal.
func describesCaller(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "ORCA_DELEGATE_") || slices.Contains([]string{"PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL", "PI_SESSION_ID"}, name)
}

func (s scene) play(ctx context.Context, tab *sandbox.Tab, delegate string) error {
	typed := "orca-delegate"
	for _, arg := range s.args {
		if strings.Contains(arg, " ") {
			arg = strconv.Quote(arg)
		}
		typed += " " + arg
	}
	fmt.Printf("\n# %s\n$ %s\n", s.caption, typed)
	process, err := tab.Start(sandbox.Command{Args: append([]string{delegate}, s.args...), Stdout: os.Stdout, Stderr: os.Stderr})
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return errors.New("the demo was interrupted")
	case <-process.Done():
	}
	exit, err := process.Wait()
	if err == nil && exit.Code != 0 {
		err = &exitError{exit.Code, errors.New("the demo stops here, since that call did not succeed")}
	}
	return err
}

// findDelegate prefers the orca-delegate that belongs with this program to one on PATH, which may be older.
func findDelegate(ctx context.Context, scratch string) (string, error) {
	const name, source = "orca-delegate", "orca-delegate/cmd/orca-delegate"
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
		return beside, nil
	}
	if exec.CommandContext(ctx, "go", "list", "-find", source).Run() == nil {
		fmt.Fprintln(os.Stderr, "Building orca-delegate…")
		if output, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", scratch, source).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", name, err, output)
		}
		return exec.LookPath(filepath.Join(scratch, name))
	}
	onPath, err := exec.LookPath(name)
	if err != nil {
		return "", &exitError{exitCannotRun, errors.New("the demo needs orca-delegate; put it beside orca-sandbox or on PATH, or run the demo in its source folder")}
	}
	return onPath, nil
}
