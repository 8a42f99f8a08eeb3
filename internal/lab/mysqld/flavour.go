package mysqld

import (
	"fmt"
	"os/exec"
	"path/filepath"

	"syncpipe/internal/lab"
)

// A Flavour is MariaDB or a release of MySQL.
type Flavour string

// The flavours that can be started.
const (
	MariaDB Flavour = "mariadb"
	MySQL57 Flavour = "5.7"
	MySQL84 Flavour = "8.4"
	MySQL96 Flavour = "9.6"
)

func (f Flavour) prefix() string { return filepath.Join(lab.CacheDir(), "mysql-"+string(f)) }

// Program returns the path of the server, or why it is not at hand.
func (f Flavour) Program() (string, error) {
	candidates := []string{filepath.Join(f.prefix(), "bin", "mysqld")}
	if f == MariaDB {
		candidates = []string{"mariadbd", "/usr/sbin/mariadbd"}
	}
	return firstProgram(candidates...)
}

// Client returns the path of a command-line client that suits the flavour.
func (f Flavour) Client() (string, error) {
	if f == MariaDB {
		return firstProgram("mariadb", "mysql")
	}
	return firstProgram(filepath.Join(f.prefix(), "bin", "mysql"), filepath.Join(MySQL84.prefix(), "bin", "mysql"), "mysql", "mariadb")
}

func firstProgram(candidates ...string) (string, error) {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is missing; scripts/test installs it", candidates[0])
}

// flags trade durability for a quick start and a quiet idle. A commit still
// survives the death of the server, though not of the machine.
func (f Flavour) flags(data string) []string {
	flags := []string{
		"--no-defaults", "--datadir=" + data, "--skip-name-resolve", "--performance-schema=OFF",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=0", "--innodb-use-native-aio=0",
		"--innodb-flush-method=nosync", "--innodb-file-per-table=0", "--innodb-stats-persistent=0",
		"--innodb-buffer-pool-load-at-startup=0", "--innodb-buffer-pool-dump-at-shutdown=0", "--innodb-purge-threads=1",
	}
	if lab.Self().IsRoot() {
		flags = append(flags, "--user=root")
	}
	switch f {
	case MariaDB:
		return append(flags, "--innodb-log-file-size=32M", "--debug-no-sync")
	case MySQL57:
		return append(flags, "--innodb-log-file-size=16M", "--sync-frm=0", "--lc-messages-dir="+filepath.Join(f.prefix(), "share", "mysql"))
	default:
		return append(flags, "--innodb-redo-log-capacity=32M", "--innodb-log-writer-threads=OFF", "--skip-log-bin", "--loose-mysqlx=OFF")
	}
}
