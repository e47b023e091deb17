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

func BenchmarkLaunch(b *testing.B) {
	for _, count := range []int{1, 8} {
		b.Run(fmt.Sprint(count, " at once"), func(b *testing.B) {
			w, times := newWorld(b, 100, "pi"), samples{}
			needRealOrca(b, w)
			w.OK(b, "start", "warm", fresh(), "--wait")
			closeOthers(b, w)
			for b.Loop() {
				stops := make(chan func(), count)
				times.add("bare", lastOf(b, w, count, func(word string) time.Time {
					began, stop := bare(b, w, "pi", word)
					stops <- stop
					return began
				}))
				for range count {
					(<-stops)()
				}
				times.add("ours", lastOf(b, w, count, func(word string) time.Time { return w.OK(b, "start", word, word).Started }))
				closeOthers(b, w)
				times.add("guide", lastOf(b, w, count, func(word string) time.Time {
					began, _ := launchByGuide(b, w, word)
					return began
				}))
				closeOthers(b, w)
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
		times.add("ours", lastOf(b, w, 1, func(word string) time.Time { return w.OK(b, "start", word, word, "--supervise").Started }))
		closeOthers(b, w)
		times.add("guide", lastOf(b, w, 1, func(word string) time.Time {
			began := orca(b, w, "orchestration", "run-create", "--objective", "timing").Started
			task := orca(b, w, "orchestration", "task-create", "--spec", word).String("result.task.id")
			orca(b, w, "orchestration", "worker-start", "--task", task, "--agent", "pi")
			return began
		}))
		closeOthers(b, w)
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
	for runner, args := range map[string][]string{
		"claude": {"claude", "--"}, "codex": {"codex", "--no-daemon", "--"}, "opencode": {"opencode", "--prompt"},
	} {
		b.Run(runner, func(b *testing.B) {
			w, times := newWorld(b, 100, runner), samples{}
			w.OK(b, "start", "warm", fresh(), "--runner", runner, "--wait")
			closeOthers(b, w)
			for b.Loop() {
				var stop func()
				times.add("bare", lastOf(b, w, 1, func(word string) (began time.Time) {
					began, stop = bare(b, w, append(args, word)...)
					return began
				}))
				stop()
				times.add("ours", lastOf(b, w, 1, func(word string) time.Time { return w.OK(b, "start", word, word, "--runner", runner).Started }))
				closeOthers(b, w)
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
