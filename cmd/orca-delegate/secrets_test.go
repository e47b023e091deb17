package main_test

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoTokenReachesOutputLogsOrTheJournal(t *testing.T) {
	w := newWorld(t)
	var runtime struct{ AuthToken string }
	if err := json.Unmarshal([]byte(contentOf(t, filepath.Join(w.UserData, "orca-runtime.json"))), &runtime); err != nil {
		t.Fatal(err)
	}
	const launchToken = "launch-token-5b1f6c0e8d"
	caller := w.With("ORCA_AGENT_LAUNCH_TOKEN=" + launchToken)
	var seen strings.Builder
	for _, args := range [][]string{
		{"start", "a", "finish done", "--supervise", "--wait"},
		{"send", "a", "hold gate"},
		{"peek", "a"},
		{"show", "a"},
		{"list"},
		{"surface"},
		{"doctor"},
		{"recover"},
		{"attach", "a"},
		{"start", "b", "x", "--target", "task", "--wait"},
	} {
		out := caller.Run(t, append(args, "--verbose")...)
		seen.WriteString(out.Stdout + out.Stderr)
	}
	err := filepath.WalkDir(w.Journal, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name()[0] != '.' {
			seen.WriteString(contentOf(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{runtime.AuthToken, launchToken, w.PairingCode()} {
		if strings.Contains(seen.String(), secret) {
			t.Errorf("the secret %q got out", secret)
		}
	}
}
