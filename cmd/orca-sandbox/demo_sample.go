package main

import (
	"fmt"
	"os"
	"os/exec"
	"testing/fstest"
)

// writeSample makes a small project in a new folder: a Git repository, or a plain folder where there is no Git.
func writeSample(dir string) error {
	err := os.CopyFS(dir, fstest.MapFS{
		"README.md":          {Data: []byte("# shop\n\nA sample web shop. `auth/` signs customers in.\n")},
		"auth/login.py":      {Data: []byte(sampleLogin)},
		"auth/session.py":    {Data: []byte(sampleSession)},
		"tests/test_auth.py": {Data: []byte(sampleTest)},
	})
	if _, noGit := exec.LookPath("git"); err != nil || noGit != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"add", "."},
		{"-c", "user.name=Demo", "-c", "user.email=demo@example.com", "commit", "--quiet", "--message", "Add the shop"},
	} {
		git := exec.Command("git", args...)
		// The user's hooks, signing key and GIT_DIR have no part in a scratch repository.
		git.Dir, git.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
		if output, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("make the sample repository: %w\n%s", err, output)
		}
	}
	return nil
}

const sampleLogin = `from auth import session


def login(users, name, password):
    user = users.get(name)
    if user is None or not user.has_password(password):
        return None
    return session.start(name)
`

const sampleSession = `import secrets
import time

LIFETIME = 3600
sessions = {}


def start(name):
    token = secrets.token_hex(16)
    sessions[token] = (name, time.time() + LIFETIME)
    return token


def whose(token):
    name, expires = sessions.get(token, (None, 0))
    return name
`

const sampleTest = `from auth import login, session


def test_an_unknown_user_is_refused():
    assert login.login({}, "guest", "secret") is None


def test_a_session_names_its_user():
    assert session.whose(session.start("guest")) == "guest"
`
