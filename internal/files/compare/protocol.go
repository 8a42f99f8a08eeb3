package compare

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/duplex"
	"syncpipe/internal/parts"
)

const (
	// FarSideArg as the first argument makes find-diff Serve. The timeout follows it.
	FarSideArg = "--far-side"
	// The far side's first line is the greeting and the version. Any change to
	// the types below, or to what a digest covers, needs a new version.
	greeting = "syncpipe find-diff protocol "
	version  = "2"
	// maxAnswer is room for the longest listing: two blocks of symbolic links.
	maxAnswer = 4 << 20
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
}

// terms are what both sides must agree on for their digests to be equal.
type terms struct {
	Criteria Criteria
	Rules    string
	Part     parts.Part
	Workers  int
	Updates  bool  // are asked for
	User     *user // nil if the far side has the target, and so the user
}

type peekQuestion struct {
	Path string
}

type rootQuestion struct {
	Handle handle
	Path   string
	From   int      // as in tree
	Top    string   // of a source
	Only   []string // the names to look for in a target; none to list it
}

type enterQuestion struct {
	Handle, Parent handle
	Name           string
	Extra          bool
}

type spanQuestion struct {
	Handle handle
	Span   span
	Digest string // empty to get the listing in any case
}

// A namesQuestion asks for entries by name, whatever the listing had.
type namesQuestion struct {
	Handle handle
	Names  []string // sorted
}

type sumQuestion struct {
	Handle handle
	Name   string
}

type ownerQuestion struct {
	Owner owner
	Name  string
}

type answer struct {
	Err *failure
	// To Span: one of Same, with the Links that a digest leaves out; Cuts, at
	// which to divide a span that holds too many names; and the Items.
	Same  bool
	Links []linksAt
	Cuts  []string
	Items []item // also to Names, and to Root: the operand, if it exists

	User  user   // to Terms
	IsDir bool   // to Peek
	Name  string // to Peek
	Sum   string
	ID    uint32 // to Owner
}

type linksAt struct {
	At    int
	Links links
}

// A failure is an error in a form that means the same on every system.
type failure struct {
	Text         string
	Gone, Denied bool
}

func newFailure(err error) *failure {
	if err == nil {
		return nil
	}
	return &failure{files.Cause(err).Error(), gone(err), errors.Is(err, unix.EACCES)}
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Is(err error) bool {
	return f.Gone && err == unix.ENOENT || f.Denied && err == unix.EACCES
}

func (f *failure) orNil() error {
	if f == nil {
		return nil
	}
	return f
}

func readGreeting(in *bufio.Reader) error {
	line, err := in.ReadSlice('\n')
	theirs, greeted := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), greeting)
	switch {
	case err != nil && (greeted || strings.HasPrefix(greeting, string(line))):
		return io.EOF
	case !greeted:
		return fmt.Errorf("it printed %.60q in place of its greeting; "+
			"--remote-bin must name find-diff, and the login shell must print nothing", line)
	case theirs == version+"\r":
		return errors.New("the remote shell gave it a terminal, which alters bytes; leave out ssh's -t")
	case theirs != version:
		return fmt.Errorf("it speaks protocol %.20q, and this one %q; install the same release on both sides", theirs, version)
	}
	return nil
}

// check refuses an answer that no directory could have given. ours is how
// many items the digest covered.
func (q *spanQuestion) check(a *answer, ours int) error {
	if a.Same && q.Digest == "" {
		return fmt.Errorf("%w: a match for no digest", duplex.ErrGarbled)
	}
	for _, l := range a.Links {
		if l.At < 0 || l.At >= ours {
			return fmt.Errorf("%w: hard links of no entry", duplex.ErrGarbled)
		}
	}
	names := make([]string, len(a.Items))
	for i, it := range a.Items {
		if names[i] = it.Name; !it.plausible() {
			return fmt.Errorf("%w: the entry %.60q is of no known type or size", duplex.ErrGarbled, it.Name)
		}
	}
	for _, list := range [][]string{names, a.Cuts} {
		rest := q.Span
		for _, name := range list {
			if !isName(name) || !rest.has(name) {
				return fmt.Errorf("%w: the name %.60q", duplex.ErrGarbled, name)
			}
			rest.After = name
		}
	}
	if len(a.Cuts) > 0 && a.Cuts[len(a.Cuts)-1] == q.Span.UpTo {
		return fmt.Errorf("%w: a cut that divides nothing", duplex.ErrGarbled)
	}
	return nil
}

func isName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00")
}
