package opencode

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
)

type hookCall struct {
	Hook, Tool, Model string
	Args              struct{ FilePath, PatchText string }
	Parts             []part
	Message           message
	Variants          []string
}

// Hook answers with nothing to let a step pass, or with the reason against it.
func (a *agent) Hook(b *turns.Book, raw json.RawMessage) any {
	var call hookCall
	_ = json.Unmarshal(raw, &call) // another tool's arguments may give these names other types; the rest is still read
	switch call.Hook {
	case "prompt":
		if slices.ContainsFunc(call.Parts, func(p part) bool { return !b.Admit(p.Text) }) {
			return turns.Withdrawn
		}
	case "request":
		// Only here is the effort of a default model, or of a headless run, known to exist.
		asked := call.Message.Model
		ours := call.Message.SessionID == b.Conversation.ID && call.Model == asked.ModelID && asked.Variant == b.Launch.Effort
		if refusal := refuseEffort(call.Model, asked.Variant, call.Variants); ours && refusal != "" {
			return refusal
		}
	case "before":
		if !mayCall(b.Launch, call.Tool) {
			return "your role may not use " + call.Tool
		}
		if err := b.MayWrite(call.written()...); err != nil {
			return err.Error()
		}
	case "after":
		for _, path := range call.written() {
			b.Wrote(path)
		}
	}
	return nil
}

func (c hookCall) written() []string {
	switch c.Tool {
	case "write", "edit", "multiedit":
		return []string{c.Args.FilePath}
	case "apply_patch":
		return turns.PatchedPaths(c.Args.PatchText)
	default:
		return nil
	}
}

// mayCall holds a role's lists, which may name tools as Pi or Claude Code does.
func mayCall(launch runners.Launch, tool string) bool {
	names := func(written string) bool {
		written = strings.ToLower(written)
		switch written {
		case "write", "edit", "multiedit":
			return tool == written || tool == "apply_patch" // which takes their place for some models
		case "find", "ls":
			written = "glob"
		case "agent":
			written = "task"
		}
		if mcp, ok := strings.CutPrefix(written, "mcp__"); ok {
			server, name, one := strings.Cut(mcp, "__")
			if written = server + "_" + name; !one {
				written += "*"
			}
		}
		matches, _ := path.Match(written, strings.ToLower(tool)) // a malformed pattern names nothing
		return matches
	}
	return (len(launch.AllowTools) == 0 || slices.ContainsFunc(launch.AllowTools, names)) && !slices.ContainsFunc(launch.DenyTools, names)
}
