package compare

import (
	"syncpipe/internal/files"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// passesOver reports whether --existing, --ignore-existing, a limit on size or -u
// leaves an entry of the source uncopied. target is nil if it has no such entry.
// Unlike an excluded entry, it still keeps the target's from being deleted.
func passesOver(transfer *files.Transfer, modifyWindow int, source, target *tree.Entry) bool {
	switch {
	case target == nil && transfer.Existing:
		return true
	case target != nil && transfer.IgnoreExisting:
		return !source.IsDir() || !target.IsDir()
	case source.Type() != wire.Regular:
		return false
	case transfer.MaxSize != nil && source.Size > *transfer.MaxSize, transfer.MinSize != nil && source.Size < *transfer.MinSize:
		return true
	}
	return transfer.Update && target != nil && target.Type() == wire.Regular && isNewer(target, source, modifyWindow)
}

// isNewer is the test of rsync's -u. It goes by whole seconds, and takes a time within the window for newer.
func isNewer(target, source *tree.Entry, modifyWindow int) bool {
	return source.Mtime.Sec-target.Mtime.Sec < int64(modifyWindow)
}

// uncopiedType says why no entry of a type is copied, and what the summary calls
// such entries. It returns nothing for a type that is copied.
func uncopiedType(transfer *files.Transfer, user tree.User, entryType wire.FileType) (why, plural string) {
	switch {
	case entryType == wire.Device && transfer.Devices && !user.IsRoot():
		return "which only root could copy", "devices"
	case entryType == wire.Device && !transfer.Devices:
		return "since --devices is off", "devices"
	case entryType == wire.Symlink && !transfer.Links:
		return "since --links is off", "symbolic links"
	case entryType == wire.Special && !transfer.Specials:
		return "since --specials is off", "pipes and sockets"
	}
	return "", ""
}
