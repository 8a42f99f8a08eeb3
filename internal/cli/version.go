package cli

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// scripts/install and scripts/release set these through the linker.
var version, commit string

// versionString falls back on what go build and go install note of the checkout.
func versionString() string {
	var noted, revision string
	if info, ok := debug.ReadBuildInfo(); ok {
		noted = strings.TrimPrefix(info.Main.Version, "v")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value
			}
		}
	}
	hash := cmp.Or(commit, revision, "unknown")
	return cmp.Or(version, noted) + ", commit " + hash[:min(len(hash), 12)]
}
