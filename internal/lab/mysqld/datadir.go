package mysqld

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"syncpipe/internal/child"
	"syncpipe/internal/lab"
)

// templating keeps two servers of this process from making the same template.
var templating sync.Mutex

// makeDataDir copies a data directory that is kept in the cache, because
// initialising one takes several times as long as starting on it.
func (f Flavour) makeDataDir(ctx context.Context, program, data string) error {
	info, err := os.Stat(program)
	if err != nil {
		return err
	}
	recipe := crc32.ChecksumIEEE(fmt.Append(nil, program, info.Size(), info.ModTime().Unix(), f.flags("")))
	template := filepath.Join(lab.CacheDir(), "datadirs", fmt.Sprintf("%s-%08x", f, recipe))
	if err := f.ensureTemplate(ctx, program, template); err != nil {
		return err
	}
	return os.CopyFS(data, os.DirFS(template))
}

func (f Flavour) ensureTemplate(ctx context.Context, program, template string) (err error) {
	templating.Lock()
	defer templating.Unlock()
	if _, err := os.Stat(template); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(template), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(template), "new-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	data := filepath.Join(scratch, "data")
	argv := slices.Concat([]string{program}, f.flags(data), []string{"--initialize-insecure"})
	if f == MariaDB {
		argv = slices.Concat([]string{"mariadb-install-db"}, f.flags(data), []string{"--skip-test-db", "--auth-root-authentication-method=socket"})
	}
	if said, err := child.Foreground(ctx, argv[0], append(argv[1:], "--tmpdir="+scratch)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", argv[0], err, said)
	}
	// auto.cnf holds the server's UUID, which each copy must draw for itself.
	if err := os.RemoveAll(filepath.Join(data, "auto.cnf")); err != nil {
		return err
	}
	if err := os.Rename(data, template); !errors.Is(err, os.ErrExist) { // another process was faster
		return err
	}
	return nil
}
