//go:build !windows

package runners

import (
	"net"
	"os"
	"path/filepath"
)

// A socket's path has about 100 bytes, of which the folder and file that we add take 20.
const longestTempDir = 80

func listenPrivately() (listener net.Listener, cleanUp func(), err error) {
	parent := os.TempDir()
	if len(parent) > longestTempDir || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "od-") // only its owner may enter
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(folder) }
	if listener, err = net.Listen("unix", filepath.Join(folder, "link")); err != nil {
		cleanUp()
	}
	return listener, cleanUp, err
}

func dialPrivately(address string) (net.Conn, error) { return net.Dial("unix", address) }
