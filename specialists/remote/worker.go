package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
)

const (
	// The spaces are for a shell profile that swallows a key.
	envoyCommand = "   orca-delegate envoy"
	envoyProgram = "orca-delegate"
	tabPatience  = 60 * time.Second
)

// openWorker opens the envoy's tab, or the agent's own where orca-delegate is missing. Both requests are keyed,
// so whoever repeats this finds the same tabs.
func (s *session) openWorker(ctx context.Context) error {
	place := s.d.Place.Remote
	if !place.Bare {
		handle, greeted, err := s.openEnvoy(ctx)
		if err != nil {
			return err
		}
		if greeted {
			return s.noteWorker(ctx, handle)
		}
		place.Bare = true
		if err := s.note(); err != nil {
			return err
		}
		_ = s.far.ClosePane(ctx, handle) // one that stays is an idle shell
	}
	command, err := bareCommand(s.d.Runner, s.d.Next().Wanted())
	if err != nil {
		return ended{fmt.Errorf("orca-delegate is not installed on %s, and %w; install it there", place.Environment, err)}
	}
	handle, err := s.openTab(ctx, "agent", command, func(handle, _ string) (bool, error) {
		program, err := s.far.Foreground(ctx, handle)
		if err != nil || program == "" {
			return false, err
		}
		status, err := s.far.AgentStatus(ctx, handle)
		return status.State == orcaclient.AgentIdle, err
	})
	if err != nil {
		return err
	}
	return s.noteWorker(ctx, handle)
}

func (s *session) noteWorker(ctx context.Context, handle string) error {
	terminal, err := s.far.ShowTerminal(ctx, handle)
	if err != nil {
		return err
	}
	place := s.d.Place.Remote
	if place.Worker = (specialists.Pane{Key: terminal.PaneKey(), Terminal: handle}); place.Bare {
		place.Agent = place.Worker
	}
	return s.note()
}

// openEnvoy reports whether the envoy greeted; if not, the shell or an older orca-delegate said that there is none.
func (s *session) openEnvoy(ctx context.Context) (handle string, greeted bool, err error) {
	handle, err = s.openTab(ctx, "envoy", envoyCommand, func(_, screen string) (bool, error) {
		greeted = strings.Contains(screen, greeting)
		return greeted || slices.ContainsFunc(strings.Split(strings.ToLower(screen), "\n"), saysMissing), nil
	})
	return handle, greeted, err
}

func saysMissing(line string) bool {
	return strings.Contains(line, envoyProgram) && slices.ContainsFunc([]string{"not found", "not recognized", "unknown command"}, func(words string) bool {
		return strings.Contains(line, words)
	})
}

// openTab gives no title: Orca knows an agent by its latest one, and a repeat of the request would set it again.
func (s *session) openTab(ctx context.Context, purpose, command string, ready func(handle, screen string) (bool, error)) (string, error) {
	tab, err := s.far.CreateTerminal(ctx, orcaclient.CreateTerminalRequest{
		RequestID: "orca-delegate-" + purpose + "-" + s.d.ID, Worktree: "id:" + s.d.Place.Remote.Workspace, Command: command,
	})
	if err != nil && !orcaclient.IsPassing(err) {
		return "", ended{err}
	}
	for deadline := time.Now().Add(tabPatience); err == nil && pause(ctx, lookInterval/3); {
		var screen orcaclient.Screen
		if screen, err = s.far.ReadScreen(ctx, tab.Handle); err != nil {
			break
		}
		if done, err := ready(tab.Handle, screen.Text()); done || err != nil {
			return tab.Handle, err
		}
		if time.Now().After(deadline) {
			return "", ended{fmt.Errorf("the tab %s on %s never became ready. It shows:\n%s", tab.Handle, s.d.Place.Remote.Environment, strings.TrimSpace(screen.Text()))}
		}
	}
	return "", errors.Join(err, ctx.Err())
}

// bareCommand always has an argument: Orca replaces an agent's plain command with its own launch, which may bypass
// permissions, and `worker-start --agent` may open a chat. Only Pi can report without such a bypass.
func bareCommand(runner string, settings specialists.Settings) (string, error) {
	if runner != "pi" {
		return "", fmt.Errorf("without it %s would need a permission bypass to report", runner)
	}
	command := "   pi --name specialist"
	for _, flag := range [][2]string{{"--model", settings.Model}, {"--thinking", settings.Effort}} {
		if strings.ContainsFunc(flag[1], func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-:", r)
		}) {
			return "", fmt.Errorf("%q cannot be typed into a shell safely", flag[1])
		}
		if flag[1] != "" {
			command += " " + flag[0] + " " + flag[1]
		}
	}
	return command, nil
}

// findWorker returns the worker's handle. It goes by the program in front: Orca would type its preamble into
// a shell that an agent has left.
func (s *session) findWorker(ctx context.Context) (string, error) {
	place, program := s.d.Place.Remote, ""
	terminal, err := place.Worker.Find(ctx, s.far)
	if err == nil {
		program, err = s.far.Foreground(ctx, terminal.Handle)
	}
	if err != nil {
		return "", fmt.Errorf("%s does not show its tab (%w)", place.Environment, err)
	}
	if program == "" {
		return "", ended{fmt.Errorf("the program in its tab %s on %s has ended", terminal.Handle, place.Environment)}
	}
	return terminal.Handle, nil
}
