package orcaclient

import "github.com/Masterminds/semver/v3"

// The range of Orca that this package was written against.
const (
	VersionRun  = "1.4.178-rc.2" // the conformance suite passes on it
	VersionRead = "1.4.281"      // roughly the newest whose source was read
)

// Vetting says how much is known of a version. Features are detected; what a call does in a corner cannot be.
type Vetting string

// The degrees of vetting.
const (
	Tested   Vetting = "tested"
	ReadOnly Vetting = "read"
	Older    Vetting = "older"
	Newer    Vetting = "newer"
	Unvetted Vetting = "unknown"
)

// Vetting places the runtime's version against VersionRun and VersionRead.
func (s Status) Vetting() Vetting {
	version, err := semver.NewVersion(s.AppVersion)
	if err != nil {
		return Unvetted
	}
	switch order := version.Compare(semver.MustParse(VersionRun)); {
	case order == 0:
		return Tested
	case order < 0:
		return Older
	case version.GreaterThan(semver.MustParse(VersionRead)):
		return Newer
	}
	return ReadOnly
}
