//go:build unix

package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/surface/process"
)

// wantChecks looks for checks, each given as "STATUS NAME" and perhaps ": " and a part of its detail or fix.
func wantChecks(t *testing.T, out delegatetest.Output, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		outcome, part, _ := strings.Cut(want, ": ")
		found := false
		for i := range out.Int("checks.#") {
			field := func(name string) string { return out.String(fmt.Sprintf("checks.%d.%s", i, name)) }
			found = found || field("status")+" "+field("name") == outcome && strings.Contains(field("detail")+field("fix"), part)
			if field("status") == "failed" && field("fix") == "" {
				t.Errorf("%s failed and has no fix", field("name"))
			}
		}
		if !found {
			t.Errorf("no check %q in:\n%s", want, out.Stdout)
		}
	}
}

func TestDoctorFollowsOrca(t *testing.T) {
	w := newWorld(t)
	healthy := w.OK(t, "doctor")
	wantChecks(t, healthy, "ok journal", "ok records", "ok configuration", "ok executable", "ok guides", "ok runtime",
		"ok features", "ok transport: socket", "ok proof: "+w.Terminal.Handle, "ok replies", "ok runners: pi")
	var runtime struct{ AuthToken string }
	published, _ := os.ReadFile(filepath.Join(w.UserData, "orca-runtime.json"))
	if err := json.Unmarshal(published, &runtime); err != nil || strings.Contains(healthy.Stdout, runtime.AuthToken) {
		t.Errorf("the token is in the output, or is unknown: %v", err)
	}

	wantChecks(t, w.With("ORCA_DELEGATE_TRANSPORT=cli").OK(t, "doctor"), "note transport: unset", "ok replies")
	wantChecks(t, w.Dir(orcatest.NewRepo(t)).Fails(t, 1, "unhealthy", "doctor"), "failed proof", "ok runtime")
	wantChecks(t, w.With("ORCA_CLI_COMMAND=absent").Fails(t, 1, "unhealthy", "doctor"), "failed executable: absent")
	w.Stop()
	wantChecks(t, w.Fails(t, 1, "unhealthy", "doctor"), "failed runtime", "ok guides")
}

func TestDoctorOutsideOrcaRunsNothingOfIt(t *testing.T) {
	w := newWorld(t)
	trap := w.WriteFile(t, "orca", "#!/bin/sh\n: >\"$0.ran\"\n")
	var bare []string
	for _, variable := range w.Terminal.Env {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ORCA_") || name == "TERM_PROGRAM" {
			bare = append(bare, name)
		}
	}
	outside := w.With(bare...).With("ORCA_CLI_COMMAND=" + trap)
	wantChecks(t, outside.OK(t, "doctor"), "note proof: not an Orca terminal", "skipped orca")
	wantChecks(t, outside.With("PATH=").Fails(t, 1, "unhealthy", "doctor"), "failed runners: pi")
	for _, path := range []string{trap + ".ran", w.Journal} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s exists", path)
		}
	}
}

func TestDoctorFindsDamage(t *testing.T) {
	w := newWorld(t)
	journal := filepath.Join(w.Journal, "journal")
	w.OK(t, "start", "scout", "look", "--wait")
	w.OK(t, "send", "scout", "look again", "--wait")
	log := filepath.Join(journal, "specialists", w.OK(t, "show", "scout").String("id"), "1.jsonl")

	// The agent cannot notice its host's death while it is stopped.
	key := w.OK(t, "start", "reader", "hold gate", "--target", "task").String("key")
	reader := w.OK(t, "show", "reader")
	_ = syscall.Kill(reader.Int("runner_pid"), syscall.SIGSTOP)
	defer killAll(t, reader.Int("runner_pid"))
	killAll(t, reader.Int("host_pid"))
	w.AwaitState(t, "reader", "unknown")
	w.WriteFile(t, log, "{broken\n")
	if err := os.Chmod(journal, 0o755); err != nil {
		t.Fatal(err)
	}
	wantChecks(t, w.Fails(t, 1, "unhealthy", "doctor"), "failed journal: chmod 700", "failed records: "+log, "failed operations: recover "+key, "ok proof")

	w.WriteFile(t, ".orca-delegate.yaml", "runer: pi\n")
	wantChecks(t, w.Fails(t, 1, "unhealthy", "doctor"), "failed configuration: runer", "skipped orca")
	w.WriteFile(t, filepath.Join(journal, "format"), "99\n")
	wantChecks(t, w.Fails(t, 1, "unhealthy", "doctor"), "failed journal: Upgrade")
	wantChecks(t, w.Fails(t, 1, "unhealthy", "doctor", "--home", log), "failed journal: not a directory")
}

func TestDoctorSeesTheHosts(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "install", "pi")
	w.WriteFile(t, w.OK(t, "install", "orca").String("files.0"), `["/moved/orca-delegate"]`)
	wantChecks(t, w.OK(t, "doctor"), "ok hosts: in pi", "note hosts: orca-delegate install orca", "skipped hosts: codex")
}

func TestDoctorStartsTheRunners(t *testing.T) {
	w := newWorld(t)
	broken := t.TempDir()
	const script = "#!/bin/sh\n: >\"$0.ran\"\necho 'this Node is too old' >&2\nexit 1\n"
	w.WriteFile(t, filepath.Join(broken, "codex"), script)
	unknown := w.WriteFile(t, filepath.Join(broken, "grok"), script)
	caller := w.With("PATH=" + broken + ":" + process.Getenv(w.Terminal.Env, "PATH"))
	wantChecks(t, caller.OK(t, "doctor"), "ok runners: and starts", "note runners: too old", "ok runners: not started")
	w.WriteFile(t, filepath.Join(broken, "pi"), script)
	wantChecks(t, caller.Fails(t, 1, "unhealthy", "doctor"), "failed runners: too old")
	if _, err := os.Stat(unknown + ".ran"); err == nil {
		t.Error("a program whose flags are not known was run")
	}
}
