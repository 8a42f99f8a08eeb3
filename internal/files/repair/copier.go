package repair

import (
	"context"
	"syscall"

	"syncpipe/internal/wire"
)

// A Copier does the reading and writing that a Target has decided on. Paths are
// those of records, already checked, and From is the position of a source.
//
// Its methods are called from several goroutines. It must remember nothing about
// the target between calls, and never follow a symbolic link out of either tree.
// Trouble with one entry goes into that entry's Result; an error is about the
// whole call, and ends the run unless it is a Transient CopierError.
type Copier interface {
	Looker
	// MakeRoot creates the target's top directory if it is missing. For a lone
	// file (see CopyRequest) it only makes sure that the file can land there.
	MakeRoot(ctx context.Context, loneFile bool) error
	// Copy copies the entries, with any missing directories above them, but not
	// what a directory holds. Calls at the same time share directories, so it
	// leaves each writable and its time unset, for SetDirs.
	Copy(ctx context.Context, request CopyRequest) (CopyReport, error)
	// Remove removes exactly these entries, and returns a Result for each. A
	// directory goes only if it is empty once the others have gone.
	Remove(ctx context.Context, removals []Removal) ([]Result, error)
	// SetDirs gives directories of the target their source's mode and time. It
	// creates nothing, and passes over what either side lacks.
	SetDirs(ctx context.Context, request DirsRequest) error
}

// A OneStepCopier is a Copier for which each call costs many round trips.
type OneStepCopier interface {
	// CanCopyAlone reports whether CopyAlone may be used for this job.
	CanCopyAlone() bool
	// CopyAlone does MakeRoot, Copy and SetDirs in one, while no other copy runs.
	// Unless every entry succeeds, the first and the last may be left undone.
	CopyAlone(ctx context.Context, request CopyRequest) (CopyReport, error)
}

// A Looker is the half of a Copier that changes nothing.
type Looker interface {
	// LookAtOperand says what a SRC operand stands for. It fails if that is missing.
	LookAtOperand(ctx context.Context, from int) (Operand, error)
	// LookInSource returns those of the paths that a source has, by path as asked.
	LookInSource(ctx context.Context, query SourceQuery) (map[string]SourceEntry, error)
	// LookInTarget says what the target has at each path.
	LookInTarget(ctx context.Context, paths []string) (map[string]TargetEntry, error)
	// TargetListsBoth reports whether the listing of one directory of the target
	// has both paths, spelled exactly so.
	TargetListsBoth(ctx context.Context, a, b string) (bool, error)
}

// A CopierError says how far an error of a Copier reaches.
type CopierError interface {
	error
	// Transient reports whether another try may succeed, as after a lost connection.
	Transient() bool
	// Partial reports whether only some paths are at fault, so that a call without them would succeed.
	Partial() bool
}

// An Operand is what a SRC operand was found to be.
type Operand struct {
	// Tops are its names in the target: one, unless a wildcard matches more.
	Tops []string
	// HasDir says that one of them is a directory.
	HasDir bool
}

// A SourceQuery asks a source for paths by name. Unlike a directory's listing,
// that can't miss an entry that is being replaced.
type SourceQuery struct {
	From  int
	Paths []string
	// IgnoreCase finds a path under any spelling with the same FoldCase.
	IgnoreCase bool
	// RefuseEmpty asks for a files.EmptySourceError if the source holds nothing at all.
	RefuseEmpty bool
}

// A SourceEntry is an entry that a source has.
type SourceEntry struct {
	Path string // as the source spells it
	Type wire.FileType
}

// A TargetState says whether the target has a path.
type TargetState int

const (
	// Absent also covers a path with a file or a symbolic link above it.
	Absent TargetState = iota
	// Present means that the entry is there, with only real directories above it.
	Present
	// AskAgain is for a path that can't be told in one call with the paths below it.
	AskAgain
	// Unreadable comes with a Failure.
	Unreadable
)

// A TargetEntry is what the target has at a path.
type TargetEntry struct {
	State    TargetState
	IsDir    bool
	NotEmpty bool // it is a directory that is known to hold something
	Failure  Failure
}

// A CopyRequest names entries of one source.
type CopyRequest struct {
	From    int
	Entries []CopyEntry
	// Checksum and Nanoseconds say that the entries differ in content, or in a
	// fraction of a second, so that an equal size and time are no reason to skip one.
	Checksum, Nanoseconds bool
	// Also is what the records ask for, whether or not the copier's own options do.
	Also Extras
	// LoneFile says that the whole job is one file. A target that is no
	// directory is then the name of the copy.
	LoneFile bool
	// Following says that the finder will look at the entries again. A file that grows
	// may then be copied as far as it went, and one that changes otherwise may count as Missing.
	Following bool
}

// A CopyEntry is one file, with all the names that are to be hard links of it.
type CopyEntry struct {
	Paths []string
	Type  wire.FileType // empty for a bare path
}

// A CopyReport is what came of a CopyRequest.
type CopyReport struct {
	// Results has one for each entry, in order.
	Results []Result
	// ChangedDirs are the directories that were copied or written in. They
	// must be given even with an error, since the work may be half done.
	ChangedDirs []string
	// LinksInSource and LinksInTarget are the symbolic links that stood above an entry, if the Copier can tell.
	LinksInSource, LinksInTarget []string
}

// A Removal is an entry that LookInTarget has found.
type Removal struct {
	Path  string
	IsDir bool
}

// A DirsRequest names directories of one source.
type DirsRequest struct {
	From  int
	Paths []string
	// Nanoseconds says that times which agree to the second may still differ.
	Nanoseconds bool
	// Also is what any record of the round has asked for.
	Also Extras
}

// A Status is what became of one entry.
type Status int

const (
	// Done means that the entry was copied or removed.
	Done Status = iota
	// Unchanged means that the target's file was the same already.
	Unchanged
	// Missing means that there was nothing to copy, or nothing to remove.
	Missing
	// PassedOver means that the entry is missing, or that an option such as --update left it out.
	PassedOver
	// UnsupportedType is for an entry such as a device, which this user can't make.
	UnsupportedType
	// DirNotEmpty means that the target has a directory there, which holds something.
	DirNotEmpty
	// Failed comes with a Failure.
	Failed
)

// A Result is the Status of one entry.
type Result struct {
	Status  Status
	Failure Failure
}

// A Failure is why one entry could not be handled.
type Failure struct {
	Err error
	// Errno is that of the system call that failed, or 0 if it isn't known.
	Errno syscall.Errno
	// InSource says that reading the source failed, not writing the target.
	InSource bool
}
