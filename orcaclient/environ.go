package orcaclient

import (
	"cmp"
	"path/filepath"
	"runtime"

	"orca-delegate/surface/process"
)

// environ is a process environment in which the last entry for a name wins.
type environ []string

func (e environ) get(name string) string { return process.Getenv(e, name) }

func (e environ) without(names ...string) environ { return process.Unsetenv(e, names...) }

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
