//go:build !faults

package receipts

import "time"

// guarded makes one write to the journal. A build with the tag faults can break it.
func guarded(_ string, content []byte, write func([]byte) error) error { return write(content) }

func clock() time.Time { return time.Now() }
