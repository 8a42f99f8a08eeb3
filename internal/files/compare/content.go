package compare

import (
	"context"
	"errors"
	"syscall"

	"syncpipe/internal/files/tree"
)

// readError returns the fault for an entry whose content can't be read. It
// returns nil where it is enough to say that the entry differs: it has changed
// since lstat, or it is a copy that the repair can replace without reading it.
func (f *file) readError(verb, path string, err error) error {
	unreadableCopy := f.side.operand.isTarget && errors.Is(err, syscall.EACCES)
	if tree.IsGone(err) || unreadableCopy {
		return nil
	}
	return f.side.operand.cannot(verb, path, err)
}

func sameLinkTarget(d *dir, source, target *file) (bool, error) {
	inSource, err := source.side.readlink(source.name)
	if err != nil {
		return false, source.readError("read", d.pathOf(source.name), err)
	}
	inTarget, err := target.side.readlink(target.name)
	if err != nil {
		return false, target.readError("read", d.pathOf(source.name), err)
	}
	return inSource == inTarget, nil
}

// sameContent compares two regular files of equal size.
func sameContent(ctx context.Context, path string, source, target *file) (bool, error) {
	var same bool
	var sourceErr, targetErr error
	switch {
	case source.side.remote != nil:
		same, targetErr, sourceErr = sameSums(ctx, target, source)
	case target.side.remote != nil:
		same, sourceErr, targetErr = sameSums(ctx, source, target)
	case source.entry.Inode == target.entry.Inode:
		return true, nil
	default:
		same, sourceErr, targetErr = sameBytes(ctx, source, target)
	}
	switch {
	case sourceErr != nil:
		return false, source.readError("read", path, sourceErr)
	case targetErr != nil:
		return false, target.readError("read", path, targetErr)
	}
	return same, nil
}

// sameBytes is for two files on this machine. A hash would only cost time, and
// could not stop at the first difference.
func sameBytes(ctx context.Context, source, target *file) (same bool, sourceErr, targetErr error) {
	sourceFile, err := source.side.local.OpenFile(source.name)
	if err != nil {
		return false, err, nil
	}
	defer sourceFile.Close()
	targetFile, err := target.side.local.OpenFile(target.name)
	if err != nil {
		return false, nil, err
	}
	defer targetFile.Close()
	return tree.SameBytes(ctx, sourceFile, targetFile)
}

// sameSums is for files on two machines, which hash their own at the same time.
func sameSums(ctx context.Context, local, remote *file) (same bool, localErr, remoteErr error) {
	awaitRemote := remote.side.remote.StartSum(remote.name)
	localSum, localErr := local.side.local.Sum(ctx, local.name)
	remoteSum, remoteErr := awaitRemote()
	return localSum == remoteSum, localErr, remoteErr
}
