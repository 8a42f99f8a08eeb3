package rsyncscan

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/wire"
)

// filesPerChecksumRun bounds what is held for one run of rsync.
const filesPerChecksumRun = 10000

// doubtsContent reports whether the focus asks for the contents of a file that wouldn't be copied for its size or time anyway.
func (r *dryRun) doubtsContent(item rsync.Item) bool {
	if r.focus.ComparesContent == nil || r.options.Criteria.Checksum || item.Type != wire.Regular || item.New || item.Size == 0 {
		return false
	}
	isCopiedAnyway := slices.ContainsFunc(r.reasons(item), func(reason wire.Reason) bool {
		return reason == wire.WhySize || reason == wire.WhyMtime || reason == wire.WhyNanoseconds || reason == wire.WhyChecksum
	})
	return !isCopiedAnyway && r.focus.ComparesContent(item.Path, item.Size, item.Modified())
}

// compareDoubted reports the files that have waited for a run with --checksum.
func (r *dryRun) compareDoubted(ctx context.Context) error {
	var records []wire.File
	for record, err := range r.doubted.All() {
		if err != nil {
			return err
		}
		records = append(records, record)
		if len(records) == filesPerChecksumRun {
			if err := r.compareContents(ctx, records); err != nil {
				return err
			}
			records = records[:0]
		}
	}
	return r.compareContents(ctx, records)
}

func (r *dryRun) compareContents(ctx context.Context, records []wire.File) error {
	if len(records) == 0 {
		return nil
	}
	paths := make([]string, len(records))
	for i, record := range records {
		paths[i] = string(record.Path)
	}
	listed := map[string]rsync.Item{}
	call := rsync.Call{Args: slices.Concat(r.linkArgs, []string{"--dry-run", "--checksum", "--ignore-missing-args"}), To: r.call.To}
	call.Item = func(item rsync.Item) error {
		listed[item.Path] = item
		return nil
	}
	failure, err := rsync.SplitPartial(r.client.Run(ctx, call.ListFrom(r.source, paths)))
	if err != nil {
		return sourceError{err}
	}
	for _, record := range records {
		path := string(record.Path)
		item, isListed := listed[path]
		if item.Unread || !isListed && failure != nil {
			cause := errors.New("rsync cannot read " + r.source.Base.Join(path).String() + " to compare it")
			r.report.Fault(scan.PathError{Path: path, Err: cause})
			continue
		}
		if slices.Contains(item.Why, wire.WhyChecksum) || slices.Contains(item.Why, wire.WhySize) {
			record.Why = slices.Insert(record.Why, 0, wire.WhyChecksum)
		}
		if err := r.takeCompared(record); err != nil {
			return err
		}
	}
	return nil
}
