//go:build unix

package speed

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
)

// Every span here runs from the request to the model's first request.

func needRealOrca(b *testing.B, w *delegatetest.World) {
	if !w.Real {
		b.Skip("Orca's own ways are timed only on real Orca")
	}
}

func sendByGuide(b *testing.B, w *delegatetest.World, terminal, word string) (began time.Time) {
	began = orca(b, w, "terminal", "wait", "--terminal", terminal, "--for", "tui-idle", "--timeout-ms", "60000").Started
	orca(b, w, "terminal", "send", "--terminal", terminal, "--text", word, "--enter")
	return began
}

func launchByGuide(b *testing.B, w *delegatetest.World, word string) (began time.Time, terminal string) {
	created := orca(b, w, "terminal", "create", "--worktree", "active", "--command", "pi")
	sendByGuide(b, w, created.String("result.terminal.handle"), word)
	return created.Started, created.String("result.terminal.handle")
}

// lastOf launches count agents at once, and returns the time from the first request until the last has reached the model.
func lastOf(b *testing.B, w *delegatetest.World, count int, launch func(word string) time.Time) time.Duration {
	began, arrived := make([]time.Time, count), make([]time.Time, count)
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() {
			word := fresh()
			began[i] = launch(word)
			arrived[i] = reached(b, w, word)
		})
	}
	group.Wait()
	return slices.MaxFunc(arrived, time.Time.Compare).Sub(slices.MinFunc(began, time.Time.Compare))
}

// timeBare is lastOf for a runner by itself, outside any tab.
func timeBare(b *testing.B, w *delegatetest.World, count int, args ...string) time.Duration {
	stops := make(chan func(), count)
	took := lastOf(b, w, count, func(word string) time.Time {
		began, stop := bare(b, w, append(slices.Clip(args), word)...)
		stops <- stop
		return began
	})
	for range count {
		(<-stops)()
	}
	time.Sleep(rest)
	return took
}

// timeTabs is lastOf for launches that open tabs, which it closes.
func timeTabs(b *testing.B, w *delegatetest.World, count int, launch func(word string) time.Time) time.Duration {
	defer closeOthers(b, w)
	return lastOf(b, w, count, launch)
}

// inTab is the least that any launch in a tab can do: one request on Orca's socket, with the brief in the command.
func inTab(b *testing.B, w *delegatetest.World, args ...string) func(word string) time.Time {
	orca, err := api(b, w).Orca(b.Context())
	must(b, err)
	return func(word string) time.Time {
		began := time.Now()
		_, err := orca.CreateTerminal(b.Context(), orcaclient.CreateTerminalRequest{
			RequestID: word, Worktree: "path:" + w.Workspace, Command: strings.Join(args, " ") + " " + word,
		})
		must(b, err)
		return began
	}
}

func start(b *testing.B, w *delegatetest.World, flags ...string) func(word string) time.Time {
	return func(word string) time.Time {
		return w.OK(b, append([]string{"start", word, word}, flags...)...).Started
	}
}

func BenchmarkLaunch(b *testing.B) {
	for _, count := range []int{1, 8} {
		b.Run(fmt.Sprint(count, " at once"), func(b *testing.B) {
			w, times := newWorld(b, 100, "pi"), samples{}
			needRealOrca(b, w)
			w.OK(b, "start", "warm", fresh(), "--wait")
			closeOthers(b, w)
			alone := inTab(b, w, "pi")
			for b.Loop() {
				times.add("bare", timeBare(b, w, count, "pi"))
				times.add("bare-in-tab", timeTabs(b, w, count, alone))
				times.add("ours", timeTabs(b, w, count, start(b, w)))
				times.add("guide", timeTabs(b, w, count, func(word string) time.Time {
					began, _ := launchByGuide(b, w, word)
					return began
				}))
			}
			times.report(b)
		})
	}
}

func BenchmarkSupervisedLaunch(b *testing.B) {
	w, times := newWorld(b, 100, "pi"), samples{}
	needRealOrca(b, w)
	w.OK(b, "start", "warm", fresh(), "--wait")
	for b.Loop() {
		times.add("ours", timeTabs(b, w, 1, start(b, w, "--supervise")))
		times.add("guide", timeTabs(b, w, 1, func(word string) time.Time {
			began := orca(b, w, "orchestration", "run-create", "--objective", "timing").Started
			task := orca(b, w, "orchestration", "task-create", "--spec", word).String("result.task.id")
			orca(b, w, "orchestration", "worker-start", "--task", task, "--agent", "pi")
			return began
		}))
	}
	times.report(b)
}

func BenchmarkFollowUp(b *testing.B) {
	for _, files := range []int{100, 100_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			w, times := newWorld(b, files, "pi"), samples{}
			needRealOrca(b, w)
			w.OK(b, "start", "scout", fresh(), "--wait")
			_, terminal := launchByGuide(b, w, fresh())
			c := api(b, w)
			for b.Loop() {
				time.Sleep(rest)
				times.add("ours", lastOf(b, w, 1, func(word string) time.Time {
					sent := w.OK(b, "send", "scout", word, "--wait")
					times.add("ours-to-report", took(sent.Result))
					return sent.Started
				}))
				times.add("api", lastOf(b, w, 1, func(word string) time.Time {
					began := time.Now()
					_, err := c.Send(b.Context(), specialists.Request{Name: "scout", Brief: word, Endpoint: specialists.Wait})
					must(b, err)
					return began
				}))
				times.add("guide", lastOf(b, w, 1, func(word string) time.Time { return sendByGuide(b, w, terminal, word) }))
			}
			times.report(b)
		})
	}
}

func BenchmarkRunnerLaunch(b *testing.B) {
	for _, runner := range []struct{ tab, headless []string }{
		{[]string{"pi"}, []string{"pi", "--print"}},
		{[]string{"claude", "--"}, []string{"claude", "--print", "--"}},
		{[]string{"codex", "--no-daemon", "--"}, []string{"codex", "exec", "--"}},
		{[]string{"opencode", "--prompt"}, []string{"opencode", "run"}},
	} {
		name := runner.tab[0]
		b.Run(name, func(b *testing.B) {
			w, times := newWorld(b, 100, name), samples{}
			w.OK(b, "start", "warm", fresh(), "--runner", name, "--wait")
			closeOthers(b, w)
			alone := inTab(b, w, runner.tab...)
			for b.Loop() {
				times.add("bare", timeBare(b, w, 1, runner.tab...))
				times.add("bare-in-tab", timeTabs(b, w, 1, alone))
				times.add("ours", timeTabs(b, w, 1, start(b, w, "--runner", name)))
				times.add("bare-headless", timeBare(b, w, 1, runner.headless...))
				times.add("ours-task", timeTabs(b, w, 1, start(b, w, "--runner", name, "--target", "task", "--wait")))
			}
			times.report(b)
		})
	}
}

// BenchmarkIdleHost reads from Linux's /proc what a host holds, and what CPU it takes in the seconds after its work.
func BenchmarkIdleHost(b *testing.B) {
	w := newWorld(b, 100, "pi")
	w.OK(b, "start", "scout", "big 200000", "--wait")
	process := "/proc/" + w.OK(b, "show", "scout").String("host_pid")
	number := func(file, after string, position int) float64 {
		content, err := os.ReadFile(process + file)
		if err != nil {
			b.Skip(err)
		}
		_, rest, _ := strings.Cut(string(content), after)
		value, err := strconv.ParseFloat(strings.Fields(rest)[position], 64)
		must(b, err)
		return value
	}
	ticks := func() float64 { return number("/stat", ") ", 11) + number("/stat", ") ", 12) }
	time.Sleep(time.Second)
	before := ticks()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric((ticks()-before)*10, "cpu-ms")
	b.ReportMetric(number("/status", "VmRSS:", 0)/1024, "resident-MB")
	b.ReportMetric(number("/status", "RssAnon:", 0)/1024, "private-MB")
}
