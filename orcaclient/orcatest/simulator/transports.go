package simulator

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/crypto/nacl/box"

	"orca-delegate/orcaclient/orcatest/wire"
)

const (
	largestRequest   = 1 << 20
	mostConnections  = 32
	idleTimeout      = 30 * time.Second
	keepaliveEvery   = 10 * time.Second
	handshakeTimeout = 10 * time.Second
	closeBadGreeting = 4001
)

// peer is one connection, over either transport.
type peer struct {
	transport string // "socket" or "websocket"
	hangUp    context.CancelFunc

	mu    sync.Mutex
	write func(any) error
}

func (p *peer) send(value any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.write(value) != nil {
		p.hangUp()
	}
}

func (r *Runtime) serveLocal(ctx context.Context, listener net.Listener, token string) {
	slots := make(chan struct{}, mostConnections)
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		select {
		case slots <- struct{}{}:
			go func() {
				r.serveConnection(ctx, conn, token)
				<-slots
			}()
		default:
			_ = conn.Close() // Orca gives no reply past its limit.
		}
	}
}

func (r *Runtime) serveConnection(ctx context.Context, conn net.Conn, token string) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	idle := time.AfterFunc(idleTimeout, hangUp)
	defer idle.Stop()
	p := &peer{transport: "socket", hangUp: hangUp, write: func(value any) error {
		idle.Reset(idleTimeout)
		return json.NewEncoder(conn).Encode(value)
	}}
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, largestRequest)
	for lines.Scan() {
		idle.Reset(idleTimeout)
		var request wire.Request
		switch {
		case json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == "":
			p.send(r.refusal("unknown", wire.Errorf("bad_request", "Invalid JSON request")))
		case request.AuthToken != token:
			p.send(r.refusal(request.ID, wire.Errorf("unauthorized", "Invalid auth token")))
		default:
			go r.respond(ctx, p, request)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.send(r.refusal("unknown", wire.Errorf("request_too_large", "RPC request exceeds the maximum size")))
		_, _ = io.Copy(io.Discard, conn)
	}
}

// pairing is the identity behind the pairing code, which outlasts a restart.
type pairing struct {
	offer      wire.Offer
	privateKey *[32]byte
}

func (p *pairing) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", cmp.Or(strings.TrimPrefix(p.offer.Endpoint, "ws://"), "127.0.0.1:0"))
	if err != nil || p.privateKey != nil {
		return listener, err
	}
	public, private, err := box.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	p.privateKey = private
	p.offer = wire.Offer{Version: 2, Endpoint: "ws://" + listener.Addr().String(), DeviceToken: randomHex(24), PublicKey: public[:], Scope: "runtime"}
	return listener, nil
}

func (r *Runtime) servePaired(ctx context.Context, listener net.Listener) {
	_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, upgrade *http.Request) {
		conn, err := new(websocket.Upgrader).Upgrade(w, upgrade, nil)
		if err != nil {
			return
		}
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		conn.SetReadLimit(largestRequest)
		slow := time.AfterFunc(handshakeTimeout, hangUp)
		channel, err := r.pairing.welcome(conn)
		slow.Stop()
		if err != nil {
			_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(closeBadGreeting, "Unauthorized"))
			return
		}
		p := &peer{transport: "websocket", hangUp: hangUp, write: channel.Send}
		for {
			var request wire.Request
			if channel.Receive(&request) != nil {
				return
			}
			go r.respond(ctx, p, request)
		}
	}))
}

func (p *pairing) welcome(conn *websocket.Conn) (*wire.Channel, error) {
	var hello, auth wire.Greeting
	if err := conn.ReadJSON(&hello); err != nil || hello.Type != "e2ee_hello" {
		return nil, errors.New("no hello")
	}
	channel, err := wire.NewChannel(conn, hello.PublicKey, p.privateKey)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(conn.WriteJSON(wire.Greeting{Type: "e2ee_ready"}), channel.Receive(&auth)); err != nil {
		return nil, err
	}
	if auth.Type != "e2ee_auth" || auth.DeviceToken != p.offer.DeviceToken {
		_ = channel.Send(wire.Greeting{Type: "e2ee_error", Error: object{"code": "unauthorized"}})
		return nil, errors.New("unknown device")
	}
	return channel, channel.Send(wire.Greeting{Type: "e2ee_authenticated"})
}
