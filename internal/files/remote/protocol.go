// Package remote reads a tree on another machine, through a find-diff that runs there.
//
// The near side is the find-diff that the user started, and holds a Host. The
// far side is started over ssh, runs Serve, and only answers. Nothing that it
// says is trusted before it has been checked.
package remote

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/parts"
)

const (
	// FarSideArg as the first argument makes find-diff Serve. The timeout follows it.
	FarSideArg = "--far-side"
	// The far side's first line is the greeting and the version. Any change to
	// the fields of a question or an answer, at any depth, or to what a digest
	// covers, needs a new version.
	greeting = "syncpipe find-diff protocol "
	version  = "4"
	// maxAnswer is room for the longest listing: two blocks of symbolic links.
	maxAnswer = 4 << 20
	// maxMergeFile is the largest that fits in an answer.
	maxMergeFile = 3 << 20
)

type conn = duplex.Conn[question, answer]

// A handle is the near side's number for a directory that the far side holds open.
type handle uint64

// A question has one of its fields set. Only Owner is also asked by the far side.
type question struct {
	Terms *terms
	Peek  *peekQuestion
	Root  *rootQuestion
	Enter *enterQuestion // has no answer; a failure shows in the first Span
	Span  *spanQuestion
	Names *namesQuestion
	Sum   *sumQuestion
	Leave handle // has no answer
	Owner *ownerQuestion
	Base  *baseQuestion
	Merge *mergeQuestion
}

// terms come first, and give the far side the same listing.Lister as the near side has.
type terms struct {
	Criteria scan.Criteria
	Transfer files.Transfer
	Rules    string // as filter.Rules.ForRsync spells them
	Part     parts.Part
	Workers  int
	Updates  bool       // are asked for
	User     *tree.User // nil if the far side has the target, and so knows the user
}

// A peekQuestion asks for the name of any entry of a directory.
type peekQuestion struct {
	Path string
}

// A baseQuestion asks for the absolute path of an operand's directory.
type baseQuestion struct {
	Path string
}

// A mergeQuestion asks for a file of filter rules. The near side interprets it.
type mergeQuestion struct {
	Absolute string
}

// A rootQuestion opens an operand.
type rootQuestion struct {
	Handle handle
	Path   string
	From   int // the position of a source, or fromTarget
	Source files.Source
	Only   []string // the names to look for in a target; none to list it
	Lists  tree.Listing
}

const fromTarget = -1

// An enterQuestion opens a subdirectory.
type enterQuestion struct {
	Handle, Parent handle
	Name           string
	Extra          bool // only the target has it, and it is to be deleted
	Lists          tree.Listing
}

// A spanQuestion asks for the items in a span, unless they have this digest.
type spanQuestion struct {
	Handle handle
	Span   listing.Span
	Digest string // empty to get the items in any case
}

// A namesQuestion asks for entries by name, whatever the listing had.
type namesQuestion struct {
	Handle handle
	Names  []string // sorted
}

// A sumQuestion asks for the hash of a file's content.
type sumQuestion struct {
	Handle handle
	Name   string
}

// An ownerQuestion asks for the other machine's number for a user or a group.
type ownerQuestion struct {
	Owner owner
	Name  string
}

// An answer has the fields set that belong to its question, or Err.
type answer struct {
	Err *listing.Error

	// A Span is answered in one of three ways. Same says that the digest
	// matches, and Links adds what a digest leaves out. Cuts says where to divide
	// a span that holds too many names. Otherwise there are the Items.
	Same  bool
	Links []linksAt
	Cuts  []string
	Items []listing.Item // also to Names, and to Root: the operand, if it exists

	User    tree.User    // to Terms
	IsDir   bool         // to Peek
	Name    string       // to Peek, and to Base
	Text    []byte       // to Merge
	Support tree.Support // to Root
	Sum     string       // to Sum
	ID      uint32       // to Owner
}

// linksAt is the hard links of the item at an index, among those that a digest covers.
type linksAt struct {
	At    int
	Links listing.Links
}

// garbled returns the error for a message that breaks the protocol.
func garbled(format string, args ...any) error {
	return fmt.Errorf("%w: %s", duplex.ErrGarbled, fmt.Sprintf(format, args...))
}

// ReadGreeting reads a far side's first line, which must be the greeting and the version of a program's protocol.
func ReadGreeting(in *bufio.Reader, program, greeting, version string) error {
	line, err := in.ReadSlice('\n')
	theirs, greeted := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), greeting)
	cutShort := err != nil && (greeted || strings.HasPrefix(greeting, string(line)))
	switch {
	case cutShort:
		return io.EOF
	case !greeted:
		return fmt.Errorf("it printed %.60q in place of its greeting; "+
			"--remote-bin must name %s, and the login shell must print nothing", line, program)
	case theirs == version+"\r":
		return errors.New("the remote shell gave it a terminal, which alters bytes; leave out ssh's -t")
	case theirs != version:
		return fmt.Errorf("it speaks protocol %.20q, and this one %q; install the same release on both sides", theirs, version)
	}
	return nil
}

// checkSpanAnswer refuses an answer that no directory could have given.
func checkSpanAnswer(a *answer, span listing.Span, ours listing.Digest) error {
	if a.Same && ours.Hash == "" {
		return garbled("a match for no digest")
	}
	for _, links := range a.Links {
		if links.At < 0 || links.At >= len(ours.Items) {
			return garbled("hard links of no entry")
		}
	}
	for _, item := range a.Items {
		if !item.IsPlausible() {
			return garbled("the entry %.60q is of no known type or size", item.Name)
		}
	}
	if err := checkNames(listing.Names(a.Items), span); err != nil {
		return err
	}
	if err := checkNames(a.Cuts, span); err != nil {
		return err
	}
	if len(a.Cuts) > 0 && a.Cuts[len(a.Cuts)-1] == span.UpTo {
		return garbled("a cut that divides nothing")
	}
	return nil
}

// checkNames demands names that a directory can hold, in rising order, within a span.
func checkNames(names []string, span listing.Span) error {
	for _, name := range names {
		isName := name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00")
		if !isName || !span.Has(name) {
			return garbled("the name %.60q", name)
		}
		span.After = name
	}
	return nil
}
