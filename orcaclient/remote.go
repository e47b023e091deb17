package orcaclient

import (
	"context"
	"encoding/base64"
	"net/url"
	"sync"
)

// remote is a paired runtime. Each call has a link to itself, because closing the link is how a wait is cancelled.
type remote struct {
	address   *url.URL
	token     string
	publicKey [32]byte
	route     string // the variable that sends the executable there

	mu   sync.Mutex
	idle *link // kept for the next call, which then needs no handshake
}

func newRemote(from offer, route string) (*remote, error) {
	address, err := url.Parse(from.Endpoint)
	if err != nil || address.Host == "" || address.Scheme != "ws" && address.Scheme != "wss" {
		return nil, badPairing("it has no WebSocket address")
	}
	key, err := base64.StdEncoding.DecodeString(from.PublicKey)
	if err != nil || len(key) != 32 || from.DeviceToken == "" {
		return nil, badPairing("it lacks its key or its token")
	}
	return &remote{address: address, token: from.DeviceToken, publicKey: [32]byte(key), route: route}, nil
}

func (r *remote) exchange(ctx context.Context, message envelope) (reply, error) {
	message.DeviceToken = r.token
	plain, err := message.encode()
	if err != nil {
		return reply{}, err
	}
	if size := sealedSize(len(plain)); size > maxRequest {
		return reply{}, tooLarge(message.Method, size, maxRequest)
	}
	open := r.swapIdle(nil)
	if open == nil || !open.alive() {
		if open, err = r.connect(ctx); err != nil {
			return reply{}, err
		}
	}
	answer, err := open.roundTrip(ctx, plain, message.ID)
	if err == nil {
		open = r.swapIdle(open)
	}
	open.close()
	return answer, err
}

func (r *remote) swapIdle(next *link) *link {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.idle
	r.idle = next
	return previous
}

func (r *remote) hangUp() { r.swapIdle(nil).close() }
