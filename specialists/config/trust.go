package config

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// Trust accepts exactly the commands that this Config holds, even if the file has changed since.
// Use it after showing ProjectCommands to the user.
func (c Config) Trust() error {
	if c.Trusted() {
		return nil
	}
	record, err := c.trustRecord()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(record), 0o700)
	}
	if err == nil {
		// Only the record's name counts; the text is for a person who looks.
		err = os.WriteFile(record, []byte(c.project.path+"\n"+strings.Join(c.ProjectCommands(), "\n")+"\n"), 0o600)
	}
	if err != nil {
		return problem.Failed("trust_not_saved", "cannot record the trust: %w", err).Then("doctor")
	}
	return nil
}

// Trusted reports whether the project's commands may run. A project with none needs no trust.
func (c Config) Trusted() bool {
	if len(c.project.Runners)+len(c.project.Checks) == 0 {
		return true
	}
	record, err := c.trustRecord()
	if err == nil {
		_, err = os.Stat(record)
	}
	return err == nil
}

// ProjectCommands lists what trust would allow, one printable line each.
func (c Config) ProjectCommands() []string {
	var lines []string
	add := func(name, value string) { lines = append(lines, textfile.OneLine(name+": "+value, 0)) }
	for _, command := range c.project.commandLines() {
		add(strings.Join(command.at, "."), command.line)
	}
	for _, name := range sortedKeys(c.project.Checks) {
		if judge := c.project.Checks[name].Judge; judge != "" {
			add("checks."+name+".judge", judge)
		}
	}
	return lines
}

// trustRecord names a file after the checkout and its commands, so that comments and line ends do not matter.
func (c Config) trustRecord() (string, error) {
	checkout, err := filepath.Abs(filepath.Dir(c.project.path))
	if err == nil {
		checkout, err = filepath.EvalSymlinks(checkout)
	}
	if err != nil {
		return "", err
	}
	content, err := json.Marshal([]any{checkout, overlay(c.project.Runners), overlay(c.project.Checks)})
	return filepath.Join(c.home, "trust", fmt.Sprintf("%x", sha256.Sum256(content))), err
}

func (c Config) requireTrust(kind, name string) error {
	if c.Trusted() {
		return nil
	}
	return problem.Ask(problem.User, "project_untrusted", "the %s %q comes from %s, whose commands are new or changed and have not been trusted:\n  %s",
		kind, name, c.project.path, strings.Join(c.ProjectCommands(), "\n  ")).Then("trust")
}
