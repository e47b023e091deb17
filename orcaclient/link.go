package orcaclient

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/crypto/nacl/box"
)

const (
	handshakeTime = 10 * time.Second // Orca's own limit
	pingInterval  = 10 * time.Second
	silenceLimit  = 25 * time.Second // two pings without an answer: the link is cut, though nothing said so
	maxFrame      = 8 << 20          // Orca's 4 MiB of reply, sealed
	nonceSize     = 24
	closeBadAuth  = 4001
)

// link is one encrypted WebSocket to a paired runtime.
type link struct {
	conn   *websocket.Conn
	key    [32]byte
	frames chan []byte
	ended  context.Context // its cause says why
	end    context.CancelCauseFunc
}

func (r *remote) connect(ctx context.Context) (*link, error) {
	limited, cancel := context.WithTimeout(ctx, handshakeTime)
	defer cancel()
	conn, _, err := (&websocket.Dialer{}).DialContext(limited, r.address.String(), nil)
	if err == nil {
		l := newLink(conn)
		if err = l.handshake(limited, r); err == nil {
			return l, nil
		}
		l.close()
	}
	switch {
	case ctx.Err() != nil:
		return nil, interrupted(ctx, NotSent)
	case errors.Is(err, fs.ErrPermission):
		return nil, denied(err)
	case errors.Is(err, errRejected) || errors.Is(err, errUnsealed) || websocket.IsCloseError(err, closeBadAuth):
		return nil, failed(NotSent, CodeDenied, "the Orca at %s did not accept this pairing; pair with it again", r.address.Host)
	}
	unreachable := failed(NotSent, CodeNotRunning, "the paired Orca at %s cannot be reached (%w); check that it runs and that the network allows it", r.address.Host, err)
	unreachable.transient = limited.Err() == nil
	return nil, unreachable
}

func newLink(conn *websocket.Conn) *link {
	l := &link{conn: conn, frames: make(chan []byte, 1)}
	l.ended, l.end = context.WithCancelCause(context.Background())
	conn.SetReadLimit(maxFrame)
	go l.read()
	go l.keepAlive()
	return l
}

// read runs while the link is idle too: Orca drops a client that does not answer its pings.
func (l *link) read() {
	heard := func(string) error { return l.conn.SetReadDeadline(time.Now().Add(silenceLimit)) }
	l.conn.SetPongHandler(heard)
	for {
		_ = heard("") // on a closed connection the read fails too
		kind, frame, err := l.conn.ReadMessage()
		if err != nil {
			l.end(err)
			return
		}
		if kind == websocket.TextMessage {
			select {
			case l.frames <- frame:
			case <-l.ended.Done():
			}
		}
	}
}

func (l *link) keepAlive() {
	defer l.conn.Close() //nolint:errcheck // nothing more is wanted of it
	for {
		select {
		case <-l.ended.Done():
			return
		case <-time.After(pingInterval):
			_ = l.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(pingInterval)) // read notices a dead link
		}
	}
}

func (l *link) alive() bool { return l.ended.Err() == nil }

func (l *link) close() {
	if l != nil {
		l.end(nil)
	}
}

func (l *link) next(ctx context.Context) ([]byte, error) {
	select {
	case frame := <-l.frames:
		return frame, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.ended.Done():
	}
	select {
	case frame := <-l.frames: // the last words before a close
		return frame, nil
	default:
		return nil, context.Cause(l.ended)
	}
}

var (
	errRejected = errors.New("the handshake was rejected")
	errUnsealed = errors.New("a frame could not be decrypted")
)

// handshake sends the token only under the key in the pairing, so no other server can read it.
func (l *link) handshake(ctx context.Context, r *remote) error {
	public, private, err := box.GenerateKey(rand.Reader)
	if err != nil {
		return err
	}
	box.Precompute(&l.key, &r.publicKey, private)
	if err := l.conn.WriteJSON(map[string]any{"type": "e2ee_hello", "publicKeyB64": public[:]}); err != nil {
		return err
	}
	frame, err := l.next(ctx)
	if err != nil {
		return err
	}
	if frameType(frame) != "e2ee_ready" {
		return errRejected
	}
	auth, _ := json.Marshal(map[string]string{"type": "e2ee_auth", "deviceToken": r.token}) // strings always encode
	if err := l.conn.WriteMessage(websocket.TextMessage, seal(auth, &l.key)); err != nil {
		return err
	}
	if frame, err = l.nextUnsealed(ctx); err == nil && frameType(frame) != "e2ee_authenticated" {
		return errRejected
	}
	return err
}

func frameType(frame []byte) string {
	var typed struct {
		Type string `json:"type"`
	}
	_ = json.Unmarshal(frame, &typed) // what is not JSON has no type
	return typed.Type
}

func (l *link) nextUnsealed(ctx context.Context) ([]byte, error) {
	frame, err := l.next(ctx)
	if err != nil {
		return nil, err
	}
	return unseal(frame, &l.key)
}

func (l *link) roundTrip(ctx context.Context, plain []byte, id string) (reply, error) {
	defer context.AfterFunc(ctx, l.close)()
	err := l.conn.WriteMessage(websocket.TextMessage, seal(plain, &l.key))
	for err == nil {
		var frame []byte
		if frame, err = l.nextUnsealed(ctx); err == nil {
			if answer, err := parseFrame(frame, id); !answer.Keepalive {
				return answer, err
			}
		}
	}
	if ctx.Err() != nil {
		return reply{}, interrupted(ctx, Unknown)
	}
	return reply{}, lost(err)
}

func sealedSize(plain int) int {
	return base64.StdEncoding.EncodedLen(nonceSize + plain + box.Overhead)
}

func seal(plain []byte, key *[32]byte) []byte {
	var nonce [nonceSize]byte
	_, _ = rand.Read(nonce[:]) // never fails
	return base64.StdEncoding.AppendEncode(nil, box.SealAfterPrecomputation(nonce[:], plain, &nonce, key))
}

func unseal(frame []byte, key *[32]byte) ([]byte, error) {
	sealed, err := base64.StdEncoding.AppendDecode(nil, frame)
	if err != nil || len(sealed) < nonceSize {
		return nil, errUnsealed
	}
	plain, ok := box.OpenAfterPrecomputation(nil, sealed[nonceSize:], (*[nonceSize]byte)(sealed), key)
	if !ok {
		return nil, errUnsealed
	}
	return plain, nil
}
