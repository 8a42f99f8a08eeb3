package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	osuser "os/user"
	"strings"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/files/duplex"
	"syncpipe/internal/files/rsync"
)

// A server is the far side. It reads what it is asked to, and compares only digests.
type server struct {
	ctx    context.Context //nolint:containedctx // it lasts for one call of Serve
	conn   *conn
	lister *lister
	owners *owners
	// threads has a place for each call to the storage that may be under way.
	threads chan struct{}
	dirs    map[handle]*servedDir // used only by handle
}

// Serve is the far side of a walk, until its input ends or falls silent. args
// follow FarSideArg. The process must then exit: Serve waits for none of its
// goroutines, since one may be stuck in a dead mount.
func Serve(args []string, in io.Reader, out io.Writer) error {
	// Before anything can fail, so that another version is told as such.
	if _, err := io.WriteString(out, greeting+version+"\n"); err != nil {
		return err
	}
	timeout, err := time.ParseDuration(strings.Join(args, " "))
	if err != nil {
		return fmt.Errorf("%s is for --remote-bin to use: %w", FarSideArg, err)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	s := &server{ctx: ctx, conn: duplex.New[question, answer](), dirs: map[handle]*servedDir{}}
	ear := &duplex.Ear{From: in}
	go func() { stop(ear.Watch(ctx, timeout)) }()
	go func() { stop(s.conn.Write(ctx, out, timeout)) }()
	go func() { stop(s.conn.Read(ear, math.MaxInt32, s.handle)) }()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return fmt.Errorf("the near side: %w", err)
	}
	return nil
}

func (s *server) handle(q *question, reply func(answer)) error {
	switch {
	case q.Terms != nil:
		u, err := s.agree(q.Terms)
		reply(answer{User: u, Err: newFailure(err)})
	case s.lister == nil:
		return fmt.Errorf("%w: a question before the terms", duplex.ErrGarbled)
	case q.Owner != nil:
		go func() { reply(q.Owner.answer(s.ctx)) }()
	case q.Peek != nil:
		go func() { reply(s.peek(q.Peek.Path)) }()
	case q.Root != nil:
		d := s.newDir(q.Root.Handle, files.Root)
		go func() { reply(s.openRoot(d, q.Root)) }()
	case q.Enter != nil && s.dirs[q.Enter.Parent] != nil:
		parent := s.dirs[q.Enter.Parent]
		go s.enter(s.newDir(q.Enter.Handle, files.JoinPath(parent.path, q.Enter.Name)), parent, q.Enter)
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
		return fmt.Errorf("%w: a question about no open directory", duplex.ErrGarbled)
	}
	return nil
}

// agree returns the user who will repair.
func (s *server) agree(t *terms) (user, error) {
	l := &lister{Scan: &Scan{Criteria: t.Criteria, Part: t.Part}, updates: t.Updates}
	var err error
	if t.User == nil {
		l.user, err = currentUser()
	} else {
		l.user, s.owners = *t.User, &owners{ctx: s.ctx, conn: s.conn}
	}
	for rule := range strings.SplitSeq(t.Rules, "\x00") {
		if rule != "" {
			err = cmp.Or(err, l.Rules.Add(false, rule))
		}
	}
	s.lister, s.threads = l, make(chan struct{}, max(t.Workers, 1))
	return l.user, err
}

func (s *server) peek(path string) answer {
	path, err := expandHome(path)
	if err != nil {
		return answer{Err: newFailure(err)}
	}
	name, err := (*rsync.Client)(nil).Peek(s.ctx, files.Place{Path: path})
	return answer{IsDir: isDir(path), Name: name, Err: newFailure(err)}
}

// expandHome does to a path what rsync leaves to the far shell: ~ and ~user,
// where there is such a user. An empty path is the directory of the login.
func expandHome(path string) (string, error) {
	first, _, _ := strings.Cut(path, "/")
	name, tilde := strings.CutPrefix(first, "~")
	if tilde && name == "" {
		home, err := os.UserHomeDir()
		return home + path[len(first):], err
	} else if tilde {
		if u, err := osuser.Lookup(name); err == nil {
			return u.HomeDir + path[len(first):], nil
		} else if fields := getent(context.Background(), "passwd", name); len(fields) > 5 && fields[0] == name {
			return fields[5] + path[len(first):], nil
		}
	}
	return cmp.Or(path, "."), nil
}
