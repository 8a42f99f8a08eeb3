package compare

import (
	"sync"

	"syncpipe/internal/files"
)

// maxCuts bounds an answer; the last piece is cut again.
const maxCuts = 1024

// A servedDir is a directory that the far side holds open.
type servedDir struct {
	path string
	// ready is closed when the rest is set.
	ready   chan struct{}
	side    *side
	catalog *catalog
	err     error
}

func (s *server) newDir(h handle, path string) *servedDir {
	s.dirs[h] = &servedDir{path: path, ready: make(chan struct{})}
	return s.dirs[h]
}

func (d *servedDir) wait() error {
	<-d.ready
	return d.err
}

func (d *servedDir) close() {
	<-d.ready
	d.catalog.close()
	if d.side != nil {
		d.side.close()
	}
}

func (s *server) onThread(work func()) {
	s.threads <- struct{}{}
	defer func() { <-s.threads }()
	work()
}

func (s *server) openRoot(d *servedDir, q *rootQuestion) answer {
	defer close(d.ready)
	path, err := expandHome(q.Path)
	var at sighting
	if place := (files.Place{Path: path}); err == nil && q.From < 0 {
		at, err = openTargetFor(place, q.Only)
	} else if err == nil {
		at, err = openSource(q.From, files.Source{Base: place, Top: q.Top})
	}
	if err != nil || at.side == nil {
		return answer{Err: newFailure(err)}
	}
	d.side, at.side.owners = at.side, s.owners
	top := s.lister.item(&at)
	if at.side.isTarget() && !at.isDir() {
		d.side.prefix = at.name // the near side knows a lone file by no name
	} else {
		d.catalog, err = s.lister.catalog(d.side, d.path, false)
	}
	return answer{Items: []item{top}, Err: newFailure(err)}
}

func (s *server) enter(d, parent *servedDir, q *enterQuestion) {
	defer close(d.ready)
	if d.err = parent.wait(); d.err != nil {
		return
	}
	s.onThread(func() {
		if d.side, d.err = parent.side.enter(q.Name); d.err == nil {
			d.catalog, d.err = s.lister.catalog(d.side, d.path, q.Extra)
			d.side.names = nil // the catalog has them
		}
	})
}

func (s *server) list(d *servedDir, q *spanQuestion) answer {
	if err := d.wait(); err != nil {
		return answer{Err: newFailure(err)}
	}
	// One cut is borne, or a single name more than the near side has would cost a round trip.
	if cuts := d.catalog.cuts(q.Span); len(cuts) > 1 {
		return answer{Cuts: cuts[:min(len(cuts), maxCuts)]}
	}
	names, err := d.catalog.read(q.Span)
	if err != nil {
		return answer{Err: newFailure(err)}
	}
	items := make([]item, len(names))
	var chunks sync.WaitGroup
	for at := 0; at < len(names); at += noteChunk {
		s.threads <- struct{}{}
		chunks.Go(func() {
			defer func() { <-s.threads }()
			s.lister.note(d.side, d.path, names[at:min(at+noteChunk, len(names))], items[at:])
		})
	}
	chunks.Wait()
	items = withoutBlanks(items)
	digest, covered := s.lister.digest(d.side.tree, d.path, items)
	if digest == "" || digest != q.Digest {
		return answer{Items: items}
	}
	a := answer{Same: true}
	for i := range covered {
		if covered[i].Links.Count > 0 {
			a.Links = append(a.Links, linksAt{i, covered[i].Links})
		}
	}
	return a
}

func (s *server) lookUp(d *servedDir, names []string) answer {
	a := answer{Err: newFailure(d.wait())}
	if a.Err == nil {
		s.onThread(func() { a.Items = s.lister.lookUp(d.side, d.path, names) })
	}
	return a
}

func (s *server) sum(d *servedDir, name string) answer {
	var sum string
	err := d.wait()
	if err == nil {
		s.onThread(func() { sum, err = d.side.sum(s.ctx, name) })
	}
	return answer{Sum: sum, Err: newFailure(err)}
}
