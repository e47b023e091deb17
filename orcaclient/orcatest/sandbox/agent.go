package sandbox

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// job opens each connection to the agent, and the command's stdin follows it.
// One with no arguments asks for the tab's environment.
type job struct {
	Args, Env []string
	Dir       string
	HasStdin  bool
}

// event is the agent's side: the start or its failure, then output, then the exit.
type event struct {
	Env      []string
	PID      int
	Failure  string
	Output   []byte
	IsStderr bool
	Exit     *Exit
}

// ServeTab starts commands for a Tab. It runs as a job of the tab's shell, which makes them
// descendants of that shell, with its environment.
func ServeTab(socket string) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go serveJob(conn)
	}
}

func serveJob(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	input, events := bufio.NewReader(conn), gob.NewEncoder(conn)
	send := func(e event) { _ = events.Encode(e) } // A command goes on when its listener has gone.
	var j job
	if gob.NewDecoder(input).Decode(&j) != nil {
		return
	}
	if len(j.Args) == 0 {
		send(event{Env: os.Environ()})
	} else if err := j.run(input, send); err != nil {
		send(event{Failure: err.Error()})
	}
}

func (j job) command() *exec.Cmd {
	cmd := &exec.Cmd{Args: j.Args, Path: j.Args[0], Dir: j.Dir}
	cmd.Env = cmd.Environ()
	path := os.Getenv("PATH")
	for _, variable := range j.Env {
		name, value, isSet := strings.Cut(variable, "=")
		cmd.Env = slices.DeleteFunc(cmd.Env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		if isSet {
			cmd.Env = append(cmd.Env, variable)
		}
		if name == "PATH" {
			path = value
		}
	}
	if filepath.Base(cmd.Path) != cmd.Path {
		return cmd
	}
	// exec.Command would search the agent's PATH, not the command's.
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, cmd.Path)); err == nil {
			cmd.Path = found
			return cmd
		}
	}
	cmd.Err = &exec.Error{Name: cmd.Path, Err: exec.ErrNotFound}
	return cmd
}

func (j job) run(input io.Reader, send func(event)) error {
	cmd := j.command()
	stdout, stdoutEnd, outErr := os.Pipe()
	stderr, stderrEnd, errErr := os.Pipe()
	defer func() { _, _ = stdout.Close(), stderr.Close() }()
	cmd.Stdout, cmd.Stderr = stdoutEnd, stderrEnd
	err := errors.Join(outErr, errErr)
	var stdin io.WriteCloser
	if j.HasStdin && err == nil {
		stdin, err = cmd.StdinPipe()
	}
	exit := Exit{Started: time.Now()}
	if err == nil {
		err = cmd.Start()
	}
	_, _ = stdoutEnd.Close(), stderrEnd.Close()
	if err != nil {
		return err
	}
	send(event{PID: cmd.Process.Pid})
	if j.HasStdin {
		go func() {
			_, _ = io.Copy(stdin, input)
			_ = stdin.Close()
		}()
	}
	ended := make(chan struct{})
	var relays sync.WaitGroup
	relays.Go(func() { relay(stdout, ended, func(data []byte) { send(event{Output: data}) }) })
	relays.Go(func() { relay(stderr, ended, func(data []byte) { send(event{Output: data, IsStderr: true}) }) })
	_ = cmd.Wait() // ProcessState has the outcome.
	exit.Ended, exit.Code = time.Now(), exitCode(cmd.ProcessState)
	close(ended)
	relays.Wait()
	send(event{Exit: &exit})
	return nil
}

// relay passes on all that a command wrote, however slowly it is taken. A child that the command
// left behind may hold the pipe, so after the end it waits for more only briefly.
func relay(pipe *os.File, ended <-chan struct{}, deliver func([]byte)) {
	const linger = time.Second
	go func() {
		<-ended
		_ = pipe.SetReadDeadline(time.Now().Add(linger))
	}()
	buffer := make([]byte, 64<<10) // as much as a pipe holds
	for last := false; ; {
		n, err := pipe.Read(buffer)
		if n > 0 {
			deliver(buffer[:n])
		}
		if last || err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		// The time may have gone on delivering, with the command's last output still in the pipe.
		if last = err != nil; last {
			_ = pipe.SetReadDeadline(time.Now().Add(linger / 4))
		}
	}
}
