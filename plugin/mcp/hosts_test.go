package mcp_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

// coordinate is a real host whose model calls delegate, and then repeats the result.
func coordinate(t *testing.T, host string, input object) *delegatetest.World {
	calls := map[string]modeltest.Call{
		"claude":   {Name: "mcp__orca-delegate__delegate", Input: input},
		"codex":    {Name: "delegate", Namespace: "mcp__orca_delegate", Input: input},
		"opencode": {Name: "orca-delegate_delegate", Input: input},
	}
	w := delegatetest.New(t, delegatetest.Options{Runners: []string{"pi", host}, Script: func(r modeltest.Request) modeltest.Reply {
		switch {
		case len(r.ToolResults) > 0:
			return modeltest.Reply{Text: "The tool said: " + r.ToolResults[0]}
		case strings.Contains(r.LastUser, "Coordinate"):
			return modeltest.Reply{Calls: []modeltest.Call{calls[host]}}
		}
		return delegatetest.Echo(r)
	}})
	modeltest.Trust(t, w.Home, w.Workspace)
	w.OK(t, "install", host).Has(t, "changed", "true")
	return w
}

const (
	claudeAllows = "--allowedTools=mcp__orca-delegate"
	codexAllows  = `mcp_servers.orca-delegate.default_tools_approval_mode="approve"`
)

func TestRealHostsCoordinatePi(t *testing.T) {
	for _, host := range []struct {
		command []string
		owner   string
	}{
		{[]string{"claude", "-p", claudeAllows, "Coordinate"}, "~claude:"},
		{[]string{"codex", "exec", "-c", codexAllows, "Coordinate"}, "~codex:"},
		{[]string{"opencode", "run", "Coordinate"}, ""},
	} {
		t.Run(host.command[0], func(t *testing.T) {
			w := coordinate(t, host.command[0], object{"name": "scout", "brief": "Map the code", "write": []string{}, "endpoint": "wait"})
			ran := w.Terminal.Run(t, orcatest.Command{Args: host.command})
			first := w.Model.Requests()[0]
			if !strings.Contains(ran.Stdout, "echo: Map the code") {
				t.Fatalf("with the tools %v, exit %d:\n%s\n%s", first.Tools, ran.Exit, ran.Stdout, ran.Stderr)
			}
			if !regexp.MustCompile(`Hand work to specialist agents|orca-delegate/SKILL`).Match(first.Body) {
				t.Error("the skill is not listed")
			}
			if host.owner == "" {
				host.owner = w.Terminal.Getenv("ORCA_PANE_KEY")
			}
			shown := w.OK(t, "show", "scout").Has(t, "surface", "orca", "runner", "pi", "owner", host.owner, "undelivered", "", "receipts.0.place", "")
			if !slices.Contains(w.Terminals(t), shown.String("terminal")) {
				t.Errorf("Orca has no tab %s", shown.String("terminal"))
			}
			w.OK(t, "install", host.command[0]).Has(t, "changed", "false") // although the host has saved its settings since
			w.OK(t, "install", host.command[0], "--remove").Has(t, "files.#", "2")
		})
	}
}

func TestRealHostsShowTheDialog(t *testing.T) {
	for host, terminal := range map[string]struct{ command, keys string }{
		"claude": {"claude " + claudeAllows, "\x1b[C|\x1b[B| |\r|\r"},
		"codex":  {"codex --no-daemon -c '" + codexAllows + "'", "\x1b[B|\r"},
	} {
		t.Run(host, func(t *testing.T) {
			w := coordinate(t, host, object{"name": "scout", "brief": "Map the code", "write": []string{}, "endpoint": "wait"})
			w.Terminal.Type(t, "ORCA_PANE_KEY= "+terminal.command+" Coordinate\r")
			w.Terminal.WaitForText(t, "Where should the specialist run?")
			for key := range strings.SplitSeq(terminal.keys, "|") {
				before := w.Terminal.Screen(t)
				var pressed time.Time
				orcatest.Eventually(t, "the dialog takes a key", func() bool {
					if !pressed.IsZero() && w.Terminal.Screen(t) != before {
						return true
					}
					if time.Since(pressed) > 5*time.Second { // Codex drops a key that comes just as its dialog opens
						pressed = time.Now()
						w.Terminal.Type(t, key)
					}
					return false
				})
			}
			w.Terminal.WaitForText(t, "echo: Map the code")
			w.OK(t, "show", "scout").Has(t, "surface", "task")
		})
	}
}

func TestInstallFollowsLinksAndRefusesWhatItCannotRead(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{})
	const original = "# mine\nmodel = 'x'\n"
	kept, link := w.WriteFile(t, filepath.Join(w.Home, "dotfiles/codex.toml"), original), filepath.Join(w.Home, ".codex/config.toml")
	if os.Remove(link) != nil || os.Symlink(kept, link) != nil || os.Chmod(kept, 0o640) != nil {
		t.Skip("cannot make a symbolic link")
	}
	w.OK(t, "install", "codex")
	text, _ := os.ReadFile(kept)
	if info, _ := os.Stat(kept); !strings.Contains(string(text), "ORCA_PANE_KEY") || info.Mode().Perm() != 0o640 {
		t.Errorf("the linked file has the mode %v and holds:\n%s", info.Mode(), text)
	}
	w.OK(t, "install", "codex", "--remove")
	if text, _ := os.ReadFile(kept); string(text) != original {
		t.Errorf("after removing, it holds %q", text)
	}

	broken := w.WriteFile(t, filepath.Join(w.Home, ".claude.json"), `{"projects": `)
	w.Fails(t, 2, "settings_unreadable", "install", "claude").Has(t, "message", "~"+broken)
	w.Fails(t, 2, "settings_unreadable", "install", "claude", "--remove").Has(t, "next.3", "--remove")
	text, _ = os.ReadFile(broken)
	if _, err := os.Stat(filepath.Join(w.Home, ".claude/skills")); string(text) != `{"projects": ` || err == nil {
		t.Errorf("a refused install wrote something; the file holds %q", text)
	}
}
