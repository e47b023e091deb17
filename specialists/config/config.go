// Package config reads a project's configuration over the user's, and keeps a project's commands
// out of reach until the user has trusted them.
package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orca-delegate/receipts/problem"
)

// The names of the configuration files.
const (
	ProjectFile = ".orca-delegate.yaml" // in the checkout
	UserFile    = "config.yaml"         // in orca-delegate's home
)

// DefaultRunner runs a specialist when nothing names another.
const DefaultRunner = "pi"

const (
	defaultDepth        = 2
	defaultConcurrency  = 64
	defaultFixRounds    = 2
	maxFixRounds        = 10
	defaultCheckTimeout = 10 * time.Minute
)

var (
	tierNames  = []string{"t1", "t2", "t3", "t4"}
	phaseNames = []string{"plan", "implement", "verify", "review"}
)

// Config is the project's file over the user's, over the defaults.
// Models, runners and checks come through methods, which bind them to a runner or to trust.
type Config struct {
	Orca   string            // the command line that runs Orca; empty means Orca's own rule
	Runner string            // the default runner; never empty
	Routes map[string]string // kind of task to role, built-in routes included
	Phases map[string]string // plan, implement, verify or review to runner; only what was configured
	Limits Limits

	home          string
	user, project file
}

// Limits bound how much is delegated.
type Limits struct {
	Depth       int // how deep specialists may nest
	Concurrency int // how many assignments may run at once
}

// Load reads the two files. Either may be missing, and checkout may be empty.
func Load(home, checkout string) (Config, error) {
	user, err := readFile(filepath.Join(home, UserFile))
	if err != nil {
		return Config{}, err
	}
	var project file
	if checkout != "" {
		if project, err = readFile(filepath.Join(checkout, ProjectFile)); err != nil {
			return Config{}, err
		}
	}
	if project.Orca != "" {
		return Config{}, project.mistake([]string{"orca"}, "a project cannot choose the Orca executable; move this line to %s", user.path)
	}
	return Config{
		Orca:   user.Orca,
		Runner: cmp.Or(project.Runner, user.Runner, DefaultRunner),
		Routes: overlay(builtInRoutes(), user.Routes, project.Routes),
		Phases: overlay(user.Phases, project.Phases),
		Limits: Limits{
			Depth:       limit(defaultDepth, user.Limits.Depth, project.Limits.Depth),
			Concurrency: limit(defaultConcurrency, user.Limits.Concurrency, project.Limits.Concurrency),
		},
		home: home, user: user, project: project,
	}, nil
}

// Defaults returns the model and effort configured for a runner, or empty ones. The model may be a tier.
// A file's model and effort belong to that file's default runner, and reach no other.
func (c Config) Defaults(runner string) (model, effort string) {
	if runner == cmp.Or(c.user.Runner, DefaultRunner) {
		model, effort = c.user.Model, c.user.Effort
	}
	if runner == c.Runner {
		model, effort = cmp.Or(c.project.Model, model), cmp.Or(c.project.Effort, effort)
	}
	return model, effort
}

// ResolveModel turns a tier (t1 to t4) into the runner's model. Anything else is returned as it is.
func (c Config) ResolveModel(runner, model string) (string, error) {
	tier := strings.ToLower(model)
	if !slices.Contains(tierNames, tier) {
		return model, nil
	}
	if resolved := c.Tiers(runner)[tier]; resolved != "" {
		return resolved, nil
	}
	return "", problem.Input("tier_unknown", "%s has no model for tier %s; name a model, or set tiers.%s.%s in %s", runner, tier, runner, tier, c.user.path)
}

// Tiers returns a runner's models by tier.
func (c Config) Tiers(runner string) map[string]string {
	return overlay(c.user.Tiers[runner], c.project.Tiers[runner])
}

// Route returns the role for a kind of task.
func (c Config) Route(kind string) (string, error) {
	if role := cmp.Or(c.Routes[kind], c.Routes[strings.ToLower(kind)]); role != "" {
		return role, nil
	}
	kinds := sortedKeys(c.Routes)
	return "", problem.Input("no_route", "no role for the kind %q%s. The kinds are %s; add others under routes in %s",
		kind, problem.Suggest(kind, kinds), strings.Join(kinds, ", "), ProjectFile)
}

// RunnerNames lists the configured runners, trusted or not.
func (c Config) RunnerNames() []string { return sortedKeys(overlay(c.user.Runners, c.project.Runners)) }

// CustomRunner returns a configured runner. One of the project's is the question project_untrusted until trusted.
func (c Config) CustomRunner(name string) (runner Runner, found bool, err error) {
	if runner, found = c.project.Runners[name]; !found {
		runner, found = c.user.Runners[name]
	} else if err := c.requireTrust("runner", name); err != nil {
		return Runner{}, true, err
	}
	return runner, found, nil
}

// Checks returns the named checks and then the mandatory ones, each once, with their names and timeouts set.
// One of the project's is the question project_untrusted until trusted.
func (c Config) Checks(names []string) ([]Check, error) {
	known := c.checks()
	mandatory := slices.DeleteFunc(sortedKeys(known), func(name string) bool { return !known[name].Mandatory })
	var chosen []Check
	seen := map[string]bool{}
	for _, name := range slices.Concat(names, mandatory) {
		check, found := known[name]
		if !found {
			return nil, problem.Input("check_unknown", "no check %q%s. Checks are defined under checks in %s", name, problem.Suggest(name, sortedKeys(known)), ProjectFile)
		}
		if seen[name] {
			continue
		}
		seen[name] = true
		if _, fromProject := c.project.Checks[name]; fromProject {
			if err := c.requireTrust("check", name); err != nil {
				return nil, err
			}
		}
		check.Name, check.Timeout = name, cmp.Or(check.Timeout, defaultCheckTimeout)
		chosen = append(chosen, check)
	}
	return chosen, nil
}

// checks keeps a user's check that the project's hides as "user:NAME", so that a mandatory one still runs.
func (c Config) checks() map[string]Check {
	known := overlay(c.user.Checks, c.project.Checks)
	for name, check := range c.user.Checks {
		if _, hidden := c.project.Checks[name]; hidden {
			known["user:"+name] = check
		}
	}
	return known
}

func builtInRoutes() map[string]string {
	return map[string]string{
		"search": "scout", "planning": "planner", "verification": "verifier", "review": "reviewer",
		"implementation": "implementer", "debug": "implementer", "refactor": "implementer",
		"test": "implementer", "docs": "implementer",
	}
}

func overlay[V any](layers ...map[string]V) map[string]V {
	merged := map[string]V{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

func limit(value int, user, project *int) int {
	if user != nil {
		value = *user
	}
	if project != nil {
		value = min(value, *project)
	}
	return value
}
