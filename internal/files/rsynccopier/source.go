package rsynccopier

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"

	"syncpipe/internal/files"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// LookAtOperand implements repair.Looker.
func (c *Copier) LookAtOperand(ctx context.Context, from int) (repair.Operand, error) {
	if operand, found := c.early.takeOperand(from); found {
		return operand, nil
	}
	return c.lookAtOperand(ctx, from)
}

func (c *Copier) lookAtOperand(ctx context.Context, from int) (repair.Operand, error) {
	source := c.job.Sources[from]
	if c.isPlainLocal(source) {
		info, err := os.Lstat(source.Path)
		if err != nil {
			return repair.Operand{}, files.Cause(err)
		}
		return repair.Operand{Tops: []string{source.Top}, HasDir: info.IsDir()}, nil
	}
	var operand repair.Operand
	call := c.lookup.Call(func(item rsync.Item) {
		operand.Tops = append(operand.Tops, item.Path)
		operand.HasDir = operand.HasDir || item.Type == wire.Dir
	})
	if source.Top == files.Root {
		call = call.ListFrom(source, []string{files.Root})
	} else {
		call.From = source.Place
	}
	err := rsync.IgnoreVanished(c.client.Run(ctx, call))
	if err == nil && len(operand.Tops) == 0 {
		err = os.ErrNotExist
	}
	return operand, err
}

// LookInSource implements repair.Looker.
func (c *Copier) LookInSource(ctx context.Context, query repair.SourceQuery) (map[string]repair.SourceEntry, error) {
	candidates, seenNotEmpty, err := c.candidates(ctx, query)
	if err != nil {
		return nil, err
	}
	if query.RefuseEmpty && !seenNotEmpty {
		if err := c.refuseEmpty(ctx, query.From); err != nil {
			return nil, err
		}
	}
	var fold func(string) string
	if query.IgnoreCase {
		fold = repair.FoldCase
	}
	items, err := c.lookup.Trace(ctx, c.job.Sources[query.From], candidates, fold)
	if err != nil {
		return nil, err
	}
	entries := map[string]repair.SourceEntry{}
	for path, item := range items {
		entries[path] = repair.SourceEntry{Path: item.Path, Type: item.Type}
	}
	return entries, nil
}

// candidates rules out, in one run at most, the paths that the source surely lacks. It
// asks for the source's sample too, which mostly saves a run to see that it isn't empty.
func (c *Copier) candidates(ctx context.Context, query repair.SourceQuery) (paths []string, seenNotEmpty bool, err error) {
	if query.IgnoreCase || len(query.Paths) == 0 {
		return query.Paths, false, nil
	}
	if source := c.job.Sources[query.From]; c.isPlainLocal(source) {
		return slices.DeleteFunc(slices.Clone(query.Paths), func(path string) bool { return lacks(source, path) }), false, nil
	}
	sample := c.samples.get(query.From)
	asked := query.Paths
	if sample != "" {
		asked = append(slices.Clip(asked), sample)
	}
	paths, err = c.lookup.Candidates(ctx, c.job.Sources[query.From], asked)
	if err != nil {
		return nil, false, err
	}
	// When rsync has had trouble, every path is a candidate, and the sample proves nothing.
	seenNotEmpty = slices.Contains(paths, sample) && len(paths) < len(asked)
	if !slices.Contains(query.Paths, sample) {
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == sample })
	}
	return paths, seenNotEmpty, nil
}

// lacks reports whether a local source surely has nothing at a path.
func lacks(source files.Source, path string) bool {
	_, err := os.Lstat(source.Base.Join(path).Path)
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)
}

// refuseEmpty returns an error if a source directory is empty or gone, and else takes a new sample.
func (c *Copier) refuseEmpty(ctx context.Context, from int) error {
	source := c.job.Sources[from]
	name, err := c.client.Peek(ctx, source.Place)
	if err != nil {
		return err
	}
	if name == "" {
		return files.EmptySourceError(source)
	}
	c.samples.set(from, files.JoinPath(source.Top, name))
	return nil
}

// samples holds, for each source, one path that it was seen to have.
type samples struct {
	mu    sync.Mutex
	paths map[int]string
}

func (s *samples) get(from int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.paths[from]
}

func (s *samples) set(from int, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.paths == nil {
		s.paths = map[int]string{}
	}
	s.paths[from] = path
}
