package sandbox

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// startReaper starts the process that cleans up after the box. It acts when its stdin closes,
// so it does so even if this process is killed.
func (b *Box) startReaper() (err error) {
	reaper := exec.Command(b.options.Program, "reap", b.dir)
	reaper.Dir = filepath.Dir(b.dir)
	detach(reaper)
	if b.lifeline, err = reaper.StdinPipe(); err != nil {
		return err
	}
	if err := reaper.Start(); err != nil {
		return err
	}
	b.reaper = reaper
	return nil
}

// Reap waits for stdin to close, then ends the processes of the box in dir and removes it.
func Reap(dir string) error {
	if !strings.HasPrefix(filepath.Base(dir), dirPrefix) {
		return fmt.Errorf("%s is not a sandbox's folder", dir)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	if err := endProcesses(userDataIn(dir)); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
