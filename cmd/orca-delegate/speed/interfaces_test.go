//go:build unix

package speed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners/modeltest"
)

// A handover gives a brief to the specialist of that name, a new one if first, and returns with its report.
type handover func(name, brief string, first bool) (began time.Time)

func delegation(name, brief string) map[string]any {
	return map[string]any{"name": name, "brief": brief, "write": []string{}, "endpoint": "wait"}
}

func byCLI(b *testing.B, w *delegatetest.World) handover {
	return func(name, brief string, first bool) time.Time {
		command := map[bool]string{true: "start", false: "send"}[first]
		return w.OK(b, command, name, "--file", w.WriteFile(b, filepath.Join(w.Home, "brief.md"), brief), "--wait").Started
	}
}

func byGo(b *testing.B, w *delegatetest.World) handover {
	c := api(b, w)
	return func(name, brief string, first bool) time.Time {
		hand, began := c.Send, time.Now()
		if first {
			hand = c.Start
		}
		_, err := hand(b.Context(), specialists.Request{Name: name, Brief: brief, Endpoint: specialists.Wait})
		must(b, err)
		return began
	}
}

// byMCP runs the server in the coordinator's tab, where its place is proven, and reaches it through named pipes.
func byMCP(b *testing.B, w *delegatetest.World) handover {
	in, out := filepath.Join(w.Home, "mcp-in"), filepath.Join(w.Home, "mcp-out")
	pipe := func(path string) *os.File {
		must(b, syscall.Mkfifo(path, 0o600))
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		must(b, err)
		return file
	}
	transport := &sdk.IOTransport{Writer: pipe(in), Reader: pipe(out)}
	w.Terminal.Start(b, orcatest.Command{Args: []string{"sh", "-c", `exec "$0" mcp <"$1" >"$2"`, w.Binary, in, out}})
	session, err := sdk.NewClient(&sdk.Implementation{Name: "benchmark"}, nil).Connect(b.Context(), transport, nil)
	must(b, err)
	b.Cleanup(func() { _ = session.Close() })
	return func(name, brief string, _ bool) time.Time {
		began := time.Now()
		result, err := session.CallTool(b.Context(), &sdk.CallToolParams{Name: "delegate", Arguments: delegation(name, brief)})
		if must(b, err); result.IsError {
			b.Fatal(result.Content[0])
		}
		return began
	}
}

// piParent plays the model of a Pi that coordinates: each of its requests waits for the benchmark's next call.
type piParent struct {
	asking chan struct{}
	calls  chan modeltest.Reply
	ended  <-chan struct{}
}

const parentBrief = "Coordinate"

func (p piParent) script(r modeltest.Request) modeltest.Reply {
	if r.LastUser == parentBrief {
		select {
		case p.asking <- struct{}{}:
		case <-p.ended:
		}
		select {
		case call := <-p.calls:
			return call
		case <-p.ended:
		}
	}
	return modeltest.Reply{Text: "Done."}
}

// byTool starts a parent for each specialist, so that no span pays for a long conversation. A span begins with the model's call.
func (p piParent) byTool(b *testing.B, w *delegatetest.World) handover {
	w.OK(b, "install", "pi")
	var parent *orcatest.Process
	return func(name, brief string, first bool) time.Time {
		if first {
			parent = w.Terminal.Start(b, orcatest.Command{Args: []string{"pi", "--print", parentBrief}})
			<-p.asking
			time.Sleep(rest)
		}
		began := time.Now()
		p.calls <- modeltest.Tool("delegate", delegation(name, brief))
		if <-p.asking; !first {
			p.calls <- modeltest.Reply{Text: "Done."}
			parent.Wait(b)
		}
		return began
	}
}

// BenchmarkInterfaces times a launch and a follow-up through each interface, with a short brief and a long one.
func BenchmarkInterfaces(b *testing.B) {
	for _, way := range []string{"CLI", "Go", "MCP", "Pi"} {
		for _, size := range []int{1000, 200_000} {
			b.Run(fmt.Sprintf("%s, %d bytes", way, size), func(b *testing.B) {
				parent := piParent{make(chan struct{}), make(chan modeltest.Reply), b.Context().Done()}
				w := withFiles(b, delegatetest.New(b, delegatetest.Options{Runners: []string{"pi"}, Script: parent.script}), 100)
				hand := map[string]func(*testing.B, *delegatetest.World) handover{"CLI": byCLI, "Go": byGo, "MCP": byMCP, "Pi": parent.byTool}[way](b, w)
				round := func(times samples) {
					name := fresh()
					for _, span := range []string{"launch", "follow-up"} {
						times.add(span, lastOf(b, w, 1, func(word string) time.Time {
							return hand(name, strings.TrimSpace(word+"\n"+delegatetest.Findings(size)), span == "launch")
						}))
						time.Sleep(rest)
					}
					closeOthers(b, w)
				}
				round(samples{}) // fills the caches
				times := samples{}
				for b.Loop() {
					round(times)
				}
				times.report(b)
			})
		}
	}
}
