//go:build unix

package orcaclient_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"orca-delegate/orcaclient"
)

func wholeDiscovery() []string {
	return []string{"agent-context --json", "skills get orca-cli --json", "skills get orchestration --json", "status --json"}
}

func TestDiscoveryIsPaidOnce(t *testing.T) {
	p := newPeer(t)
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() {
			if _, err := orcaclient.Open(t.Context(), p.opts); err != nil {
				t.Error(err)
			}
		})
	}
	together.Wait()
	equal(t, "eight cold opens", p.commands(), wholeDiscovery())
	p.calls()

	orca := open(t, p.opts)
	markdown, err := orca.Guide(t.Context(), orcaclient.GuideCLI, "")
	succeeds(t, err)
	equal(t, "warm open", []any{len(p.commands()), len(p.calls()), orca.Transport(), markdown}, []any{0, 0, orcaclient.Socket, "# Guide"})

	p.boot("second", "1.0.0")
	status, err := orca.Status(t.Context())
	succeeds(t, err)
	open(t, p.opts)
	equal(t, "after a restart", append(p.commands(), status.RuntimeID), []string{"status --json", "second"})

	p.write("skills get", `{"markdown":"# Newer"}`+"\n")
	p.boot("third", "1.1.0")
	markdown, err = open(t, p.opts).Guide(t.Context(), orcaclient.GuideCLI, "")
	succeeds(t, err)
	equal(t, "after an upgrade behind the same shim", append(p.commands(), markdown), append(wholeDiscovery(), "# Newer"))

	p.write("orca", peerScript+"# replaced\n")
	open(t, p.opts)
	equal(t, "after the executable is replaced", p.commands(), wholeDiscovery())
}

func TestCacheHoldsNoTokenAndSurvivesDamage(t *testing.T) {
	p := newPeer(t)
	p.open("ORCA_AGENT_LAUNCH_TOKEN=" + peerToken)
	succeeds(t, filepath.WalkDir(p.opts.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if content, _ := os.ReadFile(path); strings.Contains(string(content), peerToken) {
			t.Errorf("%s holds a token", path)
		}
		return os.WriteFile(path, []byte(`{"disc`), 0o600)
	}))
	succeeds(t, open(t, p.opts).Require(orcaclient.Orchestration))
	equal(t, "after damage", p.commands(), wholeDiscovery())
}

func TestGuidesWorkWhileOrcaIsDown(t *testing.T) {
	p := newPeer(t)
	p.reportDown("not_running")
	succeeds(t, os.Remove(filepath.Join(p.dir, "orca-runtime.json")))
	orca := p.open()
	_, err := orca.Guide(t.Context(), orcaclient.GuideOrchestration, "")
	succeeds(t, err)
	_, err = orca.Guide(t.Context(), orcaclient.GuideOrchestration, "recovery")
	fails(t, err, orcaclient.NotSent, "reference_unknown")
	fails(t, orca.Require(), orcaclient.NotSent, orcaclient.CodeNotRunning)
	_, err = orca.Status(t.Context())
	fails(t, err, orcaclient.NotSent, orcaclient.CodeNotRunning)
	equal(t, "commands", p.commands(), []string{"status --json"})

	p.boot("second", "1.0.0")
	_, err = orca.Status(t.Context())
	succeeds(t, err)
	succeeds(t, orca.Require(orcaclient.Terminals))
}

func TestFallbackNeedsAnUnknownSkillsCommand(t *testing.T) {
	for name, answer := range map[string]string{
		"crash": "", "other error": failure("runtime_error", "boom"), "empty guide": `{"markdown":""}` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t)
			p.write("skills get", answer)
			p.opts.Env = append(p.opts.Env, "ORCA_AGENT_LAUNCH_TOKEN="+peerToken)
			_, err := orcaclient.Open(t.Context(), p.opts)
			fails(t, err, orcaclient.NotSent, "orca_discovery_failed")
			equal(t, "token in the error", strings.Contains(err.Error(), peerToken), false)
		})
	}
	p := newPeer(t)
	p.write("skills get", failure("invalid_argument", "Unknown command: skills get"))
	p.answers(result(`{"terminals":[]}`))
	orca := p.open()
	_, err := orca.ListTerminals(t.Context(), "")
	succeeds(t, err)
	_, err = orca.CreateTerminal(t.Context(), orcaclient.CreateTerminalRequest{RequestID: newID(), Worktree: "id:w"})
	fails(t, err, orcaclient.NotSent, orcaclient.CodeUnsupported)
	equal(t, "calls", len(p.calls()), 1)
}

func TestWhatIsNotOfferedIsNotSent(t *testing.T) {
	p := newPeer(t)
	orca := p.open()
	fails(t, orca.Require(orcaclient.Terminals, orcaclient.SendReceipts), orcaclient.NotSent, orcaclient.CodeUnsupported)
	_, err := orca.StartWorker(t.Context(), orcaclient.StartWorkerRequest{RequestID: newID(), From: orcaclient.Caller{Handle: "a"}, Task: "t", On: "far"})
	fails(t, err, orcaclient.NotSent, orcaclient.CodeUnsupported)
	_, err = orca.ShowWorktree(t.Context(), "id:w")
	fails(t, err, orcaclient.NotSent, orcaclient.CodeUnsupported)
	equal(t, "calls", len(p.calls()), 0)
}

func TestExecutableCarriesCallsWhenTheSocketIsInDoubt(t *testing.T) {
	for name, arrange := range map[string]func(*peer){
		"on request":       func(p *peer) { p.opts.Env = append(p.opts.Env, "ORCA_DELEGATE_TRANSPORT=cli") },
		"SSH":              func(p *peer) { p.opts.Env = append(p.opts.Env, "ORCA_RELAY_SOCKET_PATH=relay") },
		"WSL":              func(p *peer) { p.opts.Env = append(p.opts.Env, "ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND=wsl") },
		"no runtime file":  func(p *peer) { _ = os.Remove(filepath.Join(p.dir, "orca-runtime.json")) },
		"another runtime":  func(p *peer) { p.report("other", "1.0.0") },
		"unknown protocol": func(p *peer) { p.mu.Lock(); p.protocol = 4; p.mu.Unlock() },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t)
			arrange(p)
			p.write("terminal show", result(`{"terminal":{"handle":"term_a"}}`))
			p.open("ORCA_ENVIRONMENT=far", "ORCA_PAIRING_CODE=far", "ORCA_REMOTE_PAIRING=far")
			orca := open(t, p.opts)
			_, err := orca.ShowTerminal(t.Context(), "term_a")
			succeeds(t, err)
			equal(t, "one command, not rerouted", p.commands(), []string{"terminal show --terminal=term_a --json"})
			equal(t, "socket calls", len(p.calls()), 0)
			equal(t, "transport", []any{orca.Transport(), orca.CreateIsRepeatable()}, []any{orcaclient.CLI, false})
		})
	}
}

func TestRestartIsNoticedWithoutARuntimeFile(t *testing.T) {
	p := newPeer(t)
	succeeds(t, os.Remove(filepath.Join(p.dir, "orca-runtime.json")))
	orca := p.open()
	p.report("second", "1.0.0")
	p.write("terminal list", `{"ok":true,"result":{"terminals":[]},"_meta":{"runtimeId":"second"}}`+"\n")
	_, err := orca.ListTerminals(t.Context(), "")
	succeeds(t, err)
	equal(t, "runtime", open(t, p.opts).Runtime().RuntimeID, "second")
}

func TestDeniedAccessIsNotCalledDown(t *testing.T) {
	blocks := map[string]func(*peer){
		"token": func(p *peer) {
			p.write("orca-runtime.json", `{"runtimeId":"first","transport":{"kind":"unix","endpoint":"`+p.dir+`/first.sock"}}`)
		},
	}
	if os.Getuid() != 0 { // file modes do not bind root
		for _, file := range []string{"first.sock", "orca-runtime.json"} {
			blocks[file] = func(p *peer) { succeeds(t, os.Chmod(filepath.Join(p.dir, file), 0)) }
		}
	}
	for name, block := range blocks {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t)
			direct, viaCLI := p.open(), p.open("ORCA_DELEGATE_TRANSPORT=cli")
			block(p)
			p.reportDown("starting")
			p.write("terminal list", failure("runtime_unavailable", "Could not connect to the running Orca app."))
			p.opts.Home = t.TempDir()
			for _, orca := range []*orcaclient.Client{direct, viaCLI, p.open()} {
				_, err := orca.ListTerminals(t.Context(), "")
				equal(t, "code", orcaclient.CodeOf(err), orcaclient.CodeDenied)
			}
		})
	}
}

func TestResolution(t *testing.T) {
	for name, test := range map[string]struct {
		command string
		env     []string
		want    []string // with DIR for the folder on PATH
		code    string
	}{
		"in a terminal":       {want: []string{"DIR/orca"}},
		"ORCA_CLI_COMMAND":    {env: []string{"ORCA_CLI_COMMAND=my orca", "ORCA_DEV_REPO_ROOT=x"}, want: []string{"DIR/my", "orca"}},
		"path with a space":   {env: []string{"ORCA_CLI_COMMAND=DIR/my orca"}, want: []string{"DIR/my orca"}},
		"configured":          {command: `'DIR/my orca' "$HOME x"`, env: []string{"ORCA_CLI_COMMAND=orca"}, want: []string{"DIR/my orca", "$HOME x"}},
		"no second try":       {env: []string{"ORCA_DEV_REPO_ROOT=x"}, code: orcaclient.CodeNoExecutable},
		"relative PATH entry": {env: []string{"PATH=."}, code: orcaclient.CodeNoExecutable},
		"shell syntax":        {command: "orca | tee log", code: "bad_orca_command"},
		"open quote":          {command: "orca 'x", code: "bad_orca_command"},
		"bad transport":       {env: []string{"ORCA_DELEGATE_TRANSPORT=pigeon"}, code: "bad_transport"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t)
			for _, wrapper := range []string{"my", "my orca"} {
				p.write(wrapper, "#!/bin/sh\ncase $1 in orca | *x) shift ;; esac\nexec orca \"$@\"\n")
			}
			p.opts.Command = strings.ReplaceAll(test.command, "DIR", p.dir)
			for _, variable := range test.env {
				p.opts.Env = append(p.opts.Env, strings.ReplaceAll(variable, "DIR", p.dir))
			}
			orca, err := orcaclient.Open(t.Context(), p.opts)
			if test.code != "" {
				fails(t, err, orcaclient.NotSent, test.code)
				equal(t, "commands", len(p.commands()), 0)
				return
			}
			succeeds(t, err)
			equal(t, "executable", strings.ReplaceAll(strings.Join(orca.Executable(), "|"), p.dir, "DIR"), strings.Join(test.want, "|"))
		})
	}
}
