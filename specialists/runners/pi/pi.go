// Package pi runs Pi as a specialist, in a tab or headless.
//
// An embedded extension relays Pi's events and takes prompts without the keyboard.
// What a turn said is always read from Pi's own session file.
package pi

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/surface/process"
)

const executable = "pi"

// New returns the adapter for Pi.
func New() runners.Runner { return runner{} }

type runner struct{}

func (runner) Traits() runners.Traits {
	return runners.Traits{
		Name:       "pi",
		Executable: executable,
		Channel:    "extension",
		Guard:      "a guard on its file tools; bash is not guarded",
		Model:      "before the brief",
		Steers:     true,
		Forks:      true,
		Tools:      true,
		LiveScope:  true,
		Tried:      true,
	}
}

func (runner) Check(launch runners.Launch) error {
	if _, err := runners.LookPath(executable, launch.Env); err != nil {
		return err
	}
	_, err := arguments(launch)
	return cmp.Or(checkEffort(launch.Effort), err)
}

func checkEffort(effort string) error {
	levels := []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"}
	if effort == "" || slices.Contains(levels, effort) {
		return nil
	}
	return problem.Input("effort_unknown", "Pi has no effort %q; choose one of %s", effort, strings.Join(levels, ", "))
}

// arguments has no --model, which Pi matches fuzzily, and nothing that decides on trust.
func arguments(launch runners.Launch) ([]string, error) {
	args, err := toolFlags(launch)
	if err != nil {
		return nil, err
	}
	if launch.Headless {
		args = append(args, "--mode", "rpc")
	}
	// Given a path that does not exist, Pi would start an empty conversation there.
	if saved := cmp.Or(launch.Resume.Transcript, launch.Fork); saved != "" {
		if _, err := os.Stat(saved); err != nil {
			return nil, problem.Failed("conversation_missing", "cannot read Pi's saved conversation: %w; start a new specialist", err)
		}
	}
	if resume := cmp.Or(launch.Resume.Transcript, launch.Resume.ID); resume != "" {
		args = append(args, "--session", resume)
	} else if launch.Fork != "" {
		args = append(args, "--fork", launch.Fork)
	}
	return args, nil
}

// Parent describes the Pi whose shell tool started this process. Everything is empty if there is none.
func Parent(env []string) (conversation runners.Conversation, model, effort string) {
	conversation.ID = process.Getenv(env, "PI_SESSION_ID")
	conversation.Transcript = process.Getenv(env, "PI_SESSION_FILE")
	if provider, id := process.Getenv(env, "PI_PROVIDER"), process.Getenv(env, "PI_MODEL"); provider != "" && id != "" {
		model = provider + "/" + id
	}
	return conversation, model, process.Getenv(env, "PI_REASONING_LEVEL")
}

// withoutParent drops what identifies another Pi. One that inherits ORCA_PI_STATUS_OWNED tells Orca nothing.
func withoutParent(env []string) []string {
	return process.Unsetenv(env,
		"PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL", "ORCA_PI_STATUS_OWNED")
}
