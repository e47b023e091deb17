package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// versionPatience allows for a cold start of Node on a busy machine.
const versionPatience = 30 * time.Second

// checkRunners fails only for the default runner, since the user may want none of the others.
func checkRunners(ctx context.Context, c *specialists.Coordinator, usual string) []finding {
	rows, err := runnerRows(c)
	if err != nil {
		return []finding{failing("runners", err, "correct the configuration")}
	}
	var absent []string
	var present []runnerRow
	for _, row := range rows {
		if row.Path != "" {
			present = append(present, row)
		} else if row.Name != usual {
			absent = append(absent, row.Name)
		}
	}
	checks := make([]finding, len(present))
	var checking sync.WaitGroup
	for i, row := range present {
		checking.Go(func() { checks[i] = checkRunner(ctx, c, row, row.Name == usual) })
	}
	checking.Wait()
	if !slices.ContainsFunc(present, func(row runnerRow) bool { return row.Name == usual }) {
		checks = append(checks, finding{"runners", checkFailed, usual + ", the default runner, is not available", "put it on PATH, or name another as runner in the configuration"})
	}
	if len(absent) > 0 {
		checks = append(checks, skipped("runners", "not available: "+strings.Join(absent, ", ")))
	}
	return checks
}

func checkRunner(ctx context.Context, c *specialists.Coordinator, row runnerRow, needed bool) finding {
	if !row.Tried { // there is no telling what another program makes of --version
		return passed("runners", "%s is %s; it was not started", row.Name, row.Path)
	}
	version, err := askVersion(ctx, c, row.Executable)
	if err == nil {
		return passed("runners", "%s is %s, and starts: %s", row.Name, row.Path, textfile.OneLine(version, 80))
	}
	status := checkNote
	if needed {
		status = checkFailed
	}
	return finding{
		"runners", status, fmt.Sprintf("%s is %s, and does not start: %s", row.Name, row.Path, textfile.OneLine(err.Error(), 500)),
		"make `" + row.Executable + " --version` work: put the Node that it needs first on PATH, or install it again",
	}
}

// askVersion starts a runner as a task would be started, for the one thing that needs no model and no account.
func askVersion(ctx context.Context, c *specialists.Coordinator, executable string) (string, error) {
	scratch, err := os.MkdirTemp("", "orca-delegate-doctor-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	var version strings.Builder
	process, err := runners.Start(
		runners.Launch{Dir: c.Checkout, StateDir: scratch, Env: c.TaskEnvironment(), Headless: true},
		runners.Command{Executable: executable, Args: []string{"--version"}, Input: strings.NewReader(""), Output: &version},
		func(runners.Event) {})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, versionPatience)
	defer cancel()
	select {
	case <-ctx.Done():
		process.Stop()
		return "", fmt.Errorf("it gave no version in time: %w", ctx.Err())
	case <-process.Done():
	}
	if exit := process.Wait(); exit.Code != 0 {
		return "", errors.New(exit.Reason)
	}
	return version.String(), nil
}
