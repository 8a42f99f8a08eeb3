package files

// A Transfer is what rsync's options ask of a job, as far as our own walker and copier can honour them.
// Each field has the meaning of the option that it is named after.
type Transfer struct {
	// These are what -a stands for.
	Links, Perms, Times, Owner, Group, Devices, Specials bool

	ACLs, Xattrs, HardLinks, Sparse, NumericIDs bool
	OmitDirTimes, OmitLinkTimes                 bool

	// These leave files out, on both sides.
	Update, Existing, IgnoreExisting bool
	// MaxSize and MinSize are nil for no limit.
	MaxSize, MinSize *int64
	DeleteExcluded   bool

	// These concern only the copying.
	Fsync, Compress, Itemize bool
	// BytesPerSecond is --bwlimit, for all workers together, or 0.
	BytesPerSecond int64
}

// Archive is the Transfer of rsync -a, which both stages start from.
func Archive() Transfer {
	return Transfer{Links: true, Perms: true, Times: true, Owner: true, Group: true, Devices: true, Specials: true}
}
