// Package orca is the plugin for Orca itself: palette commands, and a notification when a specialist ends or asks.
//
// Orca runs the plugin's worker with no terminal and no checkout. The worker only starts this program with a
// request, and passes each line that [Serve] prints to Orca's host API.
package orca

import (
	"context"
	_ "embed" // the worker and its manifest
	"encoding/json"
	"io"
	"path/filepath"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// Command is the hidden command of orca-delegate that the worker runs.
const Command = "orca-plugin"

//go:embed main.mjs
var worker string

//go:embed orca-plugin.json
var manifest string

// Installation is the plugin's folder, which the user adds in Orca's settings. The worker's environment is bare,
// so the folder names the program and the home that it is to use.
func Installation(c *specialists.Coordinator) plugin.Installation {
	dir := filepath.Join(c.Journal.Home, "plugin", "orca-delegate")
	command, _ := json.Marshal([]string{c.Self, "--home", c.Journal.Home, Command}) // strings always encode
	return plugin.Installation{
		Host: "orca", Then: "In Orca's settings, turn Plugins on, add " + dir + " under Development, and approve its permissions.",
		Files: []plugin.InstalledFile{
			plugin.OwnFile(filepath.Join(dir, "command.json"), command),
			plugin.OwnFile(filepath.Join(dir, "main.mjs"), []byte(worker)),
			plugin.OwnFile(filepath.Join(dir, "orca-plugin.json"), []byte(manifest)),
		},
	}
}

// Serve answers one request of the worker: "watch", which lasts until in closes, or a palette command and
// what Orca says of the workspace in view.
func Serve(ctx context.Context, c *specialists.Coordinator, request []string, in io.Reader, out io.Writer) error {
	orca := host{json.NewEncoder(out)}
	var err error
	switch request[0] {
	case "watch":
		ctx, stop := context.WithCancel(ctx)
		go func() {
			_, _ = io.Copy(io.Discard, in) // however it ends, the worker has gone
			stop()
		}()
		if err = watch(ctx, c, orca); ctx.Err() != nil {
			return nil
		}
		return err
	case "list":
		err = list(c, orca)
	case "attach":
		err = attach(ctx, c, orca)
	case "board":
		err = openBoard(ctx, c, request[len(request)-1])
	default:
		return problem.Input("usage", "the Orca plugin asked for %q, which this release does not know", request[0]).Then("install", "orca")
	}
	if err != nil { // the palette shows no cause
		return orca.notify("That did not work", textfile.OneLine(err.Error(), 0))
	}
	return nil
}

// host is Orca's plugin API.
type host struct{ calls *json.Encoder }

func (h host) call(method string, params map[string]any) error {
	return h.calls.Encode(map[string]any{"method": method, "params": params})
}

// Orca refuses a title over 120 UTF-16 units and a body over 1000, and a character can take two.
const longestTitle, longestBody = 60, 500

func (h host) notify(title, body string) error {
	if text := []rune(body); len(text) > longestBody {
		body = string(text[:longestBody-1]) + "…"
	}
	return h.call("notifications.show", map[string]any{"title": textfile.OneLine(title, longestTitle), "body": textfile.Printable(body)})
}

// stayAwake makes a call that changes nothing, since Orca ends a worker that has made none for five minutes.
func (h host) stayAwake() error {
	return h.call("events.subscribe", map[string]any{"events": []string{"agent.status.changed"}})
}
