package rsync

import (
	"path"
	"strings"

	"syncpipe/internal/files"
)

// AbsentName is a name that no source has. Listing "./" and then it makes rsync
// send the top directory without what that holds, as "." would.
const AbsentName = ".syncpipe-no-such-entry-5d1c7e"

// asPattern spells a name as a pattern that matches it. rsync doubles some
// backslashes in an entry and not others, so a range stands in for them.
var asPattern = strings.NewReplacer(`\`, "[Z-^]", "*", `\*`, "?", `\?`, "[", `\[`)

// NeedsStandIn reports whether ListFrom adds a pattern for a path, as an entry
// that the source lacks. When pulling, rsync takes each entry for a pattern of
// what it may be sent, and gives up on a name that its own entry doesn't match.
func NeedsStandIn(s files.Source, path string) bool {
	hasWildcard := strings.ContainsAny(path, "*?[")
	return s.Remote() && (hasWildcard && strings.Contains(path, `\`) || strings.Contains(path, `\]`))
}

// ListFrom returns the call with paths of a source as its list of files. A path
// with a trailing slash also lists what the directory holds.
func (call Call) ListFrom(s files.Source, paths []string) Call {
	// Without something in front, rsync drops an entry that starts with '#' or ';'.
	lead := "/"
	call.From = s.Base
	if module, below, _ := strings.Cut(path.Clean(s.Base.Path), "/"); s.Daemon() && below != "" {
		// A 3.5.0 daemon outside a chroot opens listed files from the module's
		// top, wherever SRC points. After "/./" starts the part that is sent.
		call.From.Path, lead = module+"/", "/"+below+"/./"
	}
	if s.Top == files.Root || s.ImpliesRoot {
		// This sends the top directory's mode and time too.
		lead += "./"
		if lead == "/./" {
			lead = "./"
		}
	}
	entries := make([]string, 0, len(paths))
	for _, p := range paths {
		if p == files.Root {
			p = AbsentName
		}
		entries = append(entries, lead+p)
		if NeedsStandIn(s, p) {
			entries = append(entries, lead+asPattern.Replace(p))
		}
	}
	return call.List(entries)
}
