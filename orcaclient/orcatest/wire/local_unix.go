//go:build unix

package wire

import (
	"net"
	"os"
	"path/filepath"
)

// ListenLocal opens a local socket that only this user can reach.
func ListenLocal(userData, name string) (net.Listener, Transport, error) {
	path := filepath.Join(userData, "o-"+name+".sock")
	listener, err := net.Listen("unix", path)
	if err == nil {
		err = os.Chmod(path, 0o600)
	}
	return listener, Transport{"unix", path}, err
}

func dialLocal(endpoint string) (net.Conn, error) { return net.Dial("unix", endpoint) }
