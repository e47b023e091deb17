package wire

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"github.com/gorilla/websocket"
	"golang.org/x/crypto/nacl/box"
)

const (
	pairingPrefix = "orca://pair?code="
	keySize       = 32
	nonceSize     = 24
)

// Offer is the content of a pairing code.
type Offer struct {
	Version     int    `json:"v"`
	Endpoint    string `json:"endpoint"`
	DeviceToken string `json:"deviceToken"`
	PublicKey   []byte `json:"publicKeyB64"`
	Scope       string `json:"scope,omitempty"`
}

// Code returns the offer as a pairing code.
func (o Offer) Code() string {
	data, _ := json.Marshal(o) // Strings and bytes always encode.
	return pairingPrefix + base64.RawURLEncoding.EncodeToString(data)
}

// ParseOffer reads a pairing code.
func ParseOffer(code string) (Offer, error) {
	var offer Offer
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(strings.TrimPrefix(code, pairingPrefix), "orca://pair#"))
	if err != nil || json.Unmarshal(data, &offer) != nil || len(offer.PublicKey) != keySize {
		return offer, Errorf("invalid_argument", "Invalid remote pairing code.")
	}
	return offer, nil
}

// Greeting is any frame of the handshake.
type Greeting struct {
	Type        string `json:"type"`
	PublicKey   []byte `json:"publicKeyB64,omitempty"`
	DeviceToken string `json:"deviceToken,omitempty"`
	Error       Object `json:"error,omitempty"`
}

// Channel carries JSON values over a WebSocket, each sealed in a NaCl box.
type Channel struct {
	conn *websocket.Conn
	key  [keySize]byte
}

// NewChannel derives the key that conn's two ends share.
func NewChannel(conn *websocket.Conn, peerKey []byte, privateKey *[keySize]byte) (*Channel, error) {
	if len(peerKey) != keySize {
		return nil, errors.New("the peer's key is not 32 bytes long")
	}
	channel := &Channel{conn: conn}
	box.Precompute(&channel.key, (*[keySize]byte)(peerKey), privateKey)
	return channel, nil
}

// Send seals and writes one value.
func (c *Channel) Send(value any) error {
	plain, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var nonce [nonceSize]byte
	_, _ = rand.Read(nonce[:])
	sealed := box.SealAfterPrecomputation(nonce[:], plain, &nonce, &c.key)
	return c.conn.WriteMessage(websocket.TextMessage, base64.StdEncoding.AppendEncode(nil, sealed))
}

// Receive reads and opens one value.
func (c *Channel) Receive(value any) error {
	_, frame, err := c.conn.ReadMessage()
	if err != nil {
		return err
	}
	sealed, err := base64.StdEncoding.AppendDecode(nil, frame)
	if err != nil || len(sealed) < nonceSize {
		return errors.New("the frame is not sealed")
	}
	plain, ok := box.OpenAfterPrecomputation(nil, sealed[nonceSize:], (*[nonceSize]byte)(sealed), &c.key)
	if !ok {
		return errors.New("the frame was sealed with another key")
	}
	return json.Unmarshal(plain, value)
}

// CallPaired makes one call on the runtime that a pairing code names.
func CallPaired(code string, request Request) (Reply, error) {
	offer, err := ParseOffer(code)
	if err != nil {
		return Reply{}, err
	}
	conn, _, err := websocket.DefaultDialer.Dial(offer.Endpoint, nil)
	if err != nil {
		return Reply{}, Errorf("remote_runtime_unavailable", "Could not connect to the remote Orca runtime.")
	}
	defer func() { _ = conn.Close() }()
	channel, err := greet(conn, offer)
	if err != nil {
		return Reply{}, Errorf("unauthorized", "The remote Orca runtime rejected the pairing: %v", err)
	}
	request.DeviceToken = offer.DeviceToken
	reply, err := exchange(request, channel.Send, channel.Receive)
	if err != nil {
		return reply, Errorf("remote_runtime_unavailable", "%v", err)
	}
	return reply, nil
}

func greet(conn *websocket.Conn, offer Offer) (*Channel, error) {
	public, private, err := box.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	channel, err := NewChannel(conn, offer.PublicKey, private)
	if err != nil {
		return nil, err
	}
	var answer Greeting
	err = errors.Join(
		conn.WriteJSON(Greeting{Type: "e2ee_hello", PublicKey: public[:]}),
		conn.ReadJSON(&answer),
		channel.Send(Greeting{Type: "e2ee_auth", DeviceToken: offer.DeviceToken}),
		channel.Receive(&answer),
	)
	if err == nil && answer.Type != "e2ee_authenticated" {
		err = errors.New(answer.Error.Text("code"))
	}
	return channel, err
}
