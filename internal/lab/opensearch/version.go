package opensearch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"syncpipe/internal/lab"
)

// A Version is a release of OpenSearch.
type Version string

// The versions that can be started.
const (
	V2 Version = "2.19"
	V3 Version = "3.5"
)

func (v Version) prefix() string { return filepath.Join(lab.CacheDir(), "opensearch-"+string(v)) }

// Installed says why the version is not at hand, or returns nil.
func (v Version) Installed() error {
	for _, program := range []string{"libexec/opensearch/bin/opensearch", "lib/jvm/bin/java"} {
		if _, err := os.Stat(filepath.Join(v.prefix(), program)); err != nil {
			return fmt.Errorf("OpenSearch %s is missing; scripts/test installs it: %w", v, err)
		}
	}
	return nil
}

// modules are those that tests have a use for. Each of the others slows the start.
var modules = []string{"analysis-common", "ingest-common", "lang-painless", "mapper-extras", "parent-join", "reindex", "transport-netty4"}

// makeHome copies what a node needs, since it writes beside its programs. The
// JVM comes too: a node refuses root, whose cache may be closed to others.
func (v Version) makeHome(home string) error {
	parts := []string{"bin", "config", "lib"}
	if v != V2 {
		parts = append(parts, "agent")
	}
	for _, module := range modules {
		parts = append(parts, "modules/"+module)
	}
	var errs []error
	for _, part := range parts {
		errs = append(errs, os.CopyFS(filepath.Join(home, part), os.DirFS(filepath.Join(v.prefix(), "libexec/opensearch", part))))
	}
	for _, part := range []string{"bin", "conf", "lib"} {
		errs = append(errs, os.CopyFS(filepath.Join(home, "jvm", part), os.DirFS(filepath.Join(v.prefix(), "lib/jvm", part))))
	}
	for _, empty := range []string{"logs", "plugins", "tmp"} {
		errs = append(errs, os.Mkdir(filepath.Join(home, empty), 0o755))
	}
	return errors.Join(errs...)
}
