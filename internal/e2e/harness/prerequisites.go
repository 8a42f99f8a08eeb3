package harness

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"syncpipe/internal/lab"
)

// Probe says why the prerequisite is not at hand, or returns nil.
func Probe(prerequisite string) error {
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

// MaySkip is false in CI, where a skip would pass unseen.
func MaySkip() bool { return os.Getenv("CI") != "true" }

// Need skips the test unless it has the prerequisite: root, fuse or a program.
func Need(t *testing.T, prerequisite string) {
	t.Helper()
	SkipOn(t, Probe(prerequisite))
}

// SkipOn ends the test if err tells of a missing prerequisite.
func SkipOn(t *testing.T, err error) {
	t.Helper()
	switch {
	case err == nil:
	case MaySkip():
		t.Skip(err)
	default:
		t.Fatalf("CI must run every test: %v", err)
	}
}

// ForEachAccount runs test as root and as an ordinary user, side by side.
func ForEachAccount(t *testing.T, test func(*testing.T, lab.Account)) {
	t.Run("root", func(t *testing.T) {
		t.Parallel()
		Need(t, "root")
		test(t, lab.Self())
	})
	t.Run("user", func(t *testing.T) {
		t.Parallel()
		account, err := lab.Ordinary()
		SkipOn(t, err)
		test(t, account)
	})
}
