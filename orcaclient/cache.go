package orcaclient

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// digestFormat is part of the cache's address, so that two versions of this program never share one.
const digestFormat = 1

// digest is all that a call needs to know of Orca, small enough to read on every start.
type digest struct {
	Discovered bool              `json:"discovered"`
	PreGuide   bool              `json:"preGuide,omitempty"`   // the executable has no `skills get`
	AppVersion string            `json:"appVersion,omitempty"` // of the local runtime when the rest was fetched
	Commands   map[string]string `json:"commands,omitempty"`   // each command's flags, parted by spaces
	Runtime    runtimeFacts      `json:"runtime,omitzero"`
}

// runtimeFacts hold until Orca restarts.
type runtimeFacts struct {
	Status
	Published string `json:"published"` // the id in the local runtime file at the time, if there was one
	Socket    bool   `json:"socket"`
}

// cache is one executable's folder. All of it can be fetched again, so nothing is synced.
type cache struct{ dir string }

const digestFile = "digest.json"

// digest takes a missing or damaged file for a cold cache.
func (c cache) digest() digest {
	var known digest
	if !c.load(digestFile, &known) {
		return digest{}
	}
	return known
}

func (c cache) load(name string, into any) bool {
	data, err := robustio.ReadFile(filepath.Join(c.dir, name))
	return err == nil && json.Unmarshal(data, into) == nil
}

func (c cache) store(name string, value any) error {
	if err := c.replace(name, value); err != nil {
		return unwritable(err)
	}
	return nil
}

func (c cache) replace(name string, value any) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(c.dir, "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // gone once renamed
	if err := errors.Join(json.NewEncoder(file).Encode(value), file.Close()); err != nil {
		return err
	}
	return robustio.Rename(file.Name(), filepath.Join(c.dir, name))
}
