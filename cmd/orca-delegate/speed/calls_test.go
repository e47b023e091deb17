//go:build unix

package speed

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists"
	"orca-delegate/surface"
)

// api is the Go API as a program in the coordinator's tab would have it.
func api(b *testing.B, w *delegatetest.World) *specialists.Coordinator {
	anchor := w.Terminal.Start(b, orcatest.Command{Args: []string{"sleep", "3600"}})
	c, err := specialists.Open(specialists.Options{Self: w.Binary, Caller: surface.Caller{PID: anchor.PID, Dir: w.Workspace, Env: w.Terminal.Env}})
	must(b, err)
	return c
}

// addHistory fills the journal with copies of one finished specialist that had 20 assignments, and an index to match.
func addHistory(b *testing.B, w *delegatetest.World, operations int) {
	const each = 20
	w.OK(b, "start", "old", fresh(), "--wait")
	for range each - 1 {
		w.OK(b, "send", "old", fresh(), "--wait")
	}
	w.OK(b, "close", "old")
	original := filepath.Join(w.Journal, "journal", "specialists", w.OK(b, "show", "old").String("id"))
	for i := range operations/each - 1 {
		must(b, filepath.WalkDir(original, func(path string, entry fs.DirEntry, err error) error {
			copied := fmt.Sprint(original, i) + strings.TrimPrefix(path, original)
			if err == nil && entry.IsDir() {
				return os.Mkdir(copied, 0o700)
			}
			return os.Link(path, copied)
		}))
	}
	for i := range operations - each {
		must(b, os.WriteFile(filepath.Join(w.Journal, "journal", "index", fmt.Sprintf("%024x", i)), nil, 0o600))
	}
}

func BenchmarkCalls(b *testing.B) {
	for _, size := range [][2]int{{1, 100}, {40, 100}, {1, 100_000}} {
		b.Run(fmt.Sprintf("%d specialists, %d past operations", size[0], size[1]), func(b *testing.B) {
			w := newWorld(b, 100)
			addHistory(b, w, size[1])
			for i := range size[0] {
				w.OK(b, "start", fmt.Sprint("s", i), fresh(), "--wait")
			}
			c, times := api(b, w), samples{}
			for b.Loop() {
				times.add("orca-status", took(orca(b, w, "status").Result))
				times.add("orca-list", took(orca(b, w, "terminal", "list").Result))
				for _, args := range [][]string{{"surface"}, {"list"}, {"show", "s0"}, {"peek", "s0"}, {"wait", "s0"}, {"attach", "s0"}, {"guide"}, {"send", "s0", fresh(), "--wait"}} {
					times.add(args[0], took(w.OK(b, args...).Result))
				}
				began := time.Now()
				_, err := c.List(false)
				must(b, err)
				times.add("api-list", time.Since(began))
			}
			times.report(b)
		})
	}
}

func BenchmarkFirstCall(b *testing.B) {
	w, times := newWorld(b, 100), samples{}
	for b.Loop() {
		must(b, os.RemoveAll(w.Journal))
		times.add("after-install", took(w.OK(b, "surface").Result))
		w.Restart()
		times.add("after-restart", took(w.OK(b, "surface").Result))
	}
	times.report(b)
}

func BenchmarkReports(b *testing.B) {
	for _, size := range []int{1000, 10_000_000} {
		b.Run(fmt.Sprint(size, " bytes"), func(b *testing.B) {
			w, times := newWorld(b, 100), samples{}
			w.OK(b, "start", "scout", fmt.Sprint("big ", size), "--wait")
			c := api(b, w)
			for b.Loop() {
				times.add("json", took(w.OK(b, "report", "scout").Result))
				times.add("text", took(w.Plain(b, "report", "scout")))
				began := time.Now()
				_, err := c.Report("scout", 0)
				must(b, err)
				times.add("api", time.Since(began))
			}
			times.report(b)
		})
	}
}
