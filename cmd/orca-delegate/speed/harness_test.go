//go:build unix

package speed

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/xpty"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/modeltest"
)

// rest lets one side's processes finish before the other side is timed.
const rest = 300 * time.Millisecond

// samples are the times of the sides that are compared, taken in turn.
type samples map[string][]time.Duration

func (s samples) add(side string, took time.Duration) { s[side] = append(s[side], took) }

// report gives each side's median in place of the time per round, which means nothing here.
func (s samples) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for side, times := range s {
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2].Microseconds())/1000, side+"-ms")
	}
}

var serial atomic.Int64

// fresh returns a word that no other brief or name has.
func fresh() string { return fmt.Sprintf("job%dx", serial.Add(1)) }

func took(result orcatest.Result) time.Duration { return result.Ended.Sub(result.Started) }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// newWorld has a checkout of this many committed files.
func newWorld(b *testing.B, files int, agents ...string) *delegatetest.World {
	return withFiles(b, delegatetest.New(b, delegatetest.Options{Runners: agents}), files)
}

func withFiles(b *testing.B, w *delegatetest.World, files int) *delegatetest.World {
	for i := range files {
		w.WriteFile(b, fmt.Sprintf("pkg%d/file%d.go", i/50, i), fmt.Sprintf("package p\n\nconst n%d = %[1]d\n", i))
	}
	commit := w.Terminal.Run(b, orcatest.Command{Args: []string{"sh", "-c", "git add -A && git -c gc.auto=0 -c user.name=Test -c user.email=test@example.com commit -qm files"}})
	if commit.Exit != 0 {
		b.Fatal(commit.Stderr)
	}
	modeltest.Trust(b, w.Home, w.Workspace)
	return w
}

func orca(b *testing.B, w *delegatetest.World, args ...string) delegatetest.Output {
	b.Helper()
	return delegatetest.Parse(b, w.Terminal.Run(b, orcatest.Command{Args: slices.Concat([]string{"orca"}, args, []string{"--json"})})).Has(b, "ok", "true")
}

// reached is when the model first saw a word.
func reached(b *testing.B, w *delegatetest.World, word string) time.Time {
	return w.Model.WaitFor(b, func(r modeltest.Request) bool { return strings.Contains(r.LastUser, word) }).At
}

// bare starts a runner by itself on a terminal, with the environment of a tab.
func bare(b *testing.B, w *delegatetest.World, args ...string) (began time.Time, stop func()) {
	path, err := runners.LookPath(args[0], w.Terminal.Env)
	must(b, err)
	terminal, err := xpty.NewPty(120, 40)
	must(b, err)
	command := exec.Command(path, args[1:]...)
	command.Dir, command.Env, command.SysProcAttr = w.Workspace, w.Terminal.Env, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	began = time.Now()
	must(b, terminal.Start(command))
	return began, func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_, _ = command.Wait(), terminal.Close()
	}
}

// closeOthers closes every tab but the coordinator's.
func closeOthers(b *testing.B, w *delegatetest.World) {
	for _, handle := range w.Terminals(b) {
		if handle != w.Terminal.Handle {
			w.Tab(handle).Close(b)
		}
	}
	time.Sleep(rest)
}
