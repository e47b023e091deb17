package runners

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/surface/process"
)

// LookPath finds an executable on the PATH of env, or fails with the problem runner_missing.
// Relative PATH entries are skipped, so that a checkout cannot supply its own runner.
func LookPath(executable string, env []string) (string, error) {
	candidates := []string{executable}
	if filepath.Base(executable) == executable {
		candidates = nil
		for _, folder := range filepath.SplitList(process.Getenv(env, "PATH")) {
			if filepath.IsAbs(folder) {
				candidates = append(candidates, filepath.Join(folder, executable))
			}
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", problem.Failed("runner_missing",
		"%s is not installed, or is not on PATH; install it or choose another runner", executable).Then("runners")
}

// resolve returns the start of the argv that runs an executable.
func resolve(executable string, env []string) ([]string, error) {
	path, err := LookPath(executable, env)
	if err != nil {
		return nil, err
	}
	if kind := strings.ToLower(filepath.Ext(path)); kind == ".cmd" || kind == ".bat" {
		return unwrapShim(path, env)
	}
	return []string{path}, nil
}

// unwrapShim returns the program behind a package manager's batch file.
// Running the file itself would let cmd.exe interpret the arguments.
func unwrapShim(shim string, env []string) ([]string, error) {
	script, err := os.ReadFile(shim)
	if err != nil {
		return nil, err
	}
	match := regexp.MustCompile(`"%(?:dp0%|~dp0)\\([^"]+)"\s+%\*`).FindSubmatch(script)
	if match == nil {
		return nil, problem.Failed("runner_missing",
			"%s is a batch file, which cannot take arguments safely; put the program that it starts on PATH", shim).Then("runners")
	}
	folder := filepath.Dir(shim)
	target := filepath.Join(folder, strings.ReplaceAll(string(match[1]), `\`, "/"))
	if strings.EqualFold(filepath.Ext(target), ".exe") {
		return []string{target}, nil
	}
	node, err := LookPath(filepath.Join(folder, "node.exe"), env)
	if err != nil {
		node, err = LookPath("node", env)
	}
	return []string{node, target}, err
}
