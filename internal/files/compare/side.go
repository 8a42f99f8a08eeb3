package compare

import (
	"fmt"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/tree"
)

// An operand is a source or the target.
type operand struct {
	base     files.Place // what a record's path is relative to
	from     int         // the position of a source
	isTarget bool
	// mergeFiles is set if the rules need it.
	mergeFiles filter.Tree
	// support is set if ACLs or extended attributes are compared.
	support tree.Support
}

// cannot returns the error for a path of this operand, as in "cannot read src/a: ...".
func (o *operand) cannot(verb, path string, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, o.base.Join(path), files.Cause(err))
}

// A side is a directory as one operand has it.
type side struct {
	operand *operand
	// One of these two is set, by which machine has the directory.
	local  *tree.Dir
	remote *remote.Dir

	// page is the first of the listing. If it is also the last, it has every name.
	page tree.Page
	// prefetched says that items has one for each name in page, and answers in place of the storage.
	prefetched bool
	items      []listing.Item

	// sameNamesAsFirst says that the listing equals that of the directory's first side.
	sameNamesAsFirst bool
	// keepsExtras marks a side of the target from which nothing is deleted. It
	// is only asked for the names that the sources have.
	keepsExtras bool
}

func localSide(operand *operand, dir *tree.Dir) *side {
	return &side{operand: operand, local: dir, page: dir.FirstPage}
}

// withItems returns a view of s that has just these items. It shares the open directory of s.
func (s *side) withItems(items []listing.Item) *side {
	return &side{
		operand: s.operand, local: s.local, remote: s.remote, keepsExtras: s.keepsExtras,
		page: tree.Page{Names: listing.Names(items), Last: true}, prefetched: true, items: items,
	}
}

// enter opens d, a subdirectory. It is listed unless only some of its names are compared.
func (s *side) enter(name string, d *dir) (*side, error) {
	switch {
	case s.remote != nil && d.selected != nil:
		return &side{operand: s.operand, remote: s.remote.EnterUnlisted(name)}, nil
	case s.remote != nil:
		return &side{operand: s.operand, remote: s.remote.Enter(name, d.toBeDeleted)}, nil
	}
	dir, err := s.local.Enter(name, d.selected.listing())
	if err != nil {
		return nil, err
	}
	return localSide(s.operand, dir), nil
}

// lookUp asks the directory at path for sorted names, whatever its listing had.
func (s *side) lookUp(lister *listing.Lister, path string, names []string) ([]listing.Item, error) {
	if s.remote != nil {
		return s.remote.LookUp(names)
	}
	return lister.LookUp(s.local, path, names, s.operand.isTarget), nil
}

// listingLacks reports whether the whole listing is at hand, and has no such name.
func (s *side) listingLacks(name string) bool {
	if !s.page.Last {
		return false
	}
	_, found := slices.BinarySearch(s.page.Names, name)
	return !found
}

// needsSecondLook reports whether a name that the listing lacks is still to be
// asked for. Prefetched items have had their second look, and the parent of a
// source counts as holding only that source.
func (s *side) needsSecondLook() bool { return !s.prefetched && s.local.IsOpen() }

func (s *side) lstat(name string) (entry tree.Entry, exists bool, err error) {
	if !s.prefetched {
		return s.local.Lstat(name)
	}
	item := s.item(name)
	if item == nil {
		return tree.Entry{}, false, nil
	}
	return item.Entry(), item.Err == nil, item.Err.OrNil()
}

// readlink is for a name that lstat has found.
func (s *side) readlink(name string) (string, error) {
	if !s.prefetched {
		return s.local.Readlink(name)
	}
	item := s.item(name)
	return item.LinkTarget, item.LinkTargetErr.OrNil()
}

// extras is for a name that lstat has found.
func (s *side) extras(lister *listing.Lister, name string, entry *tree.Entry) (listing.Extras, error) {
	if !s.prefetched {
		return lister.Extras(s.local, name, entry, s.operand.isTarget)
	}
	item := s.item(name)
	return item.Extras, item.ExtrasErr.OrNil()
}

// item returns the prefetched item of a name, or nil.
func (s *side) item(name string) *listing.Item {
	if i, found := slices.BinarySearch(s.page.Names, name); found {
		return &s.items[i]
	}
	return nil
}

func (s *side) close() {
	if s.remote != nil {
		s.remote.Close()
	} else {
		s.local.Close()
	}
}

// A file is an entry of any type, with the side that has it. The zero value stands for a missing one.
type file struct {
	entry tree.Entry
	side  *side
	name  string
}

func (f *file) exists() bool { return f.side != nil }
