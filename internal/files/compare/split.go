package compare

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/parts"
	"syncpipe/internal/wire"
)

const (
	// A survey goes deeper until each part can have so many unread directories,
	// whose sizes then average out, or until it is too deep or too long.
	dirsPerPart   = 64
	surveyDepth   = 16
	surveyEntries = 1_000_000
	// unreadWeight is a guess at the entries below a directory.
	unreadWeight = 100
	maxMarks     = 40000
)

// A survey is an even sample of the sources' entries, down to some depth.
type survey struct {
	depth           int
	entries, unread int
	// A path is in the sample if its hash has none of these bits.
	mask    uint64
	weights map[string]int64
}

func (v *survey) add(path string, isDir bool) {
	weight := int64(1)
	if v.entries++; isDir && strings.Count(path, "/")+1 == v.depth {
		v.unread, weight = v.unread+1, unreadWeight
	}
	if xxh3.HashString(path)&v.mask == 0 {
		v.weights[path] = weight
	}
	if len(v.weights) > maxMarks {
		v.mask = v.mask<<1 | 1
		maps.DeleteFunc(v.weights, func(path string, _ int64) bool { return xxh3.HashString(path)&v.mask != 0 })
	}
}

// Marks reads the top of the sources, and returns where to cut them into about n parts.
func (s *Scan) Marks(ctx context.Context, n int) ([]parts.Mark, error) {
	options, _, err := s.rsyncOptions()
	if err != nil {
		return nil, err
	} else if s.HardLinks {
		return nil, errLinksInParts
	}
	var client *rsync.Client
	if slices.ContainsFunc(s.Job.Sources, files.Source.Remote) {
		if client, err = rsync.NewClient(s.Job, s.Rsync, options, s.Log); err != nil {
			return nil, err
		}
		s.AtExit(client.Close)
	}
	v := &survey{unread: 1}
	for v.unread > 0 && v.unread < dirsPerPart*n && v.depth < surveyDepth && v.entries < surveyEntries {
		v = &survey{depth: v.depth + 1, weights: map[string]int64{}}
		for _, source := range s.Job.Sources {
			if !source.Remote() {
				s.surveyLocal(ctx, v, source.Base, source.Top)
			} else if err := s.surveyRemote(ctx, v, client, source); err != nil {
				return nil, err
			}
		}
	}
	var marks []parts.Mark
	for path, weight := range v.weights {
		marks = append(marks, parts.Mark{At: position(path), Weight: weight})
	}
	slices.SortFunc(marks, func(a, b parts.Mark) int { return parts.Compare(a.At, b.At) })
	return marks, context.Cause(ctx)
}

var errLinksInParts = errors.New("hard links can't be kept across parts, since a part sees only its own names; run the job whole, or without -H")

// surveyLocal passes over what it can't read: the part that has it will tell.
func (s *Scan) surveyLocal(ctx context.Context, v *survey, base files.Place, path string) {
	dir, err := os.OpenFile(base.Join(path).Path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		v.add(path, false)
		return
	}
	defer dir.Close()
	for err == nil && ctx.Err() == nil {
		var page []os.DirEntry
		page, err = dir.ReadDir(pageSize)
		for _, e := range page {
			switch below := files.JoinPath(path, e.Name()); {
			case s.Rules.Excludes(below, e.IsDir()):
			case e.IsDir() && strings.Count(below, "/")+1 < v.depth:
				s.surveyLocal(ctx, v, base, below)
			default:
				v.add(below, e.IsDir())
			}
		}
	}
}

func (s *Scan) surveyRemote(ctx context.Context, v *survey, client *rsync.Client, source files.Source) error {
	err := client.Run(ctx, rsync.Call{
		Args: []string{"-nrlD", "--exclude=" + strings.Repeat("/*", v.depth+1), "--from0", "--exclude-from=-"},
		From: source.Place, To: client.Empty(), Stdin: s.Rules.ForRsync(),
		Item: func(item rsync.Item) error {
			if item.Path != files.Root {
				v.add(item.Path, item.Type == wire.Dir)
			}
			return nil
		},
	})
	if exit, ok := errors.AsType[*rsync.ExitError](err); ok && exit.Partial() && v.entries > 0 {
		return nil
	}
	return err
}
