package runners

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"orca-delegate/receipts/problem"
)

const (
	// LogName is the file in a launch's StateDir that holds a headless agent's standard error.
	LogName = "runner.log"

	stopGrace      = 5 * time.Second
	stderrTailSize = 2 << 10
	// An agent's own children can keep its pipes open long after it has died.
	drainDelay = 250 * time.Millisecond
)

// Command is one run of an agent program. No shell sees any part of it.
type Command struct {
	Executable string
	Args       []string
	Env        []string // added to the launch's environment

	// The rest applies only to a headless launch.
	Input  io.Reader // all of standard input; nil keeps it open and empty until Stop
	Output io.Writer // takes standard output, all of it before Wait returns; nil discards it
}

// Process is a running agent program.
type Process struct {
	child *exec.Cmd
	done  chan struct{}
	exit  Exit
}

// Exit is how a process ended.
type Exit struct {
	Code   int    // -1 after a signal
	Reason string // for a person: the code or signal and, after a failure, the end of standard error
}

// Start runs an agent as a plain child and reports Spawned.
func Start(launch Launch, command Command, observe func(Event)) (*Process, error) {
	argv, err := resolve(command.Executable, launch.Env)
	if err != nil {
		return nil, err
	}
	child := exec.Command(argv[0], slices.Concat(argv[1:], command.Args)...)
	child.Dir, child.Env, child.WaitDelay = launch.Dir, slices.Concat(launch.Env, command.Env), drainDelay
	errorOutput, release, err := connectStreams(child, launch, command)
	if err != nil {
		return nil, err
	}
	var lastErrors tail
	child.Stderr = io.MultiWriter(&lastErrors, errorOutput)
	if err := child.Start(); err != nil {
		release()
		return nil, problem.Failed("runner_failed", "cannot start %s: %w", command.Executable, err).Then("doctor")
	}
	observe(Spawned{PID: child.Process.Pid})

	process := &Process{child: child, done: make(chan struct{})}
	go func() {
		defer close(process.done)
		_ = child.Wait() // the state says all that the error would
		release()
		process.exit = describeExit(filepath.Base(command.Executable), child.ProcessState, string(lastErrors))
	}()
	return process, nil
}

// connectStreams sets the child's input and output, and returns where its standard error belongs.
func connectStreams(child *exec.Cmd, launch Launch, command Command) (errorOutput io.Writer, release func(), err error) {
	if !launch.Headless {
		child.Stdin, child.Stdout = cmp.Or(launch.Terminal, os.Stdin), cmp.Or(launch.Terminal, os.Stdout)
		return cmp.Or(launch.Terminal, os.Stderr), func() {}, nil
	}
	child.Stdin, child.Stdout = command.Input, command.Output
	if command.Input == nil {
		if _, err := child.StdinPipe(); err != nil {
			return nil, nil, err
		}
	}
	log, err := os.OpenFile(filepath.Join(launch.StateDir, LogName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return log, func() { _ = log.Close() }, err
}

func describeExit(name string, state *os.ProcessState, lastErrors string) Exit {
	exit := Exit{Code: state.ExitCode(), Reason: name + " ended (" + state.String() + ")"}
	if said := strings.TrimSpace(strings.ToValidUTF8(ansi.Strip(lastErrors), "")); exit.Code != 0 && said != "" {
		exit.Reason += ": " + said
	}
	return exit
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until the process has ended. Any number of goroutines may call it.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}

// Signal sends a signal. Windows delivers none but os.Kill.
func (p *Process) Signal(signal os.Signal) error { return p.child.Process.Signal(signal) }

// Stop asks the process to end, kills it if it will not, and returns once it has ended.
func (p *Process) Stop() Exit {
	if p.Signal(syscall.SIGTERM) == nil {
		select {
		case <-p.done:
		case <-time.After(stopGrace):
		}
	}
	_ = p.Signal(os.Kill) // fails only when it has ended
	return p.Wait()
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-stderrTailSize):]
	return len(data), nil
}
