package repair

import (
	"slices"
	"sync"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/wire"
)

// Extras are options that a record can turn on. Each means what it does in a files.Transfer.
type Extras struct {
	ACLs, Xattrs, NumericIDs, Sparse bool
}

// AddTo returns a Transfer with these options turned on.
func (e Extras) AddTo(t files.Transfer) files.Transfer {
	t.ACLs, t.Perms = t.ACLs || e.ACLs, t.Perms || e.ACLs
	t.Xattrs, t.NumericIDs = t.Xattrs || e.Xattrs, t.NumericIDs || e.NumericIDs
	t.Sparse = t.Sparse || e.Sparse
	return t
}

// extrasOf returns what the finder compared, or found wrong. A copy without it would leave the difference.
func extrasOf(record wire.File) Extras {
	// Without the finder's rules, a copy would also remove the attributes that they protect.
	onlySomeXattrs := slices.Contains(record.With, rsyncopts.XattrFilter)
	return Extras{
		ACLs:       slices.Contains(record.With, "acls") || slices.Contains(record.Why, wire.WhyACL),
		Xattrs:     !onlySomeXattrs && (slices.Contains(record.With, "xattrs") || slices.Contains(record.Why, wire.WhyXattr)),
		NumericIDs: slices.Contains(record.With, "numeric-ids"),
		Sparse:     slices.Contains(record.With, "sparse"),
	}
}

// sharedExtras gathers those Extras of several batches that concern directories.
type sharedExtras struct {
	mu  sync.Mutex
	all Extras
}

func (s *sharedExtras) add(e Extras) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = Extras{ACLs: s.all.ACLs || e.ACLs, Xattrs: s.all.Xattrs || e.Xattrs, NumericIDs: s.all.NumericIDs || e.NumericIDs}
}

func (s *sharedExtras) get() Extras {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all
}
