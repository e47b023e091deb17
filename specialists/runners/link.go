package runners

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync"
)

// MaxLine is the longest JSON line, in bytes, that a link or a transcript may hold.
const MaxLine = 256 << 20

// Link is a private local socket on which an agent's extension or hooks reach its adapter.
type Link struct {
	Address string // a socket's path, or a named pipe on Windows; Node's net.connect takes both
	release func()
}

// Listen opens a link. Each connection is served in a goroutine of its own, and closed when serve returns.
func Listen(serve func(*Peer)) (*Link, error) {
	listener, cleanUp, err := listenPrivately()
	if err != nil {
		return nil, fmt.Errorf("open a local socket for the runner: %w", err)
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				peer := newPeer(connection)
				defer peer.Close()
				serve(peer)
			}()
		}
	}()
	release := func() {
		_ = listener.Close()
		cleanUp()
	}
	return &Link{Address: listener.Addr().String(), release: release}, nil
}

// Close stops taking connections and removes the socket. Open connections end with their other side.
func (l *Link) Close() { l.release() }

// Peer is one end of a connection on a link. Messages are JSON, one to a line.
type Peer struct {
	connection net.Conn
	lines      *bufio.Scanner
	sending    sync.Mutex
}

// Dial connects to a link.
func Dial(address string) (*Peer, error) {
	connection, err := dialPrivately(address)
	if err != nil {
		return nil, fmt.Errorf("reach the specialist's host: %w", err)
	}
	return newPeer(connection), nil
}

func newPeer(connection net.Conn) *Peer {
	return &Peer{connection: connection, lines: wholeLines(connection)}
}

// Send writes one message. Any goroutine may call it.
func (p *Peer) Send(message any) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	encoder := json.NewEncoder(p.connection)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(message)
}

// Receive reads the next message. It returns io.EOF once the other side has gone.
func (p *Peer) Receive(message any) error {
	if p.lines.Scan() {
		return json.Unmarshal(p.lines.Bytes(), message)
	}
	if err := p.lines.Err(); err != nil {
		return err
	}
	return io.EOF
}

// Close ends the connection.
func (p *Peer) Close() { _ = p.connection.Close() }
