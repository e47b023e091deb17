package specialists

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/claude"
	"orca-delegate/specialists/runners/codex"
	"orca-delegate/specialists/runners/generic"
	"orca-delegate/specialists/runners/opencode"
	"orca-delegate/specialists/runners/pi"
)

func builtIns() map[string]runners.Runner {
	all := map[string]runners.Runner{"pi": pi.New(), "codex": codex.New(), "claude": claude.New(), "opencode": opencode.New()}
	for name, spec := range generic.Presets() {
		all[name] = generic.New(name, spec)
	}
	return all
}

func builtIn(name string) (runners.Runner, bool) {
	runner, found := builtIns()[name]
	return runner, found
}

// RunnerNames lists the built-in runners and the configured ones.
func (c *Coordinator) RunnerNames() ([]string, error) {
	configured, err := c.Config()
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(configured.RunnerNames(), maps.Keys(builtIns()))))), err
}

// Runner returns the adapter with this name. A configured one outranks a built-in one. There is no fallback.
func (c *Coordinator) Runner(name string) (runners.Runner, error) {
	configured, err := c.Config()
	if err != nil {
		return nil, err
	}
	switch spec, found, err := configured.CustomRunner(name); {
	case err != nil:
		return nil, err
	case found:
		return generic.New(name, generic.Spec(spec)), nil
	}
	if runner, found := builtIn(name); found {
		return runner, nil
	}
	known, _ := c.RunnerNames()
	return nil, problem.Input("runner_unknown", "no runner %q%s. There are: %s", name, problem.Suggest(name, known), strings.Join(known, ", ")).Then("runners")
}

// CacheDir holds what launches share and can always be made again.
func (c *Coordinator) CacheDir() string { return filepath.Join(c.Journal.Home, "cache") }

// RunnerLaunch describes how a specialist's agent is started for an assignment, from the caller's environment.
func (c *Coordinator) RunnerLaunch(s Specialist, a *Assignment) runners.Launch {
	folder := FolderOf(c.Journal, s.ID)
	wanted := a.Wanted().Or(s.Settings)
	launch := runners.Launch{
		Name: s.Name, Dir: s.Place.Checkout, StateDir: folder.StateDir(), CacheDir: c.CacheDir(), Self: c.Self,
		Env:      append(slices.Clone(c.Caller.Env), receipts.HomeVariable+"="+c.Journal.Home, SpecialistVariable+"="+s.ID),
		Headless: s.Place.headless(), Model: wanted.Model, Effort: wanted.Effort, Instructions: s.instructions(folder),
		Write: a.Terms.Write, AllowTools: s.Charter.AllowTools, DenyTools: s.Charter.DenyTools,
		Resume: s.Conversation,
	}
	if s.Runner == "pi" {
		launch.Env = append(launch.Env, delegatesVariable+"="+strconv.FormatBool(s.Charter.Delegates))
	}
	if s.Runner == "pi" && s.Charter.Delegates && len(launch.AllowTools) > 0 { // a role's allowlist would hide the package's tools
		launch.AllowTools = append(slices.Clone(launch.AllowTools), DelegateTool, ActionTool)
	}
	if s.Conversation.ID == "" {
		launch.Fork = s.Fork
	}
	return launch
}
