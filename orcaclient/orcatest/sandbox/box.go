// Package sandbox starts a private Orca, the stand-in or a real one, and runs commands in its tabs.
// It serves both the orca-sandbox command and the test harness.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orca-delegate/orcaclient/orcatest/simulator"
	"orca-delegate/orcaclient/orcatest/wire"
)

// Patience is how long anything that should happen may take on a busy machine.
const Patience = 60 * time.Second

const dirPrefix = "orca-box-"

// Options describe a box.
type Options struct {
	Program    string   // the orca-sandbox executable; empty means this one
	Workspace  string   // a Git checkout or a plain folder
	Env        []string // what every tab starts with, less any other Orca's variables
	Version    simulator.Version
	Window     bool // the stand-in answers as a desktop Orca does
	Profiles   bool // the stand-in's shells read ~/.bash_profile
	ScriptedPi bool // a scripted pi is first on PATH

	RealServe string // a program that runs a real runtime in the foreground; empty means the stand-in
	RealCLI   string // that runtime's orca command
}

// Box is a running Orca with one workspace.
type Box struct {
	Env        []string // the environment of a process outside any tab that can reach this Orca
	Workspace  string
	WorktreeID string
	UserData   string
	CLI        string // the path of its orca command

	options  Options
	dir      string
	reaper   *exec.Cmd
	lifeline io.Closer
	runtime  *exec.Cmd
	exited   chan struct{} // closed when runtime has ended
}

// Start starts a box. Its processes end at Close, or when this process dies.
func Start(options Options) (*Box, error) {
	b := &Box{options: options}
	if err := b.open(); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Box) open() (err error) {
	if b.options.Program == "" {
		if b.options.Program, err = os.Executable(); err != nil {
			return err
		}
	}
	b.options.Version = cmp.Or(b.options.Version, simulator.Old)
	if b.Workspace, err = filepath.EvalSymlinks(b.options.Workspace); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp(socketRoot(), dirPrefix); err != nil {
		return err
	}
	if err := b.startReaper(); err != nil {
		return err
	}
	b.UserData = userDataIn(b.dir)
	bin := filepath.Join(b.dir, "bin")
	b.Env = environment(b.options.Env, bin, b.UserData)
	if err := errors.Join(os.Mkdir(b.UserData, 0o700), b.installCommands(bin)); err != nil {
		return err
	}
	if err := b.launch(); err != nil {
		return err
	}
	b.WorktreeID, err = b.AddWorkspace(b.Workspace)
	return err
}

func userDataIn(dir string) string { return filepath.Join(dir, "data") }

// environment drops the identity of any Orca that the box itself runs in, and puts bin first on PATH.
func environment(base []string, bin, userData string) []string {
	path := bin
	env := slices.DeleteFunc(slices.Clone(base), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if strings.EqualFold(name, "PATH") {
			path = bin + string(os.PathListSeparator) + value
			return true
		}
		return strings.HasPrefix(name, "ORCA_") && !strings.HasPrefix(name, "ORCA_DELEGATE_") && !strings.HasPrefix(name, "ORCA_TELEMETRY") ||
			slices.Contains([]string{"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"}, name)
	})
	return append(env, "PATH="+path, "ORCA_USER_DATA_PATH="+userData)
}

func (b *Box) installCommands(bin string) (err error) {
	if err := os.Mkdir(bin, 0o700); err != nil {
		return err
	}
	cli := []string{b.options.Program, "orca", string(b.options.Version), b.UserData}
	if b.Real() {
		cli = []string{b.options.RealCLI}
	}
	// Outside a tab, Linux knows the command as orca-ide.
	for _, name := range []string{"orca-ide", "orca"} {
		if b.CLI, err = writeShim(filepath.Join(bin, name), cli); err != nil {
			return err
		}
	}
	if b.options.ScriptedPi {
		return linkProgram(b.options.Program, filepath.Join(bin, "pi"))
	}
	return nil
}

// Real reports whether the box holds a real Orca.
func (b *Box) Real() bool { return b.options.RealServe != "" }

func (b *Box) logPath() string { return filepath.Join(b.dir, "runtime.log") }

// launch starts the runtime's process and waits until it answers.
func (b *Box) launch() error {
	runtime := exec.Command(b.options.Program, "serve", "--orca", string(b.options.Version),
		fmt.Sprint("--window=", b.options.Window), fmt.Sprint("--profiles=", b.options.Profiles))
	if b.Real() {
		runtime = exec.Command(b.options.RealServe)
	}
	log, err := os.Create(b.logPath())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	runtime.Env, runtime.Dir, runtime.Stdout, runtime.Stderr = b.Env, b.dir, log, log
	detach(runtime)
	if err := runtime.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	b.runtime, b.exited = runtime, exited
	go func() {
		_ = runtime.Wait()
		close(exited)
	}()
	var answered bool
	Poll(func() bool {
		_, unpublished := wire.ReadMetadata(b.UserData)
		status, _ := b.Call("status.get", nil)
		answered = unpublished == nil && status.Text("graphStatus") == "ready"
		select {
		case <-exited:
			return true
		default:
			return answered
		}
	})
	if !answered {
		output, _ := os.ReadFile(b.logPath())
		return fmt.Errorf("the Orca runtime did not start: %s", output)
	}
	return nil
}

// Poll reports whether done held within Patience.
func Poll(done func() bool) bool { return pollFor(Patience, done) }

func pollFor(patience time.Duration, done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 2 * time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Call makes one RPC. The stand-in neither logs it nor applies faults to it.
func (b *Box) Call(method string, params wire.Object) (wire.Object, error) {
	request := wire.Request{Method: method, Params: params, ContractVersion: 1}
	var answer simulator.Answer
	var err error
	if b.Real() {
		answer.Reply, err = wire.CallLocal(b.UserData, request)
	} else {
		answer, err = simulator.Control(b.UserData, simulator.Order{Call: &request})
	}
	if err != nil {
		return nil, err
	}
	return answer.Reply.Outcome()
}

// AddWorkspace registers a folder and returns the id of its worktree. For a folder inside a
// Git checkout, that is the checkout.
func (b *Box) AddWorkspace(dir string) (string, error) {
	kind := "folder"
	if top, err := exec.Command("git", "-C", dir, "rev-parse", "--show-toplevel").Output(); err == nil {
		kind, dir = "git", filepath.Clean(strings.TrimSuffix(string(top), "\n"))
	}
	if _, err := b.Call("repo.add", wire.Object{"path": dir, "kind": kind}); err != nil {
		return "", fmt.Errorf("add %s to Orca: %w", dir, err)
	}
	shown, err := b.Call("worktree.show", wire.Object{"worktree": "path:" + dir})
	return shown.Object("worktree").Text("id"), err
}

// Close ends every process of the box and removes its files.
func (b *Box) Close() error {
	if b.reaper == nil {
		return os.RemoveAll(b.dir)
	}
	return errors.Join(b.lifeline.Close(), b.reaper.Wait())
}
