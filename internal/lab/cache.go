package lab

import (
	"cmp"
	"os"
	"path/filepath"
)

// CacheDir is where scripts/test installs what the system lacks.
func CacheDir() string {
	shared := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return cmp.Or(os.Getenv("SYNCPIPE_CACHE"), filepath.Join(shared, "syncpipe"))
}
