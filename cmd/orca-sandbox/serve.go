package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"orca-delegate/orcaclient/orcatest/simulator"
)

var endingSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

func newServeCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the stand-in's runtime in ORCA_USER_DATA_PATH until it is interrupted",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// In a tab of a real Orca this variable names the user's own data, which must stay as it is.
			userData := os.Getenv("ORCA_USER_DATA_PATH")
			if entries, err := os.ReadDir(userData); err != nil || len(entries) > 0 {
				return usageError("set ORCA_USER_DATA_PATH to an empty folder")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), endingSignals...)
			defer stop()
			return simulator.Serve(ctx, simulator.Config{UserData: userData, Version: simulator.Version(s.orca), Window: s.window, Profiles: s.profiles})
		},
	}
}
