package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/user"
	"strings"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
)

// A server is the far side. It reads what it is asked to, and compares only digests.
type server struct {
	ctx    context.Context //nolint:containedctx // it lasts for one call of Serve
	conn   *conn
	lister *listing.Lister // nil until the terms have come
	// threads has a place for each call to the storage that may be under way.
	threads chan struct{}
	// dirs needs no lock, because only dispatch uses it.
	dirs map[handle]*serverDir
}

// Serve is the far side of a walk or a Feed, until its input ends or falls silent. args
// follow FarSideArg. The process must then exit: Serve waits for none of its
// goroutines, since one may be stuck in a dead mount.
func Serve(args []string, in io.Reader, out io.Writer) error {
	if len(args) > 0 && args[0] == feedArg {
		return serveFeed(args[1:], in, out)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	s := &server{ctx: ctx, conn: duplex.New[question, answer](), dirs: map[handle]*serverDir{}}
	return farSide{
		greeting: greeting + version, errorLabel: "the near side", write: s.conn.Write,
		read: func(in io.Reader) error { return s.conn.Read(in, math.MaxInt32, s.dispatch) },
	}.serve(ctx, stop, args, in, out)
}

// A farSide is what the servers of a walk and of a Feed have in common.
type farSide struct {
	greeting   string
	errorLabel string
	read       func(in io.Reader) error
	write      func(ctx context.Context, out io.Writer, timeout time.Duration) error
}

// serve greets, and then answers until ctx ends, which stop brings about.
func (f farSide) serve(ctx context.Context, stop context.CancelCauseFunc, args []string, in io.Reader, out io.Writer) error {
	// The greeting comes before anything can fail, so that a near side of another version can say so.
	if _, err := io.WriteString(out, f.greeting+"\n"); err != nil {
		return err
	}
	timeout, err := time.ParseDuration(strings.Join(args, " "))
	if err != nil {
		return fmt.Errorf("%s is for --remote-bin to use: %w", FarSideArg, err)
	}
	watchdog := &duplex.Watchdog{From: in}
	go func() { stop(watchdog.Watch(ctx, timeout)) }()
	go func() { stop(f.write(ctx, out, timeout)) }()
	go func() { stop(f.read(watchdog)) }()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", f.errorLabel, err)
	}
	return nil
}

// dispatch takes the questions in order. It must not block, so all that touches the storage runs in a goroutine.
func (s *server) dispatch(q *question, reply func(answer)) error {
	switch {
	case q.Terms != nil:
		err := s.agree(q.Terms)
		reply(answer{User: s.lister.User, Err: listing.NewError(err)})
	case s.lister == nil:
		return garbled("a question before the terms")
	case q.Owner != nil:
		go func() { reply(q.Owner.answer(s.ctx)) }()
	case q.Peek != nil:
		go func() { reply(peek(q.Peek.Path)) }()
	case q.Base != nil:
		go func() { reply(absolute(q.Base.Path)) }()
	case q.Merge != nil:
		go s.onThread(func() { reply(readMergeFile(q.Merge.Absolute)) })
	case q.Root != nil:
		d := s.newDir(q.Root.Handle, files.Root, q.Root.From == fromTarget)
		go func() { reply(s.openOperand(d, q.Root)) }()
	case q.Enter != nil && s.dirs[q.Enter.Parent] != nil:
		parent := s.dirs[q.Enter.Parent]
		d := s.newDir(q.Enter.Handle, files.JoinPath(parent.path, q.Enter.Name), parent.inTarget)
		go s.enter(d, parent, q.Enter)
	case q.Span != nil && s.dirs[q.Span.Handle] != nil:
		d := s.dirs[q.Span.Handle]
		go func() { reply(s.list(d, q.Span)) }()
	case q.Names != nil && s.dirs[q.Names.Handle] != nil:
		d := s.dirs[q.Names.Handle]
		go func() { reply(s.lookUp(d, q.Names.Names)) }()
	case q.Sum != nil && s.dirs[q.Sum.Handle] != nil:
		d := s.dirs[q.Sum.Handle]
		go func() { reply(s.sum(d, q.Sum.Name)) }()
	case s.dirs[q.Leave] != nil:
		go s.dirs[q.Leave].close()
		delete(s.dirs, q.Leave)
	default:
		return garbled("a question about no open directory")
	}
	return nil
}

// agree sets the server up as the near side asks.
func (s *server) agree(t *terms) (err error) {
	s.threads = make(chan struct{}, max(t.Workers, 1))
	s.lister = &listing.Lister{Criteria: t.Criteria, Transfer: t.Transfer, Scope: &scan.Scope{Part: t.Part}, WantsUpdates: t.Updates}
	if hasTarget := t.User == nil; hasTarget {
		s.lister.User, err = tree.CurrentUser()
	} else {
		s.lister.User = *t.User
		if !t.Transfer.NumericIDs {
			s.lister.MapOwners = newOwnerMap(s.ctx, s.conn).translateBoth
		}
	}
	if t.Transfer.ACLs && !tree.ReadsACLs {
		return errors.New("the walker can't read this system's ACLs; leave out -A, or --remote-bin")
	}
	if err != nil {
		return err
	}
	s.lister.Scope.Rules, err = filter.FromRsync(t.Rules)
	return err
}

func absolute(path string) answer {
	path, err := ExpandHome(path)
	if err == nil {
		path, err = tree.Absolute(path)
	}
	return answer{Name: path, Err: listing.NewError(err)}
}

func readMergeFile(path string) answer {
	text, err := filter.ReadFile(path)
	if len(text) > maxMergeFile {
		text, err = nil, fmt.Errorf("over --remote-bin it may hold %d MiB at most", maxMergeFile>>20)
	}
	return answer{Text: text, Err: listing.NewError(err)}
}

func peek(path string) answer {
	path, err := ExpandHome(path)
	if err != nil {
		return answer{Err: listing.NewError(err)}
	}
	name, err := files.PeekLocal(files.Place{Path: path})
	return answer{IsDir: tree.IsDir(path), Name: name, Err: listing.NewError(err)}
}

// ExpandHome does to a path what rsync leaves to the far shell: ~ and ~user,
// where there is such a user. An empty path is the directory of the login.
func ExpandHome(path string) (string, error) {
	first, _, _ := strings.Cut(path, "/")
	rest := path[len(first):]
	name, hasTilde := strings.CutPrefix(first, "~")
	if !hasTilde {
		return cmp.Or(path, "."), nil
	}
	if name == "" {
		home, err := os.UserHomeDir()
		return home + rest, err
	}
	if account, err := user.Lookup(name); err == nil {
		return account.HomeDir + rest, nil
	}
	fields := getent(context.Background(), "passwd", name)
	if len(fields) > homeField && fields[nameField] == name {
		return fields[homeField] + rest, nil
	}
	return path, nil
}
