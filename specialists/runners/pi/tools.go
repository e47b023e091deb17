package pi

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
	"orca-delegate/surface/process"
)

// serveRequest answers a guard or a tool call, which may take long, in the background.
func (s *session) serveRequest(request wire.Notice) {
	ctx, cancel := context.WithCancel(context.Background())
	s.calls[request.ID] = cancel
	go func() {
		defer cancel()
		reply := wire.Command{Type: wire.Reply, ID: request.ID}
		var err error
		switch {
		case request.Type == wire.Guard:
			reply.Text, err = guard(s.launch, request.Text)
		case request.Type == wire.Call:
			reply.Text, err = s.launch.CallTool(ctx, request.Name, request.Input)
		case s.launch.BeforeTool != nil:
			s.launch.BeforeTool()
		}
		if err != nil {
			reply.Text, reply.Failed = err.Error(), true
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.calls, request.ID)
		s.send(reply)
	}()
}

// guard judges the path that a file tool received, and returns it in a form that Pi will not expand again.
func guard(launch runners.Launch, written string) (string, error) {
	if launch.MayWrite == nil {
		return "", errors.New("this specialist may not write files")
	}
	path, err := expandPath(written, launch)
	if err != nil {
		return "", err
	}
	return path, launch.MayWrite(path)
}

// expandPath makes a path absolute as Pi's file tools do. To them a leading @ is part of the name.
func expandPath(path string, launch runners.Launch) (string, error) {
	homeVariable := "HOME"
	if runtime.GOOS == "windows" {
		homeVariable = "USERPROFILE"
	}
	switch home := process.Getenv(launch.Env, homeVariable); {
	case path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/"):
		if home == "" {
			return "", fmt.Errorf("cannot expand %q without %s; give the whole path", path, homeVariable)
		}
		path = filepath.Join(home, path[1:])
	case strings.HasPrefix(path, "file://"):
		address, err := url.Parse(path)
		if err != nil || address.Host != "" && address.Host != "localhost" {
			return "", fmt.Errorf("%q is no local file; give a plain path", path)
		}
		path = address.Path
		if onDrive := strings.TrimPrefix(path, "/"); filepath.VolumeName(onDrive) != "" {
			path = onDrive
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(launch.Dir, path)
	}
	return filepath.Clean(path), nil
}
