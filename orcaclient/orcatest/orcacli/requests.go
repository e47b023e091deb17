package orcacli

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"orca-delegate/orcaclient/orcatest/wire"
)

// currentWorktree returns a selector for the innermost worktree around the working directory.
func (in *invocation) currentWorktree() (string, error) {
	if in.pairingCode() != "" {
		return "", invalid(nil, "A remote runtime has no current worktree. Name one with id: or path:.")
	}
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(cmp.Or(os.Getenv("ORCA_CLI_CWD"), dir))
	}
	if err != nil {
		return "", err
	}
	listing, err := in.ask("worktree.list", object{"limit": 10000})
	if err != nil {
		return "", err
	}
	var best object
	for _, w := range listing.Objects("worktrees") {
		below, err := filepath.Rel(w.Text("path"), dir)
		if err == nil && filepath.IsLocal(below) && len(w.Text("path")) > len(best.Text("path")) {
			best = w
		}
	}
	if best == nil {
		return "", wire.Errorf("selector_not_found", "No Orca-managed worktree contains the current directory: %s", dir)
	}
	return "id:" + best.Text("id"), nil
}

func (in *invocation) inCurrentWorktree() (err error) {
	if in.request.Params["worktree"] == nil {
		in.request.Params["worktree"], err = in.currentWorktree()
	}
	return err
}

func (in *invocation) inCurrentRepo() error {
	if in.request.Params["repo"] != nil {
		return nil
	}
	selector, err := in.currentWorktree()
	in.request.Params["cwdParentWorktree"] = selector
	in.request.Params["repo"], _, _ = strings.Cut(selector, "::")
	return err
}

func (in *invocation) wholeTab() error {
	if in.has("tab") {
		in.request.Method = "terminal.closeTab"
	}
	return nil
}

func (in *invocation) asPrompt() error {
	params := in.request.Params
	isPrompt := params["text"] != nil && params.Bool("enter") && !params.Bool("interrupt")
	if !isPrompt {
		in.request.RequestID = ""
		if in.has("retry-request") || in.has("wait-submit") {
			return invalid(nil, "--wait-submit and --retry-request need --text with --enter, and no --interrupt.")
		}
		return nil
	}
	params["agentPrompt"] = true
	if seconds, given := params["waitSubmit"].(int); given {
		delete(params, "waitSubmit")
		params["waitSubmitMs"] = seconds * 1000
	}
	return nil
}

func noSender() error {
	return wire.Errorf("no_active_sender_terminal", "Pass --from, or run this in an Orca terminal.")
}

// caller names the coordinator in param. A handle in the environment that has gone stale is found again by its pane.
func caller(param string) func(*invocation) error {
	return func(in *invocation) error {
		delete(in.request.Params, "from")
		if in.request.Method == "orchestration.taskList" && in.has("run") {
			return nil
		}
		handle := cmp.Or(in.flags["from"], os.Getenv("ORCA_TERMINAL_HANDLE"))
		if handle == "" {
			return noSender()
		}
		in.request.Params[param] = handle
		if in.flags["from"] != "" {
			return nil
		}
		_, err := in.ask("terminal.show", object{"terminal": handle})
		if err == nil || wire.AsError(err).Code != "terminal_handle_stale" {
			return err
		}
		pane, err := in.ask("terminal.resolvePane", object{"paneKey": os.Getenv("ORCA_PANE_KEY")})
		if err != nil {
			return noSender()
		}
		in.request.Params[param] = pane.Object("terminal").Text("handle")
		return nil
	}
}

func (in *invocation) fromOwnHandle() error {
	in.request.Params["from"] = cmp.Or(in.flags["from"], os.Getenv("ORCA_TERMINAL_HANDLE"))
	if in.request.Params["from"] == "" {
		return noSender()
	}
	return nil
}

func (in *invocation) ownMailbox() error {
	if params := in.request.Params; params["terminal"] == nil {
		params["terminal"], params["terminalPaneKey"] = os.Getenv("ORCA_TERMINAL_HANDLE"), os.Getenv("ORCA_PANE_KEY")
	}
	return nil
}

// asMessage gathers the flags of a worker's report into the payload.
func (in *invocation) asMessage() error {
	params, payload := in.request.Params, object{}
	for _, name := range []string{"taskId", "dispatchId", "outcome", "filesModified", "reportPath", "phase"} {
		if value := params.Text(name); value != "" {
			payload[name] = value
			delete(params, name)
		}
	}
	if files := payload.Text("filesModified"); files != "" {
		payload["filesModified"] = strings.Split(files, ",")
	}
	if len(payload) > 0 {
		if params["payload"] != nil {
			return invalid(nil, "Give either --payload or the flags that build one.")
		}
		data, err := json.Marshal(payload)
		if err != nil {
			return err
		}
		params["payload"] = string(data)
	}
	if pane := os.Getenv("ORCA_PANE_KEY"); pane != "" {
		params["senderPaneKey"] = pane
	}
	return in.fromOwnHandle()
}
