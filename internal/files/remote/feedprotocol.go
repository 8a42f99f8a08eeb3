package remote

import (
	"strings"

	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/watch"
)

const (
	// feedArg after FarSideArg makes the far side watch. It has a session and a protocol of its own, since it outlasts every scan.
	feedArg      = "watch"
	feedGreeting = "syncpipe find-diff watch protocol "
	feedVersion  = "2"
	// maxFeedMessage is room for a batch of the longest paths.
	maxFeedMessage = 8 << 20
)

type feedConn = duplex.Conn[feedQuestion, feedAnswer]

// A feedQuestion has one of its fields set. They are handled in order, so
// the answer to CatchUp comes behind the changes that it vouches for.
type feedQuestion struct {
	// The near side asks these. Open comes first.
	Open    []watch.Root
	CatchUp bool
	Mounts  *mountsQuestion

	// The far side makes the calls of a watch.Listener. Only Changed and Skips have an answer.
	Changed []watch.Change
	Skips   *skipsQuestion
	Blind   *blindQuestion
	Gap     string
	Warn    string
}

// A mountsQuestion has the arguments of watch.ReadMounts.
type mountsQuestion struct {
	Root   watch.Root
	Before watch.Mounts
}

type skipsQuestion struct {
	Root int
	Dirs []string
}

type blindQuestion struct {
	Root      int
	Path, Why string
}

type feedAnswer struct {
	Err    *listing.Error
	Skips  []bool
	Mounts watch.Mounts
}

// checkWatched demands paths that lie within one of so many roots.
func checkWatched(roots, root int, paths ...string) error {
	if root < 0 || root >= roots {
		return garbled("a change in no root")
	}
	for _, path := range paths {
		if path == "." {
			continue
		}
		for name := range strings.SplitSeq(path, "/") {
			if checkNames([]string{name}, listing.Span{}) != nil {
				return garbled("the path %.60q", path)
			}
		}
	}
	return nil
}
