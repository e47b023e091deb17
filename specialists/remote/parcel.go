package remote

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
)

const (
	// protocol is in the envoy's greeting and in each subject, so that two versions never misread each other.
	protocol      = "orca-delegate-1"
	subjectFormat = protocol + " parcel %s part %d of %d"
	partSize      = 48 << 10 // Orca relays 64 KiB a message, envelope included
	// Orca passes on all waiting mail in one frame. The other Orca takes none over 1 MiB, sealed, and the relay then
	// stays jammed. So few parts are on their way at once, with room for those of a host that was killed.
	partsInFlight = 4
	maxParcel     = 256 << 20
)

// parcel is one thing that home and the envoy tell each other. Exactly one field is set.
type parcel struct {
	Order   *order   `json:"order,omitempty"`
	Cancel  bool     `json:"cancel,omitempty"`
	Started *started `json:"started,omitempty"`
	Person  *string  `json:"person,omitempty"` // what waits for a person in the agent's tab; empty once nothing does
	Outcome *outcome `json:"outcome,omitempty"`
}

// order is an assignment for the envoy's specialist.
type order struct {
	Name, Runner   string
	Preface, Brief string
	Charter        specialists.Charter
	Write          []string
	Settings       specialists.Settings
	CostLimit      float64
}

type started struct {
	runners.Started
	Agent specialists.Pane
}

// outcome is the report as it was stored over there, with its whole text and the content of its files.
type outcome struct {
	Report  reports.Report
	Earlier string
	Files   map[string][]byte
	Agent   specialists.Pane
}

// split cuts a parcel into messages. The same parcel under the same name gives the same messages,
// so one that is sent twice arrives once.
func (p parcel) split(name string) ([]orcaclient.MailRequest, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	if err := cmp.Or(json.NewEncoder(compressor).Encode(p), compressor.Close()); err != nil {
		return nil, err
	}
	parts := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, packed.Bytes()), partSize))
	mail := make([]orcaclient.MailRequest, len(parts))
	for i, part := range parts {
		mail[i] = orcaclient.MailRequest{RequestID: orcaclient.NewRequestID(), Subject: fmt.Sprintf(subjectFormat, name, i+1, len(parts)), Body: string(part)}
	}
	return mail, nil
}

// assembler joins messages into parcels, by name and part.
type assembler map[string]map[int]string

// add returns a parcel with its last missing part, and nil for any other message.
func (a assembler) add(message orcaclient.Message) (*parcel, error) {
	var name string
	var part, count int
	if _, err := fmt.Sscanf(message.Subject, subjectFormat, &name, &part, &count); err != nil {
		return nil, nil
	}
	if a[name] == nil {
		a[name] = map[int]string{}
	}
	if _, known := a[name][part]; known {
		return nil, nil
	}
	if a[name][part] = message.Body; len(a[name]) != count {
		return nil, nil
	}
	var text strings.Builder
	for part := 1; part <= count; part++ {
		text.WriteString(a[name][part])
	}
	var whole parcel
	content, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text.String())))
	var encoded []byte
	if err == nil {
		encoded, err = io.ReadAll(io.LimitReader(content, maxParcel)) // reading to the end checks gzip's sum
	}
	if err = cmp.Or(err, json.Unmarshal(encoded, &whole)); err != nil {
		return nil, fmt.Errorf("the %s arrived damaged: %w", name, err)
	}
	return &whole, nil
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
