package orca_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

// hostScript activates the plugin as Orca does, takes a command and the workspace in view from each line of
// its input, and prints each notification.
const hostScript = `
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
const commands = new Map();
let inView;
(await import(pathToFileURL(process.argv[1]))).default({
	commands: { register: (id, handler) => commands.set(id, handler) },
	events: { on() {} },
	log: console.error,
	host: { call: async (method, params) => method === "notifications.show" ? console.log(JSON.stringify(params)) : inView },
});
for await (const line of createInterface({ input: process.stdin })) {
	const [command, workspace] = JSON.parse(line);
	inView = workspace;
	await commands.get(command)();
}
process.exit();
`

// worker is the installed plugin under Node, outside every tab.
type worker struct {
	input         io.WriteCloser
	cmd           *exec.Cmd
	notifications chan string
}

func startWorker(t *testing.T, w *delegatetest.World) *worker {
	t.Helper()
	modeltest.Require(t, "node")
	w.OK(t, "install", "orca")
	dir := filepath.Join(w.Journal, "plugin", "orca-delegate")
	p := &worker{cmd: exec.Command("node", "--input-type=module", "-e", hostScript, filepath.Join(dir, "main.mjs")), notifications: make(chan string, 100)}
	p.cmd.Env, p.cmd.Stderr = w.Env, os.Stderr
	p.input, _ = p.cmd.StdinPipe() // Start reports the same want of pipes
	output, _ := p.cmd.StdoutPipe()
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.stop)
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			p.notifications <- lines.Text()
		}
	}()
	return p
}

func (p *worker) stop() {
	_ = p.input.Close()
	_ = p.cmd.Wait()
}

func (p *worker) invoke(t *testing.T, command string, inView any) {
	t.Helper()
	if err := json.NewEncoder(p.input).Encode([]any{command, inView}); err != nil {
		t.Fatal(err)
	}
}

func (p *worker) wantNext(t *testing.T, parts ...string) {
	t.Helper()
	select {
	case shown := <-p.notifications:
		for _, part := range parts {
			if !strings.Contains(shown, part) {
				t.Fatalf("the notification %s lacks %q", shown, part)
			}
		}
	case <-time.After(time.Minute):
		t.Fatalf("no notification with %q", parts)
	}
}

func TestEachEndingAndQuestionIsToldOnce(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{})
	w.OK(t, "start", "scout", "look", "--wait")
	first := startWorker(t, w) // the ending itself is what makes Orca start the worker
	first.wantNext(t, "scout (", "completed")
	w.Fails(t, 3, "question", "start", "builder", "ask Keep the old API?", "--wait")
	first.wantNext(t, "builder (", "Keep the old API?")
	first.invoke(t, "list", nil)
	first.wantNext(t, "Specialists: 2, waiting: 1", `): waiting for answer\nscout (`)
	first.stop()

	second := startWorker(t, w)
	w.OK(t, "answer", "builder", "yes")
	second.wantNext(t, "builder (", "completed")
	w.OK(t, "show", "builder").Has(t, "undelivered", "1")
	second.invoke(t, "attach", nil)
	second.wantNext(t, "No specialist needs you")
}

func TestAttachGoesToTheOneThatWaits(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{Options: orcatest.Options{Window: true}})
	w.OK(t, "start", "scout", "look", "--wait")
	waiting := w.Fails(t, 3, "question", "start", "builder", "ask Keep the old API?", "--wait").String("terminal")
	startWorker(t, w).invoke(t, "attach", nil)
	orcatest.Eventually(t, "the focus on "+waiting, func() bool {
		return strings.Contains(fmt.Sprint(w.Log(t).Requests("terminal.focus")), waiting)
	})
}

func TestTheBoardOpensInANewTab(t *testing.T) {
	w := delegatetest.New(t, delegatetest.Options{})
	plugin := startWorker(t, w)
	plugin.invoke(t, "board", nil)
	plugin.wantNext(t, "open one first")

	plugin.invoke(t, "board", map[string]any{"displayName": "shop", "terminals": []any{map[string]string{"id": w.Terminal.Handle}}})
	orcatest.Eventually(t, "a second tab", func() bool { return len(w.Terminals(t)) == 2 })
	for _, handle := range w.Terminals(t) {
		if handle != w.Terminal.Handle {
			w.Tab(handle).WaitForText(t, "No specialists here yet")
		}
	}
	if shown := w.Terminal.Screen(t); strings.Contains(shown, "board") {
		t.Errorf("something was typed into the user's tab:\n%s", shown)
	}
}
