package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"orca-delegate/receipts"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
)

func checkJournal(c *specialists.Coordinator) []finding {
	dir := c.Journal.Path()
	if err := tryWriting(dir); err != nil {
		return []finding{failing("journal", fmt.Errorf("cannot write in %s: %w", dir, err), "free some space, fix the permissions, or set ORCA_DELEGATE_HOME")}
	}
	checks := []finding{passed("journal", "%s can be written, in format %d", dir, receipts.Format)}
	// Windows keeps a user's folder private by other means than these bits.
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		checks = append(checks, finding{"journal", checkFailed, "other users may read the briefs and reports in it", "chmod 700 " + shellWord(dir)})
	}
	return append(checks, checkRecords(c)...)
}

// tryWriting leaves nothing behind, so it tries the nearest folder that exists.
func tryWriting(dir string) error {
	probe, err := os.CreateTemp(dir, ".doctor-")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return tryWriting(filepath.Dir(dir))
	} else if err != nil {
		return err
	}
	_, err = probe.WriteString("a full disk refuses only this\n")
	return errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}

// checkRecords reads each specialist apart, so that one damaged log does not hide the next.
func checkRecords(c *specialists.Coordinator) (checks []finding) {
	const restore = "restore that file from a backup, or remove its damaged line"
	ids, err := receipts.Names(c.Journal.Path("specialists"))
	if err != nil {
		return []finding{failing("records", err, "fix the permissions")}
	}
	for _, id := range ids {
		d, err := specialists.FolderOf(c.Journal, id).Read()
		for number := 1; err == nil && number < d.Last().Number; number++ {
			_, err = d.Assignment(number)
		}
		if _, unreadable := errors.AsType[*problem.Problem](err); unreadable {
			checks = append(checks, failing("records", err, restore))
		} else if err == nil && d.Next() != nil { // any other error is a folder in which nothing was ever recorded
			if concern := d.Concern(d.Next()); concern != nil && concern.Kind == problem.KindUnknown {
				check := failing("operations", concern.Problem, "")
				check.Fix = "in " + d.Owner.Checkout + ": " + check.Fix
				checks = append(checks, check)
			}
		}
	}
	if len(checks) == 0 {
		return []finding{passed("records", "no damaged log and no unknown operation; specialists: %d", len(ids))}
	}
	return checks
}
