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

// withTab starts a box, gives use its first tab, and ends the box with all that runs in it.
func withTab(options sandbox.Options, use func(*sandbox.Tab) error) (err error) {
	box, err := sandbox.Start(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	tab, err := box.NewTab(box.WorktreeID)
	if err != nil {
		return err
	}
	return use(tab)
}

func runInTab(s *settings, args []string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endingSignals...)
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	return withTab(s.options(dir), func(tab *sandbox.Tab) error {
		return runToItsEnd(tab, sandbox.Command{Args: args, Dir: dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, signals)
	})
}

// runToItsEnd passes a signal on, and returns the command's exit code as an exitError.
func runToItsEnd(tab *sandbox.Tab, command sandbox.Command, signals <-chan os.Signal) error {
	process, err := tab.Start(command)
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
