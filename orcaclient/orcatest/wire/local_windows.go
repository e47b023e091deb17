package wire

import (
	"net"

	"github.com/Microsoft/go-winio"
)

// ListenLocal opens a named pipe.
func ListenLocal(_, name string) (net.Listener, Transport, error) {
	path := `\\.\pipe\orca-` + name
	listener, err := winio.ListenPipe(path, nil)
	return listener, Transport{"named-pipe", path}, err
}

func dialLocal(endpoint string) (net.Conn, error) { return winio.DialPipe(endpoint, nil) }
