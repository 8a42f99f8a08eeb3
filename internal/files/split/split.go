// Package split finds where to cut a file job into parts of about equal work.
package split

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/rsyncscan"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/parts"
	"syncpipe/internal/wire"
)

const (
	// dirsPerPart is how many unread directories each part should get, so that their sizes average out.
	dirsPerPart = 64
	// No deeper sample is taken after one that has reached either of these.
	maxDepth   = 16
	maxEntries = 1_000_000
	// unreadDirWeight is a guess at the entries below a directory.
	unreadDirWeight = 100
	maxMarks        = 40000
)

// Marks reads the top levels of the sources, and returns the places at which they may be cut into n parts.
func Marks(ctx context.Context, options scan.Options, settings rsync.Settings, n int) ([]parts.Mark, error) {
	asked, err := settings.Parse(rsyncopts.Finder)
	if err != nil {
		return nil, err
	}
	if rsyncscan.MergeCriteria(options.Criteria, asked).HardLinks {
		return nil, scan.ErrLinksInParts
	}
	var client *rsync.Client
	if slices.ContainsFunc(options.Job.Sources, files.Source.Remote) {
		client, err = rsync.NewClient(options.Job, settings, asked.Options, options.Log)
		if err != nil {
			return nil, err
		}
		options.AtExit(client.Close)
	}
	for depth := 1; ; depth++ {
		s := &sample{rules: &options.Rules, depth: depth, weights: map[string]int64{}}
		for _, source := range options.Job.Sources {
			if !source.Remote() {
				s.readLocal(ctx, source.Base, source.Top)
			} else if err := s.readRemote(ctx, client, source); err != nil {
				return nil, err
			}
		}
		fineEnough := s.unreadDirs == 0 || s.unreadDirs >= dirsPerPart*n
		if fineEnough || depth == maxDepth || s.entries >= maxEntries {
			return s.marks(), context.Cause(ctx)
		}
	}
}

// A sample is an even share of the sources' entries, down to some depth.
type sample struct {
	rules *filter.Rules
	depth int
	// entries counts all that were seen, and unreadDirs the directories at the lowest level.
	entries, unreadDirs int
	// weights has the paths whose hash has no bit of mask. Each bit more halves the sample.
	weights map[string]int64
	mask    uint64
}

func depthOf(path string) int { return strings.Count(path, "/") + 1 }

func (s *sample) includes(path string) bool { return xxh3.HashString(path)&s.mask == 0 }

func (s *sample) add(path string, isDir bool) {
	s.entries++
	weight := int64(1)
	if isDir && depthOf(path) == s.depth {
		s.unreadDirs++
		weight = unreadDirWeight
	}
	if s.includes(path) {
		s.weights[path] = weight
	}
	if len(s.weights) > maxMarks {
		s.mask = s.mask<<1 | 1
		maps.DeleteFunc(s.weights, func(path string, _ int64) bool { return !s.includes(path) })
	}
}

func (s *sample) marks() []parts.Mark {
	var marks []parts.Mark
	for path, weight := range s.weights {
		marks = append(marks, parts.Mark{At: scan.Position(path), Weight: weight})
	}
	slices.SortFunc(marks, func(a, b parts.Mark) int { return parts.Compare(a.At, b.At) })
	return marks
}

// readLocal passes over what it can't read: the scan of the part that has it will report it.
func (s *sample) readLocal(ctx context.Context, base files.Place, path string) {
	dir, err := os.OpenFile(base.Join(path).Path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		s.add(path, false)
		return
	}
	defer dir.Close()
	for err == nil && ctx.Err() == nil {
		var page []os.DirEntry
		page, err = dir.ReadDir(tree.PageSize)
		for _, entry := range page {
			below := files.JoinPath(path, entry.Name())
			switch {
			case s.rules.Excludes(below, entry.IsDir()):
			case entry.IsDir() && depthOf(below) < s.depth:
				s.readLocal(ctx, base, below)
			default:
				s.add(below, entry.IsDir())
			}
		}
	}
}

// readRemote lists a source by a dry run into an empty folder.
func (s *sample) readRemote(ctx context.Context, client *rsync.Client, source files.Source) error {
	tooDeep := strings.Repeat("/*", s.depth+1)
	err := client.Run(ctx, rsync.Call{
		Args: []string{"-nrlD", "--exclude=" + tooDeep, "--from0", "--exclude-from=-"},
		From: source.Place, To: client.Empty(), Stdin: s.rules.ForRsync(),
		Item: func(item rsync.Item) error {
			if item.Path != files.Root {
				s.add(item.Path, item.Type == wire.Dir)
			}
			return nil
		},
	})
	if someFiles, _ := rsync.SplitPartial(err); someFiles != nil && s.entries > 0 {
		return nil
	}
	return err
}
