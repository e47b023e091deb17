package wire

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/uuid"
)

// Metadata is the content of orca-runtime.json.
type Metadata struct {
	RuntimeID  string      `json:"runtimeId"`
	PID        int         `json:"pid"`
	Transports []Transport `json:"transports"`
	AuthToken  string      `json:"authToken"`
	StartedAt  int64       `json:"startedAt"`
}

// Transport is one way to reach a runtime.
type Transport struct {
	Kind     string `json:"kind"`
	Endpoint string `json:"endpoint"`
}

// MetadataPath returns where a runtime publishes its Metadata.
func MetadataPath(userData string) string { return filepath.Join(userData, "orca-runtime.json") }

// ReadMetadata reads what the runtime in userData has published.
func ReadMetadata(userData string) (Metadata, error) {
	var metadata Metadata
	data, err := os.ReadFile(MetadataPath(userData))
	if err != nil || json.Unmarshal(data, &metadata) != nil || len(metadata.Transports) == 0 {
		return metadata, Errorf("runtime_unavailable", "Could not read Orca runtime metadata at %s. Start Orca first.", MetadataPath(userData))
	}
	return metadata, nil
}

// CallLocal makes one call on the local socket of the runtime in userData.
func CallLocal(userData string, request Request) (Reply, error) {
	metadata, err := ReadMetadata(userData)
	if err != nil {
		return Reply{}, err
	}
	conn, err := dialLocal(metadata.Transports[0].Endpoint)
	if err != nil {
		return Reply{}, Errorf("runtime_unavailable", "Could not connect to the running Orca app.")
	}
	defer func() { _ = conn.Close() }()
	request.AuthToken = metadata.AuthToken
	return exchange(request, json.NewEncoder(conn).Encode, json.NewDecoder(conn).Decode)
}

// exchange sends a request and returns the first reply that is no keepalive.
func exchange(request Request, send, receive func(any) error) (Reply, error) {
	request.ID = uuid.NewString()
	// A runtime may refuse a long request before it has all of it, so its reply counts even if sending fails.
	_ = send(request)
	for {
		var reply Reply
		if receive(&reply) != nil {
			return Reply{}, Errorf("runtime_unavailable", "The Orca runtime closed the connection before responding.")
		}
		if reply.ID != "" {
			return reply, nil
		}
	}
}
