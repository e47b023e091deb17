package pi

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

//go:embed specialist.ts
var extension []byte

// installExtension puts the extension in folder and returns its path.
// The path changes only with the content, because Pi caches the transpiled code under it.
func installExtension(folder string) (string, error) {
	digest := sha256.Sum256(extension)
	path := filepath.Join(folder, fmt.Sprintf("pi-%x", digest[:8]), "orca-specialist.ts")
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, extension) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(extension)
	if err := errors.Join(err, draft.Close()); err != nil {
		return "", err
	}
	return path, robustio.Rename(draft.Name(), path)
}
