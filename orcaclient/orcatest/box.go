// Package orcatest gives a test a private Orca with real terminal tabs.
//
//	box := orcatest.Start(t, orcatest.Options{})
//	result := box.NewTab(t).Run(t, orcatest.Command{Args: []string{"orca", "status", "--json"}})
//
// By default that is the stand-in for the recorded Orca; ORCA_TEST_VERSION=new selects the newer one.
// With ORCA_TEST_SERVE (a program that runs a real runtime in the foreground, from HOME and
// ORCA_USER_DATA_PATH, where it writes the file pairing-code) and
// ORCA_TEST_CLI (its orca command), the same tests run on real Orca.
package orcatest

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest/sandbox"
	"orca-delegate/orcaclient/orcatest/simulator"
	"orca-delegate/orcaclient/orcatest/wire"
)

type (
	// Fault is one way for the stand-in to misbehave.
	Fault = simulator.Fault
	// Log is everything that the stand-in's clients did. It leaves out the harness's own calls.
	Log = simulator.Log
	// Object is a JSON object in an RPC.
	Object = wire.Object
	// Version names a generation of Orca.
	Version = simulator.Version
)

// The generations of Orca that the stand-in models.
const (
	Old = simulator.Old
	New = simulator.New
)

// Options describe a box.
type Options struct {
	Home       string   // empty means a fresh folder; the tabs' shells read its .bash_profile
	Workspace  string   // empty means a fresh Git repository with one commit
	Env        []string // added to a clean environment
	Path       []string // folders to put before the test's own PATH
	Version    Version  // empty means ORCA_TEST_VERSION, else Old; New skips the test on real Orca
	Window     bool     // answer as a desktop does, not as a headless Orca; skips the test on real Orca
	ScriptedPi bool     // put the scripted pi first on PATH
}

// Box is a running Orca. Every process that inherits its environment ends with the test.
type Box struct {
	Env        []string // the environment of a process outside any tab that can reach this Orca
	Home       string
	Workspace  string
	WorktreeID string
	UserData   string  // where orca-runtime.json is
	CLI        string  // the path of the orca command, which is also on PATH
	Version    Version // Old on real Orca
	Real       bool

	t   testing.TB
	box *sandbox.Box
}

// Start starts an Orca for one test.
func Start(t testing.TB, options Options) *Box {
	t.Helper()
	serve, cli := os.Getenv("ORCA_TEST_SERVE"), os.Getenv("ORCA_TEST_CLI")
	version := cmp.Or(options.Version, Version(os.Getenv("ORCA_TEST_VERSION")), Old)
	if (serve == "") != (cli == "") {
		t.Fatal("set both ORCA_TEST_SERVE and ORCA_TEST_CLI, or neither")
	}
	if serve != "" && (version == New || options.Window) {
		t.Skip("needs the stand-in's newer or desktop Orca")
	}
	if options.Home == "" {
		options.Home = tempDir(t)
	}
	env := cleanEnv(options)
	if options.Workspace == "" {
		options.Workspace = NewRepo(t)
	}
	box, err := sandbox.Start(sandbox.Options{
		Program: Build(t, "orca-delegate/cmd/orca-sandbox"), Workspace: options.Workspace, Env: env, Version: version,
		Window: options.Window, Profiles: true, ScriptedPi: options.ScriptedPi, RealServe: serve, RealCLI: cli,
	})
	must(t, err)
	t.Cleanup(func() { must(t, box.Close()) })
	return &Box{
		Env: slices.Clip(box.Env), Home: options.Home, Workspace: box.Workspace, WorktreeID: box.WorktreeID,
		UserData: box.UserData, CLI: box.CLI, Version: version, Real: box.Real(), t: t, box: box,
	}
}

func gitIdentity() []string {
	return []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

func cleanEnv(options Options) []string {
	path := strings.Join(slices.Concat(options.Path, []string{os.Getenv("PATH")}), string(os.PathListSeparator))
	env := []string{
		"HOME=" + options.Home, "USERPROFILE=" + options.Home, "PATH=" + path, "SHELL=/bin/bash", "LANG=C.UTF-8",
		"DO_NOT_TRACK=1", "ORCA_TELEMETRY_DISABLED=1",
	}
	for _, name := range []string{"TMPDIR", "TEMP", "SYSTEMROOT", "PATHEXT", "USER", "GORACE"} {
		if value, isSet := os.LookupEnv(name); isSet {
			env = append(env, name+"="+value)
		}
	}
	return slices.Concat(env, gitIdentity(), options.Env)
}

// NewRepo returns a fresh Git repository with one commit on main.
func NewRepo(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(tempDir(t), "repo")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("# Example\n"), 0o600))
	for _, args := range [][]string{{"init", "--initial-branch=main"}, {"add", "."}, {"commit", "--message=Start"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = dir, append(gitIdentity(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args[0], err, output)
		}
	}
	return dir
}

func tempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until done holds, and fails the test if it does not within a minute.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !sandbox.Poll(done) {
		t.Fatalf("timed out waiting for %s", what)
	}
}

// Call makes one RPC as a bystander, and fails the test on an error.
func (b *Box) Call(t testing.TB, method string, params Object) Object {
	t.Helper()
	result, err := b.box.Call(method, params)
	if err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	return result
}

// Terminals returns the handles of the live terminals.
func (b *Box) Terminals(t testing.TB) []string {
	t.Helper()
	var handles []string
	for _, row := range b.Call(t, "terminal.list", Object{}).Objects("terminals") {
		handles = append(handles, row.Text("handle"))
	}
	return handles
}

// PairingCode returns the code for the runtime's encrypted WebSocket.
func (b *Box) PairingCode() string {
	b.t.Helper()
	code, err := b.box.PairingCode()
	must(b.t, err)
	return code
}

// Stop quits the runtime. Its tabs live on, and still run commands.
func (b *Box) Stop() { b.t.Helper(); must(b.t, b.box.Stop()) }

// Crash is Stop as by kill -9: orca-runtime.json stays behind.
func (b *Box) Crash() { b.t.Helper(); must(b.t, b.box.Crash()) }

// Restart stops the runtime if it runs, and starts another with a new id, socket and token.
func (b *Box) Restart() { b.t.Helper(); must(b.t, b.box.Restart()) }

// RestartWithNewHandles is Restart, after which every pane has another handle. It skips the test on real Orca.
func (b *Box) RestartWithNewHandles(t testing.TB) {
	t.Helper()
	b.control(t, simulator.Order{Stop: true, Start: true, NewHandles: true})
}

// Fault switches a fault on, and returns the way to lift it. It skips the test on real Orca.
func (b *Box) Fault(t testing.TB, fault Fault) (lift func()) {
	t.Helper()
	id := b.control(t, simulator.Order{Fault: &fault}).FaultID
	return func() { b.control(t, simulator.Order{Lift: &id}) }
}

// Log returns what clients have done so far. It skips the test on real Orca.
func (b *Box) Log(t testing.TB) Log {
	t.Helper()
	return b.control(t, simulator.Order{WantLog: true}).Log
}

func (b *Box) control(t testing.TB, order simulator.Order) simulator.Answer {
	t.Helper()
	if b.Real {
		t.Skip("needs the stand-in's faults or log")
	}
	answer, err := simulator.Control(b.UserData, order)
	must(t, err)
	return answer
}
