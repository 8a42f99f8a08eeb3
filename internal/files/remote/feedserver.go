package remote

import (
	"context"
	"io"
	"math"

	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/watch"
)

// maxUnanswered is how many batches of changes may be on their way, which bounds the memory of a slow connection.
const maxUnanswered = 16

// A feedServer is the far side of a Feed, and the Listener of its Watcher.
type feedServer struct {
	ctx  context.Context //nolint:containedctx // it lasts for one call of serveFeed
	stop context.CancelCauseFunc
	conn *feedConn
	// opened is closed when watcher is set.
	opened     chan struct{}
	watcher    *watch.Watcher
	asked      bool
	unanswered []<-chan *feedAnswer
}

var _ watch.BatchSkipper = (*feedServer)(nil)

// serveFeed is Serve for a Feed.
func serveFeed(args []string, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(context.Background())
	s := &feedServer{ctx: ctx, stop: stop, conn: duplex.New[feedQuestion, feedAnswer](), opened: make(chan struct{})}
	return farSide{
		greeting: feedGreeting + feedVersion, errorLabel: "watching", write: s.conn.Write,
		read: func(in io.Reader) error { return s.conn.Read(in, math.MaxInt32, s.dispatch) },
	}.serve(ctx, stop, args, in, out)
}

func (s *feedServer) dispatch(q *feedQuestion, reply func(feedAnswer)) error {
	switch {
	case q.CatchUp:
		go func() {
			<-s.opened
			reply(feedAnswer{Err: listing.NewError(s.watcher.CatchUp(s.ctx))})
		}()
	case q.Mounts != nil:
		go func() { reply(q.Mounts.answer()) }()
	case !s.asked:
		s.asked = true
		go s.run(q.Open, reply)
	default:
		return garbled("a second list of roots")
	}
	return nil
}

func (q *mountsQuestion) answer() feedAnswer {
	path, err := ExpandHome(q.Root.Path)
	if err != nil {
		return feedAnswer{Err: listing.NewError(err)}
	}
	mounts, err := watch.ReadMounts(watch.Root{Path: path}, q.Before)
	return feedAnswer{Err: listing.NewError(err), Mounts: mounts}
}

func (s *feedServer) run(roots []watch.Root, reply func(feedAnswer)) {
	var err error
	for i := 0; i < len(roots) && err == nil; i++ {
		roots[i].Path, err = ExpandHome(roots[i].Path)
	}
	if err == nil {
		s.watcher, err = watch.Open(s.ctx, roots, s)
	}
	reply(feedAnswer{Err: listing.NewError(err)})
	if err == nil {
		close(s.opened)
		s.stop(s.watcher.Run(s.ctx))
	}
}

// await gives an empty answer once the server has stopped.
func (s *feedServer) await(coming <-chan *feedAnswer) *feedAnswer {
	select {
	case a := <-coming:
		return a
	case <-s.ctx.Done():
		return &feedAnswer{}
	}
}

func (s *feedServer) Changed(changes []watch.Change) {
	if len(s.unanswered) == maxUnanswered {
		s.await(s.unanswered[0])
		s.unanswered = s.unanswered[1:]
	}
	s.unanswered = append(s.unanswered, s.conn.Ask(feedQuestion{Changed: changes}))
}

func (s *feedServer) Gap(why string) { s.conn.Tell(feedQuestion{Gap: why}) }

func (s *feedServer) Warn(message string) { s.conn.Tell(feedQuestion{Warn: message}) }

func (s *feedServer) Blind(root int, path, why string) {
	s.conn.Tell(feedQuestion{Blind: &blindQuestion{root, path, why}})
}

func (s *feedServer) Skips(root int, dir string) bool { return s.SkipsEach(root, []string{dir})[0] }

func (s *feedServer) SkipsEach(root int, dirs []string) []bool {
	skips := make([]bool, len(dirs))
	copy(skips, s.await(s.conn.Ask(feedQuestion{Skips: &skipsQuestion{root, dirs}})).Skips)
	return skips
}
