package orcaclient

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// environ is a process environment in which the last entry for a name wins.
type environ []string

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

func (e environ) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); sameVariable(key, name) {
			return value
		}
	}
	return ""
}

// without never returns nil, which os/exec would take for this process's own environment.
func (e environ) without(names ...string) environ {
	return slices.DeleteFunc(append(environ{}, e...), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(names, func(name string) bool { return sameVariable(key, name) })
	})
}

// relayed reports an SSH or WSL terminal, whose Orca runs on another host.
func (e environ) relayed() bool {
	return e.get("ORCA_RELAY_SOCKET_PATH") != "" || e.get("ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND") != ""
}

func userDataPath(env environ) string {
	if path := env.get("ORCA_USER_DATA_PATH"); path != "" {
		return path
	}
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(env.get("HOME"), "Library", "Application Support", "orca")
	case "windows":
		return filepath.Join(env.get("APPDATA"), "orca")
	}
	return filepath.Join(cmp.Or(env.get("XDG_CONFIG_HOME"), filepath.Join(env.get("HOME"), ".config")), "orca")
}
