package compare

import (
	"cmp"
	"context"
	"errors"
	"path"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// An Engine is the scan.Engine of the walker.
type Engine struct {
	options scan.Options
	far     remote.Settings
	scope   *scan.Scope
	// session is nil before the first scan.
	session atomic.Pointer[session]
	links   linkIndex
}

// A session is what lasts from one walk to the next, until a walk is cut short or a connection fails.
type session struct {
	ctx  context.Context //nolint:containedctx // the connections end with it
	stop context.CancelCauseFunc

	lister *listing.Lister
	hosts  hosts
	tasks  *taskPool
}

// NewEngine returns an Engine, which must be closed. far says how to reach the operands that are on other machines.
func NewEngine(options scan.Options, far remote.Settings) *Engine {
	return &Engine{options: options, far: far, scope: options.Scope()}
}

// Run reports every difference, once.
func Run(ctx context.Context, options scan.Options, far remote.Settings, report scan.Report) error {
	e := NewEngine(options, far)
	defer e.Close()
	return e.Scan(ctx, scan.Focus{}, report)
}

// Close implements scan.Engine.
func (e *Engine) Close() {
	if s := e.session.Swap(nil); s != nil {
		s.close()
	}
}

func (s *session) close() {
	s.hosts.close()
	s.stop(nil)
}

// endWith stops the session if ctx ends before release is called.
func (s *session) endWith(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { s.stop(context.Cause(ctx)) })
}

// Scan implements scan.Engine.
func (e *Engine) Scan(ctx context.Context, focus scan.Focus, report scan.Report) error {
	if err := e.options.CheckHardLinks(report); err != nil {
		return err
	}
	if e.options.Transfer.ACLs && !tree.ReadsACLs {
		return errors.New("the walker can't read this system's ACLs; use --engine=rsync")
	}
	selected := newSelection(focus)
	switch {
	case e.options.Criteria.HardLinks && selected != nil:
		if err := e.selectOtherNames(ctx, selected, report); err != nil {
			return err
		}
	case e.options.Criteria.HardLinks && focus.Following:
		seen := newLinkCollector(nil)
		err := e.walk(ctx, focus, nil, seen, report)
		if err == nil {
			e.links = seen.concluded()
		}
		return err
	}
	return e.walk(ctx, focus, selected, nil, report)
}

// walk makes one pass. If links is not nil, it takes the names of the source's files that have several.
func (e *Engine) walk(ctx context.Context, focus scan.Focus, selected *selection, links *linkCollector, report scan.Report) error {
	s, err := e.openSession(ctx, report.Wants(wire.Update))
	if err != nil {
		return err
	}
	defer s.endWith(ctx)()
	w := newWalker(e, s, focus, e.scope.OnlyThisPart(report))
	w.links = links
	defer w.hardLinks.Close()
	err = w.walk(selected)
	// What stopped the walk says more than the call that it cut short.
	if err := cmp.Or(context.Cause(s.ctx), err, context.Cause(ctx)); err != nil {
		return err
	}
	return w.hardLinks.Flush(ctx)
}

func (e *Engine) openSession(ctx context.Context, wantsUpdates bool) (*session, error) {
	if s := e.session.Load(); s != nil && s.ctx.Err() == nil {
		return s, nil
	}
	e.Close()
	user, err := tree.CurrentUser()
	if err != nil {
		return nil, err
	}
	s := &session{
		lister: &listing.Lister{Criteria: e.options.Criteria, Transfer: e.options.Transfer, Scope: e.scope, WantsUpdates: wantsUpdates, User: user},
		hosts:  hosts{},
		tasks:  newTaskPool(),
	}
	s.ctx, s.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	defer s.endWith(ctx)()
	if err := s.connect(e.options, e.far); err != nil {
		err = cmp.Or(context.Cause(s.ctx), err)
		s.close()
		return nil, err
	}
	if e.options.OnTargetAccount != nil {
		e.options.OnTargetAccount(s.lister.User.IsRoot())
	}
	e.session.Store(s)
	return s, nil
}

// ReadSource is an exclusions.RemoteReader. It may be called during a scan, and fails while there is no connection.
func (e *Engine) ReadSource(source files.Source, entry string) ([]byte, error) {
	s := e.session.Load()
	if s == nil {
		return nil, errors.New("not connected")
	}
	mergeFiles, err := s.hosts.mergeFiles(source.Base)
	if err != nil {
		return nil, err
	}
	return mergeFiles.Read(path.Join(mergeFiles.Base, entry))
}
