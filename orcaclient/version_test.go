package orcaclient

import "testing"

func TestVetting(t *testing.T) {
	for version, want := range map[string]Vetting{
		"1.4.178-rc.2": Tested, "1.4.178-rc.1": Older, "1.4.99": Older, "1.4.178": ReadOnly, "1.4.281": ReadOnly, "1.10.0": Newer, "": Unvetted,
	} {
		if got := (Status{AppVersion: version}).Vetting(); got != want {
			t.Errorf("%q is %s, want %s", version, got, want)
		}
	}
}
