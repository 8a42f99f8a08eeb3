package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// An Rsyncd is an rsync daemon with one writable module.
type Rsyncd struct {
	*Server
	URL string // the module, without a trailing slash
}

const rsyncdConfig = `use chroot = no
munge symlinks = no
numeric ids = yes
reverse lookup = no
log file = %[1]s/log
[lab]
path = %[2]s
read only = no
`

// StartRsyncd starts a daemon that keeps its files in dir, which it creates,
// and reads and writes the tree at root as the account.
func StartRsyncd(ctx context.Context, dir, root string, account Account) (*Rsyncd, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	text := fmt.Sprintf(rsyncdConfig, dir, root)
	if Self().IsRoot() {
		// Left alone, root's daemon serves as nobody; anyone else's refuses these lines.
		text += fmt.Sprintf("uid = %d\ngid = %d\n", account.UID, account.GID)
	}
	config := filepath.Join(dir, "rsyncd.conf")
	if err := os.WriteFile(config, []byte(text), 0o644); err != nil {
		return nil, err
	}
	server, err := Serve(ctx, filepath.Join(dir, "log"), func(port string) []string {
		return []string{"rsync", "--daemon", "--no-detach", "--address", Loopback, "--port", port, "--config", config}
	})
	if err != nil {
		return nil, fmt.Errorf("rsync daemon: %w", err)
	}
	return &Rsyncd{Server: server, URL: fmt.Sprintf("rsync://%s:%d/lab", Loopback, server.Port)}, nil
}
