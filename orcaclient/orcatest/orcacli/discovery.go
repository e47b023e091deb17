package orcacli

import (
	"embed"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"orca-delegate/orcaclient/orcatest/simulator"
	"orca-delegate/orcaclient/orcatest/wire"
)

// guides holds TOPIC.md and, in TOPIC/, the references that a newer Orca serves apart.
//
//go:embed guides
var guides embed.FS

func (in *invocation) status() error {
	target, app := object{"kind": "local"}, object{"running": false, "pid": nil}
	runtime, graph := object{"state": "not_running", "reachable": false, "runtimeId": nil}, "not_running"
	meta := object{"runtimeId": "none"}
	metadata, unpublished := wire.ReadMetadata(in.userData)
	live, err := in.ask("status.get", nil)
	remote := in.pairingCode() != ""
	switch {
	case err == nil:
		app = object{"running": true, "pid": metadata.PID, "desktopWindowStatus": live["desktopWindowStatus"]}
		runtime = object{"state": "ready", "reachable": true, "runtimeId": live["runtimeId"], "appVersion": live["appVersion"], "capabilities": live["capabilities"]}
		graph, meta["runtimeId"] = "ready", live["runtimeId"]
		if remote {
			target, app["pid"] = object{"kind": "environment", "environment": "pairing-code"}, nil
		}
	case remote || wire.AsError(err).Code == "invalid_argument":
		return err
	case unpublished != nil:
	case metadata.PID == math.MaxInt32:
		runtime["state"] = "stale_bootstrap"
	default:
		app, runtime["state"], graph = object{"running": true, "pid": metadata.PID}, "starting", "starting"
	}
	if err != nil && !in.has("json") {
		in.exit = 1
	}
	in.print(wire.Reply{ID: "local-status", OK: true, Meta: meta, Result: object{"target": target, "app": app, "runtime": runtime, "graph": object{"state": graph}}})
	return nil
}

func (in *invocation) agentContext() error {
	var described []object
	for _, c := range commands(in.version) {
		others, positional := [][]string{}, []string{}
		for alias, name := range aliases() {
			if name == c.name {
				others = append(others, strings.Fields(alias))
			}
		}
		if c.accepts("topic") {
			positional = []string{"topic"}
		}
		described = append(described, object{
			"command": c.name, "path": strings.Fields(c.name), "aliases": others, "argumentMode": "parsed",
			"summary": "Stands in for orca " + c.name, "usage": c.usage(), "flags": c.flagNames(),
			"positionalArgs": positional, "examples": []string{}, "notes": []string{},
		})
	}
	printJSON(object{"schemaVersion": 1, "commandCount": len(described), "commands": described}, "  ")
	return nil
}

func (in *invocation) guide() error {
	topic := in.flags["topic"]
	text, err := guides.ReadFile("guides/" + topic + ".md")
	if err != nil {
		return invalid(nil, "Unknown skill topic %q. Available topics: orca-cli, orchestration", topic)
	}
	files, _ := fs.Glob(guides, "guides/"+topic+"/*.md") // The topic is a known name by now.
	names, markdown := []string{}, string(text)
	wanted := strings.TrimSuffix(strings.TrimPrefix(in.flags["reference"], "references/"), ".md")
	result := object{"name": topic}
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ".md")
		reference, _ := guides.ReadFile(file)
		names = append(names, name)
		switch {
		case name == wanted:
			markdown, result["reference"] = string(reference), name
		case wanted != "":
		case in.has("full") || in.version == simulator.Old:
			markdown += "\n" + string(reference)
		default:
			markdown += fmt.Sprintf("\nWhen you need it, read `references/%s.md`: `orca skills get %s --reference %[1]s`.\n", name, topic)
		}
	}
	switch {
	case in.has("references"):
		markdown, result["references"] = strings.Join(names, "\n")+"\n", names
	case in.has("reference") && !slices.Contains(names, wanted):
		return invalid(nil, "Unknown reference %q. Available references: %s", wanted, strings.Join(names, ", "))
	case in.has("reference"):
		result["markdown"] = markdown
	default:
		result["markdown"], result["full"] = markdown, in.has("full")
	}
	if in.has("json") {
		printJSON(result, "  ")
	} else {
		fmt.Print(markdown)
	}
	return nil
}
