package rsyncscan

import (
	"context"
	"slices"
	"strings"

	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/wire"
)

// Under --compare-dest, a dry run calls a file unchanged if that directory has it right, whatever
// the target has in its place. A real run removes what the target has. So a second dry run, without
// the option, looks for such stale copies, and copying them is what makes rsync remove them.

func isCompareDest(arg string) bool { return strings.HasPrefix(arg, "--compare-dest=") }

// noteReported keeps the search for stale copies from reporting a path again.
func (r *dryRun) noteReported(path string) error {
	if r.staleNotes == nil {
		return nil
	}
	return r.staleNotes.Add([]byte(path), nil)
}

// findStaleCopies reports the target's entries that differ from the source's, and that the first run has passed.
func (r *dryRun) findStaleCopies(ctx context.Context) error {
	call := r.call
	call.Args = slices.DeleteFunc(slices.Clone(call.Args), isCompareDest)
	call.Args = append(call.Args, "--existing", "--force", "--no-hard-links")
	call.Item = func(item rsync.Item) error {
		record, differs := r.recordOf(item)
		if item.Event != rsync.Listed || item.Type == wire.Dir || !differs {
			return nil
		}
		return r.staleNotes.Add([]byte(item.Path), record.AppendJSON(nil))
	}
	if _, err := rsync.SplitPartial(r.client.Run(ctx, call)); err != nil { // the first run has reported what can't be read
		return sourceError{err}
	}
	for notes, err := range r.staleNotes.Groups() {
		if err != nil {
			return err
		}
		if isReported := len(notes[0].Value) == 0; isReported {
			continue
		}
		record, err := scan.DecodeRecord(notes[0].Value)
		if err != nil {
			return err
		}
		if err := r.foundChange(record); err != nil {
			return err
		}
	}
	return nil
}
