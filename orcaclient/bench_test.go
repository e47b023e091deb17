//go:build unix

package orcaclient_test

import (
	"testing"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
)

// BenchmarkCall lists terminals over each transport, and through the executable with the WebSocket's pairing code.
func BenchmarkCall(b *testing.B) {
	home := b.TempDir()
	box := orcatest.Start(b, orcatest.Options{})
	box.NewTab(b)
	list := func(name string, orca *orcaclient.Client) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := orca.ListTerminals(b.Context(), "")
				succeeds(b, err)
			}
		})
	}
	for _, transport := range transports() {
		list(string(transport), connect(b, box, home, transport))
	}
	list("cli-paired", open(b, orcaclient.Options{
		Env: append(box.Env, "ORCA_DELEGATE_TRANSPORT=cli"), Command: box.CLI, Home: home, PairingCode: box.PairingCode(),
	}))
}

func BenchmarkOpen(b *testing.B) {
	box := orcatest.Start(b, orcatest.Options{})
	opts := orcaclient.Options{Env: box.Env, Command: box.CLI}
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			opts.Home = b.TempDir()
			succeeds(b, open(b, opts).Require())
		}
	})
	b.Run("warm", func(b *testing.B) {
		opts.Home = b.TempDir()
		open(b, opts)
		for b.Loop() {
			_, err := orcaclient.Open(b.Context(), opts)
			succeeds(b, err)
		}
	})
}
