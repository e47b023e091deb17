package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"orca-delegate/orcaclient/orcatest/sandbox"
)

// signalGrace is how long a signalled command may take to end by itself.
const signalGrace = 3 * time.Second

func runInTab(s *settings, args []string) (err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endingSignals...)
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	box, err := sandbox.Start(s.options(dir))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	tab, err := box.NewTab(box.WorktreeID)
	if err != nil {
		return err
	}
	process, err := tab.Start(sandbox.Command{Args: args, Dir: dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	if _, cannotRun := errors.AsType[*sandbox.StartError](err); cannotRun {
		return &exitError{exitCannotRun, err}
	}
	if err != nil {
		return err
	}
	select {
	case <-process.Done():
	case received := <-signals:
		process.Signal(received)
		select {
		case <-process.Done():
		case <-time.After(signalGrace):
			return &exitError{code: 128 + int(received.(syscall.Signal))}
		}
	}
	exit, err := process.Wait()
	if err != nil {
		return err
	}
	return &exitError{code: exit.Code}
}
