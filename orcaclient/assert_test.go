package orcaclient_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts/problem"
)

func newID() string { return orcaclient.NewRequestID() }

func open(t testing.TB, opts orcaclient.Options) *orcaclient.Client {
	t.Helper()
	orca, err := orcaclient.Open(t.Context(), opts)
	succeeds(t, err)
	t.Cleanup(orca.Close)
	return orca
}

func succeeds(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s, %s: %v", orcaclient.OutcomeOf(err), orcaclient.CodeOf(err), err)
	}
}

func fails(t testing.TB, err error, outcome orcaclient.Outcome, code string) {
	t.Helper()
	if orcaclient.OutcomeOf(err) != outcome || orcaclient.CodeOf(err) != code {
		t.Fatalf("got %q, %q (%v); want %q, %q", orcaclient.OutcomeOf(err), orcaclient.CodeOf(err), err, outcome, code)
	}
	if _, ok := errors.AsType[*problem.Problem](err); !ok {
		t.Fatalf("%v carries no problem", err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in:\n%s", part, text)
	}
}
