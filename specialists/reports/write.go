package reports

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// partialSuffix marks a file that is still being written.
const partialSuffix = ".partial"

// Digest returns the digest of a text, in the form that reports use.
func Digest(text string) string {
	file, _ := copyDigesting(io.Discard, strings.NewReader(text)) // neither side can fail
	return file.Digest
}

func copyDigesting(to io.Writer, from io.Reader) (File, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(hash, to), from)
	return File{Bytes: size, Digest: fmt.Sprintf("sha256:%x", hash.Sum(nil))}, err
}

func digestFile(path string, content io.Writer) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	read, err := copyDigesting(content, file)
	return read.Digest, err
}

// writeNew writes a file that must not exist yet, and syncs it.
func writeNew(path string, content io.Reader, mode fs.FileMode) (File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return File{}, err
	}
	written, err := copyDigesting(file, content)
	return written, cmp.Or(err, file.Sync(), file.Close())
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be synced there
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return cmp.Or(folder.Sync(), folder.Close())
}

// copyItem copies a file below dest. The copy appears whole or not at all, and never in place of another file.
func copyItem(from item, dest string) (File, error) {
	root, err := os.OpenRoot(from.folder)
	if err != nil {
		return File{}, err
	}
	defer root.Close() //nolint:errcheck // only read
	// The root holds even if the file has become a link since it was chosen, and a pipe cannot block us.
	source, err := root.OpenFile(from.source, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return File{}, err
	}
	defer source.Close() //nolint:errcheck // only read
	info, err := source.Stat()
	if err != nil {
		return File{}, err
	}
	if !info.Mode().IsRegular() {
		return File{}, errors.New(notRegular)
	}
	target := filepath.Join(dest, filepath.FromSlash(from.name))
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return File{}, err
	}
	pending := filepath.Join(filepath.Dir(target), rand.Text()+partialSuffix)
	defer os.Remove(pending) //nolint:errcheck // the copy has its own name by then
	copied, err := writeNew(pending, io.LimitReader(source, info.Size()), 0o600|info.Mode()&0o100)
	if err != nil {
		return File{}, err
	}
	copied.Path = from.name
	if copied.Copy, err = publish(pending, target, copied.Digest); err != nil {
		return File{}, err
	}
	return copied, syncFolder(filepath.Dir(target))
}

// publish gives pending the first free name of target, target_1 and so on, or finds the same content under one.
func publish(pending, target, digest string) (string, error) {
	extension := filepath.Ext(target)
	name := target
	for n := 1; ; n++ {
		// Unlike a rename, a link fails when the name is taken.
		err := os.Link(pending, name)
		info, absent := os.Lstat(name)
		switch {
		case err == nil:
			return name, nil
		case absent != nil: // a file system without links
			return name, os.Rename(pending, name)
		case info.Mode().IsRegular():
			if existing, _ := digestFile(name, io.Discard); existing == digest {
				return name, nil
			}
		}
		name = fmt.Sprintf("%s_%d%s", strings.TrimSuffix(target, extension), n, extension)
	}
}
