package remote

import (
	"sync"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/tree"
)

// maxCuts bounds an answer. The last piece is then still too long, and is cut again when it is asked for.
const maxCuts = 1024

// A serverDir is the far side's end of a Dir. Questions about it may come while it is still being opened.
type serverDir struct {
	path     string
	inTarget bool
	// opened is closed when the fields below are set.
	opened chan struct{}
	dir    *tree.Dir
	names  *listing.SortedNames
	err    error
}

func (s *server) newDir(h handle, path string, inTarget bool) *serverDir {
	s.dirs[h] = &serverDir{path: path, inTarget: inTarget, opened: make(chan struct{})}
	return s.dirs[h]
}

func (d *serverDir) awaitOpen() error {
	<-d.opened
	return d.err
}

func (d *serverDir) close() {
	<-d.opened
	d.names.Close()
	if d.dir != nil {
		d.dir.Close()
	}
}

// onThread runs work once one of the threads is free.
func (s *server) onThread(work func()) {
	s.threads <- struct{}{}
	defer func() { <-s.threads }()
	work()
}

func (s *server) openOperand(d *serverDir, q *rootQuestion) answer {
	defer close(d.opened)
	path, err := ExpandHome(q.Path)
	if err != nil {
		return answer{Err: listing.NewError(err)}
	}
	var operand tree.Operand
	if d.inTarget {
		operand, err = tree.OpenTarget(files.Place{Path: path}, q.Only, q.Lists)
	} else {
		q.Source.Base = files.Place{Path: path}
		operand, err = tree.OpenSource(q.Source, q.Lists)
	}
	if err != nil || operand.Dir == nil {
		return answer{Err: listing.NewError(err)}
	}
	d.dir = operand.Dir
	item := s.lister.Item(operand.Dir, operand.Name, &operand.Entry, d.inTarget)
	d.names, err = s.lister.SortNames(d.dir, d.path, false)
	a := answer{Items: []listing.Item{item}, Err: listing.NewError(err)}
	if s.lister.ComparesExtras() {
		a.Support = operand.Dir.Support(operand.Name)
	}
	return a
}

func (s *server) enter(d, parent *serverDir, q *enterQuestion) {
	defer close(d.opened)
	d.err = parent.awaitOpen()
	if d.err != nil {
		return
	}
	s.onThread(func() {
		d.dir, d.err = parent.dir.Enter(q.Name, q.Lists)
		if d.err != nil {
			return
		}
		d.names, d.err = s.lister.SortNames(d.dir, d.path, q.Extra)
		if d.dir.IsOpen() {
			d.dir.FirstPage.Names = nil // saves memory: d.names has them
		}
	})
}

func (s *server) list(d *serverDir, q *spanQuestion) answer {
	if err := d.awaitOpen(); err != nil {
		return answer{Err: listing.NewError(err)}
	}
	// The near side chose the span by its own blocks, so it mostly straddles two
	// of ours. Asking for a cut costs a round trip, so only a longer span gets one.
	if cuts := d.names.Cuts(q.Span); len(cuts) > 1 {
		return answer{Cuts: cuts[:min(len(cuts), maxCuts)]}
	}
	names, err := d.names.Read(q.Span)
	if err != nil {
		return answer{Err: listing.NewError(err)}
	}
	items := s.readItems(d, names)
	digest := s.lister.Digest(d.path, items, d.inTarget)
	if digest.Hash == "" || digest.Hash != q.Digest {
		return answer{Items: items}
	}
	a := answer{Same: true}
	for i, item := range digest.Items {
		if item.Links.Count > 0 {
			a.Links = append(a.Links, linksAt{i, item.Links})
		}
	}
	return a
}

// readItems spreads the names over the threads, since on network storage each lstat waits.
func (s *server) readItems(d *serverDir, names []string) []listing.Item {
	items := make([]listing.Item, len(names))
	var chunks sync.WaitGroup
	for start := 0; start < len(names); start += listing.NamesPerThread {
		end := min(start+listing.NamesPerThread, len(names))
		s.threads <- struct{}{}
		chunks.Go(func() {
			defer func() { <-s.threads }()
			s.lister.Fill(items[start:end], d.dir, d.path, names[start:end], d.inTarget)
		})
	}
	chunks.Wait()
	return listing.WithoutBlanks(items)
}

func (s *server) lookUp(d *serverDir, names []string) answer {
	if err := d.awaitOpen(); err != nil {
		return answer{Err: listing.NewError(err)}
	}
	var items []listing.Item
	s.onThread(func() { items = s.lister.LookUp(d.dir, d.path, names, d.inTarget) })
	return answer{Items: items}
}

func (s *server) sum(d *serverDir, name string) answer {
	var sum string
	err := d.awaitOpen()
	if err == nil {
		s.onThread(func() { sum, err = d.dir.Sum(s.ctx, name) })
	}
	return answer{Sum: sum, Err: listing.NewError(err)}
}
