package lab

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// nobody is the id of the account and group that Linux systems keep for
// processes that should own nothing.
const nobody = 65534

// An Account is who a command or a server's sessions run as.
type Account struct {
	UID, GID int
	setpriv  string // the program that switches to it; empty for our own
}

// Self returns the account of this process.
func Self() Account {
	return Account{UID: os.Geteuid(), GID: os.Getegid()}
}

// Ordinary returns an account without privileges: our own, or nobody if we are root.
func Ordinary() (Account, error) {
	if self := Self(); !self.IsRoot() {
		return self, nil
	}
	setpriv, err := exec.LookPath("setpriv")
	if err != nil {
		return Account{}, fmt.Errorf("giving up root needs util-linux: %w", err)
	}
	return Account{UID: nobody, GID: nobody, setpriv: setpriv}, nil
}

// IsRoot reports whether permissions do not bind the account.
func (a Account) IsRoot() bool { return a.UID == 0 }

// Argv returns the command line that runs argv as the account. No process
// stays in between, so signals and exit statuses are argv's own.
func (a Account) Argv(argv ...string) []string {
	if a.setpriv == "" {
		return argv
	}
	drop := []string{a.setpriv, "--reuid", strconv.Itoa(a.UID), "--regid", strconv.Itoa(a.GID), "--clear-groups"}
	return append(drop, argv...)
}

// Own gives root and everything under it to the account.
func (a Account) Own(root string) error {
	if a.setpriv == "" {
		return nil
	}
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, a.UID, a.GID)
	})
}
