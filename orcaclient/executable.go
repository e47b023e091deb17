package orcaclient

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"orca-delegate/receipts/problem"
)

// executable is the one Orca command line that a client ever runs.
type executable struct {
	path string
	args []string
	dir  string
}

// resolveExecutable chooses once. Another candidate could be another build, so a choice that cannot run is an error.
func resolveExecutable(env environ, dir, configured string) (executable, error) {
	command, why := chooseCommand(env, configured, runtime.GOOS)
	words, err := splitCommand(command, dir)
	if err != nil {
		return executable{}, notSent(problem.Input("bad_orca_command", "cannot use the Orca command %q (%s): %w", command, why, err).Then("doctor"))
	}
	path, err := lookPath(env, dir, words[0])
	if errors.Is(err, fs.ErrPermission) {
		return executable{}, denied(err)
	}
	if err != nil {
		return executable{}, failed(NotSent, CodeNoExecutable, "Orca's executable %q (%s) was not found, and no other is tried; install Orca's CLI or run this in an Orca terminal", words[0], why)
	}
	if runtime.GOOS == "linux" && mayBeScreenReader(path) {
		return executable{}, failed(NotSent, CodeNoExecutable, "%s is where Linux keeps the GNOME screen reader, so it was not run; restore this terminal's PATH or set ORCA_CLI_COMMAND=orca-ide", path)
	}
	return executable{path: path, args: words[1:], dir: dir}, nil
}

func chooseCommand(env environ, configured, system string) (command, why string) {
	switch {
	case configured != "":
		return configured, "configured"
	case env.get("ORCA_CLI_COMMAND") != "":
		return env.get("ORCA_CLI_COMMAND"), "from ORCA_CLI_COMMAND"
	case env.get("ORCA_DEV_REPO_ROOT") != "":
		return "orca-dev", "ORCA_DEV_REPO_ROOT is set"
	case system == "linux" && env.get("ORCA_TERMINAL_HANDLE") == "" && env.get("ORCA_PANE_KEY") == "":
		return "orca-ide", "its name on Linux outside an Orca terminal"
	}
	return "orca", "its usual name"
}

// splitCommand expands nothing, and takes an existing path for one word, spaces and all.
func splitCommand(command, dir string) ([]string, error) {
	if info, err := os.Stat(under(dir, command)); err == nil && !info.IsDir() {
		return []string{command}, nil
	}
	if runtime.GOOS == "windows" {
		command = strings.ReplaceAll(command, `\`, "/")
	}
	parser := shellwords.Parser{}
	words, err := parser.Parse(command)
	switch {
	case err != nil:
		return nil, err
	case parser.Position >= 0:
		return nil, errors.New("it is not run by a shell, so it cannot hold ; & | < or >")
	case len(words) == 0 || words[0] == "":
		return nil, errors.New("it names no program")
	}
	return words, nil
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// lookPath searches the caller's PATH, not ours. Relative entries are skipped: they would let a checkout supply "orca".
func lookPath(env environ, dir, name string) (string, error) {
	if filepath.Base(name) != name {
		path, err := filepath.Abs(under(dir, name))
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	for _, folder := range filepath.SplitList(env.get("PATH")) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}

// mayBeScreenReader judges without running anything, since the screen reader starts speaking.
// It is a Python script, or a wrapper in a system folder; Orca's own command is neither.
func mayBeScreenReader(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.Base(target) != "orca" {
		return false
	}
	if slices.Contains([]string{"/usr/bin", "/bin", "/usr/sbin"}, filepath.Dir(target)) || strings.HasPrefix(target, "/nix/store/") && !strings.Contains(target, "orca-ide") {
		return true
	}
	file, err := os.Open(target)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	head := make([]byte, 128)
	n, _ := file.Read(head)
	first, _, _ := strings.Cut(string(head[:n]), "\n")
	return strings.HasPrefix(first, "#!") && strings.Contains(first, "python")
}

// identity changes when the executable, or a script that it is given, is replaced.
func (e executable) identity(userData string) string {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, digestFormat, userData)
	for _, word := range append([]string{e.path}, e.args...) {
		_, _ = fmt.Fprintf(hash, "%q", word)
		if info, err := os.Stat(under(e.dir, word)); err == nil && !info.IsDir() {
			_, _ = fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
