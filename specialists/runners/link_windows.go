package runners

import (
	"crypto/rand"
	"net"
	"os/user"

	"github.com/Microsoft/go-winio"
)

func listenPrivately() (listener net.Listener, cleanUp func(), err error) {
	owner, err := user.Current()
	if err != nil {
		return nil, nil, err
	}
	onlyOwner := &winio.PipeConfig{SecurityDescriptor: "D:P(A;;GA;;;" + owner.Uid + ")"}
	listener, err = winio.ListenPipe(`\\.\pipe\orca-delegate-`+rand.Text(), onlyOwner)
	return listener, func() {}, err
}

func dialPrivately(address string) (net.Conn, error) { return winio.DialPipe(address, nil) }
