package compare

import (
	"os"
	"path/filepath"
	"testing"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
)

// An ordinary user's copy has other owners than its source, and must still match.
func TestDigestsMatchOnlyWhereNothingDiffers(t *testing.T) {
	for _, user := range []tree.User{{}, {UID: 1, GID: 1, Groups: []int{2}}} {
		lister := &listing.Lister{Transfer: files.Archive(), Scope: &scan.Scope{}, WantsUpdates: true, User: user}
		for n := range uint32(4 * 4 * 4 * 4) {
			source := listing.Item{Name: "a", UID: n & 3, GID: n >> 2 & 3}
			target := listing.Item{Name: "a", UID: n >> 4 & 3, GID: n >> 6}
			match := lister.Digest(files.Root, []listing.Item{source}, false).Hash == lister.Digest(files.Root, []listing.Item{target}, true).Hash
			differs := appendAttributeDifferences(nil, new(source.Entry()), new(target.Entry()), lister) != nil

			groupOfACopy := target.GID == user.GID || target.GID == source.GID && user.InGroup(source.GID)
			isCopy := !differs && (user.IsRoot() || target.UID == user.UID && groupOfACopy)
			if differs && match || isCopy && !match {
				t.Errorf("as %v, %d:%d and %d:%d: equal digests is %v", user, source.UID, source.GID, target.UID, target.GID, match)
			}
		}
	}
}

func TestOptionsServeASecondScan(t *testing.T) {
	source := t.TempDir()
	if err := os.WriteFile(filepath.Join(source, "a"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	// The target lies inside the source, so the scan needs a rule of its own.
	job, err := files.ParseJob([]string{source + "/", source + "/copy"}, false)
	if err != nil {
		t.Fatal(err)
	}
	options := scan.Options{Job: job, Transfer: files.Archive()}
	if err := options.Rules.Add(false, "*.tmp"); err != nil {
		t.Fatal(err)
	}
	before := options.Rules.ForRsync()
	for range 2 {
		var got tally
		err := Run(t.Context(), options, remote.Settings{}, &got)
		if err != nil || got.other.Load() != 2 || options.Rules.ForRsync() != before {
			t.Errorf("reported %d, left the rules %q: %v", got.other.Load(), options.Rules.ForRsync(), err)
		}
	}
}
