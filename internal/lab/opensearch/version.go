package opensearch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/lab"
)

// A Version is a release that can be started, and the name of its folder in the cache.
type Version string

// The versions of OpenSearch, and those of Elasticsearch.
const (
	V2 Version = "opensearch-2.19"
	V3 Version = "opensearch-3.5"

	ES5  Version = "elasticsearch-5.6"
	ES60 Version = "elasticsearch-6.0"
	ES6  Version = "elasticsearch-6.8"
	ES7  Version = "elasticsearch-7.17"
	ES8  Version = "elasticsearch-8.19"
	ES9  Version = "elasticsearch-9.2"
)

// Versions lists them all.
var Versions = []Version{ES5, ES60, ES6, ES7, ES8, ES9, V2, V3}

// ParsePairing reads a source and a target, as "elasticsearch-7.17,opensearch-3.5".
func ParsePairing(text string) (source, target Version, err error) {
	first, second, _ := strings.Cut(text, ",")
	source, target = Version(first), Version(second)
	if !slices.Contains(Versions, source) || !slices.Contains(Versions, target) {
		return "", "", fmt.Errorf("%q is not SOURCE,TARGET, each one of %v", text, Versions)
	}
	return source, target, nil
}

func (v Version) isOpenSearch() bool { return Release(v).IsOpenSearch() }

func (v Version) since(number string) bool { return Release(v).Since(number) }

// serverDir holds bin, config, lib and modules.
func (v Version) serverDir() string {
	if v.isOpenSearch() {
		return filepath.Join(lab.CacheDir(), string(v), "libexec/opensearch")
	}
	return filepath.Join(lab.CacheDir(), string(v))
}

func (v Version) javaDir() string {
	switch {
	case v.isOpenSearch():
		return filepath.Join(lab.CacheDir(), string(v), "lib/jvm")
	case v.since("8"):
		return filepath.Join(lab.CacheDir(), "jdk-21/lib/jvm")
	}
	return filepath.Join(lab.CacheDir(), "jdk-8/jre")
}

// Installed says why the version is not at hand, or returns nil.
func (v Version) Installed() error {
	for _, part := range []string{filepath.Join(v.serverDir(), "lib"), filepath.Join(v.javaDir(), "bin/java")} {
		if _, err := os.Stat(part); err != nil {
			return fmt.Errorf("%s is missing; scripts/test installs it: %w", v, err)
		}
	}
	return nil
}
