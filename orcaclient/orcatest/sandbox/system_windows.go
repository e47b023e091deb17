package sandbox

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func socketRoot() string { return os.TempDir() }

// detach keeps the keyboard's signals from reaching a process.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Quote returns args as a line for a tab's shell.
func Quote(args ...string) string {
	line := "&"
	for _, arg := range args {
		line += " '" + strings.ReplaceAll(arg, "'", "''") + "'"
	}
	return line
}

// inBackground leaves the line in the foreground, since a PowerShell job has no terminal.
func inBackground(line string) string { return line }

func writeShim(path string, args []string) (string, error) {
	path += ".cmd"
	return path, os.WriteFile(path, []byte(`@"`+strings.Join(args, `" "`)+"\" %*\r\n"), 0o700)
}

func linkProgram(program, path string) error { return os.Link(program, path+".exe") }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// endProcesses ends the terminal daemon and its descendants.
func endProcesses(userData string) error {
	records, err := filepath.Glob(filepath.Join(userData, "daemon", "daemon-v*.pid"))
	for _, record := range records {
		var daemon struct{ PID int }
		if data, _ := os.ReadFile(record); json.Unmarshal(data, &daemon) == nil {
			_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(daemon.PID)).Run()
		}
	}
	return err
}
