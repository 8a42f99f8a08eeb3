package opensearch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// modules are those that tests have a use for. Each of the others slows the start.
var modules = []string{"analysis-common", "ingest-common", "lang-painless", "mapper-extras", "parent-join", "reindex", "transport-netty4"}

// makeHome copies what a node needs, since it writes beside its programs. The
// JVM comes too: a node refuses root, whose cache may be closed to others.
func (v Version) makeHome(home string, secure bool) error {
	parts := []string{"agent", "bin", "config", "lib"}
	for _, module := range modules {
		parts = append(parts, "modules/"+module)
	}
	if secure || v.since("8") { // whose launcher insists on them
		parts = append(parts, "modules/apm", "modules/x-pack-core", "modules/x-pack-security")
	}
	errs := []error{
		copyParts(home, v.serverDir(), parts),
		copyParts(filepath.Join(home, "jvm"), v.javaDir(), []string{"bin", "conf", "lib"}),
	}
	for _, empty := range []string{"logs", "plugins", "tmp"} {
		errs = append(errs, os.Mkdir(filepath.Join(home, empty), 0o755))
	}
	if secure {
		errs = append(errs, addSuperuser(home))
	}
	return errors.Join(errs...)
}

// copyParts passes over the folders that this version doesn't have.
func copyParts(to, from string, parts []string) error {
	for _, part := range parts {
		if _, err := os.Stat(filepath.Join(from, part)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.CopyFS(filepath.Join(to, part), os.DirFS(filepath.Join(from, part))); err != nil {
			return err
		}
	}
	return nil
}
