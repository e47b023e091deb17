//go:build unix

package main_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
)

// link is a TCP proxy on loopback that stands for the network between two runtimes.
type link struct {
	code, token string // a pairing code that leads through it, and the secret in that

	mutex sync.Mutex
	up    context.Context
	cut   context.CancelFunc
}

func newLink(t *testing.T, pairingCode string) *link {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	pairing, err := url.Parse(pairingCode)
	must(err)
	encoded, err := base64.RawURLEncoding.DecodeString(pairing.Query().Get("code"))
	must(err)
	var offer map[string]any
	must(json.Unmarshal(encoded, &offer))
	target, err := url.Parse(offer["endpoint"].(string))
	must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	t.Cleanup(func() { _ = listener.Close() })
	offer["endpoint"] = "ws://" + listener.Addr().String()
	encoded, err = json.Marshal(offer)
	must(err)

	l := &link{code: base64.RawURLEncoding.EncodeToString(encoded), token: offer["deviceToken"].(string)}
	l.restore(t)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near, net.JoinHostPort("127.0.0.1", target.Port()))
		}
	}()
	return l
}

func (l *link) restore(t *testing.T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.up, l.cut = context.WithCancel(t.Context())
}

func (l *link) carry(near net.Conn, address string) {
	defer func() { _ = near.Close() }()
	l.mutex.Lock()
	up := l.up
	l.mutex.Unlock()
	far, err := (&net.Dialer{}).DialContext(up, "tcp", address)
	if err != nil {
		return
	}
	defer context.AfterFunc(up, func() { _ = far.Close() })()
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}
