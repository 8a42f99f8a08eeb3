package e2e

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/lab"
)

// probe says why the prerequisite is not at hand, or returns nil.
func probe(prerequisite string) error {
	switch prerequisite {
	case "root":
		if !lab.Self().IsRoot() {
			return errors.New("not running as root")
		}
		return nil
	case "fuse":
		device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
		if err != nil {
			return err
		}
		return device.Close()
	case "unshare":
		return exec.Command("unshare", "-m", "true").Run() // a container may forbid it
	case "sshd":
		_, err := lab.FindSSHD()
		return err
	default:
		_, err := exec.LookPath(prerequisite)
		return err
	}
}

// maySkip is false in CI, where a skip would pass unseen.
func maySkip() bool { return os.Getenv("CI") != "true" }

func cmdNeed(ts *testscript.TestScript, prerequisites []string) {
	for _, prerequisite := range prerequisites {
		if err := probe(prerequisite); err != nil {
			scenarioOf(ts).lacks(ts, err)
		}
	}
}

// lacks ends the scenario for want of a prerequisite.
func (s *scenario) lacks(ts *testscript.TestScript, why error) {
	if maySkip() {
		s.t.Skip(why)
	}
	ts.Fatalf("CI must run every test: %v", why)
}

func need(t *testing.T, prerequisite string) {
	t.Helper()
	skipOn(t, probe(prerequisite))
}

// skipOn ends the test if err tells of a missing prerequisite.
func skipOn(t *testing.T, err error) {
	t.Helper()
	switch {
	case err == nil:
	case maySkip():
		t.Skip(err)
	default:
		t.Fatalf("CI must run every test: %v", err)
	}
}

// forEachAccount runs test as root and as an ordinary user, side by side.
func forEachAccount(t *testing.T, test func(*testing.T, lab.Account)) {
	t.Run("root", func(t *testing.T) {
		t.Parallel()
		need(t, "root")
		test(t, lab.Self())
	})
	t.Run("user", func(t *testing.T) {
		t.Parallel()
		account, err := lab.Ordinary()
		skipOn(t, err)
		test(t, account)
	})
}
