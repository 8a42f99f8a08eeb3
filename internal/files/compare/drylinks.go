package compare

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files/rsync"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// A linkScan puts the rsync engine's changed files into their hard-link groups.
// A dry run doesn't name a link that the target has already, so a second one,
// into an empty folder, learns the groups.
type linkScan struct {
	*dryRun
	// byPath holds for each path its change, and then its group's first name.
	byPath  *spill.Sorter
	groups  *linkGroups
	deletes map[string]bool
	any     bool // the source has hard links
}

// What a value in byPath starts with.
const (
	tagChange = 'c'
	tagLeader = 'l'
)

func newLinkScan(r *dryRun) *linkScan {
	return &linkScan{dryRun: r, byPath: spill.NewSorter(sorterMemory), groups: newLinkGroups(r.report.Found), deletes: map[string]bool{}}
}

func (l *linkScan) close() {
	l.byPath.Close()
	l.groups.close()
}

// repeated reports whether a delete was seen lately. A dry run prints those
// under a directory twice, if a hard link is to take its place.
func (l *linkScan) repeated(path string) bool {
	if l.deletes[path] {
		return true
	}
	if len(l.deletes) >= waitingMembers {
		clear(l.deletes)
	}
	l.deletes[path] = true
	return false
}

// mayBeLinked lets the single files of a local source go on at once.
func (l *linkScan) mayBeLinked(f wire.File) bool {
	var st unix.Stat_t
	if f.Type == wire.Dir {
		return false
	}
	if l.source.Remote() || unix.Lstat(l.source.Base.Join(string(f.Path)).Path, &st) != nil {
		return true
	}
	return st.Nlink > 1 || st.Mode&unix.S_IFMT == unix.S_IFLNK && f.Type != wire.Symlink // as under -L
}

func (l *linkScan) hold(f wire.File) error {
	return l.byPath.Add([]byte(f.Path), append([]byte{tagChange}, member{File: f}.encode()...))
}

func (l *linkScan) finish(ctx context.Context) error {
	if l.any && l.byPath.Len() > 0 {
		if err := l.learnGroups(ctx); err != nil {
			return err
		}
	}
	for entries, err := range l.byPath.Groups() {
		if err != nil {
			return err
		}
		if err := l.join(entries); err != nil {
			return err
		}
	}
	return l.groups.flush(ctx)
}

func (l *linkScan) learnGroups(ctx context.Context) error {
	call := l.call
	call.To, call.Args = l.client.Empty(), slices.Concat(withoutTargetRules(call.Args), []string{"--no-checksum"})
	call.Item = func(item rsync.Item) error {
		if item.Leader == "" {
			return nil
		}
		leader := wire.File{Op: wire.Update, Path: wire.Bytes(item.Leader), Type: item.Type, Size: item.Size, From: l.from}
		value := append([]byte{tagLeader}, member{File: leader}.encode()...)
		return errors.Join(l.byPath.Add([]byte(item.Path), value), l.byPath.Add([]byte(item.Leader), value))
	}
	err := l.client.Run(ctx, call)
	if exit, ok := errors.AsType[*rsync.ExitError](err); ok && exit.Partial() {
		return nil // the first run has reported what can't be read
	}
	return err
}

// withoutTargetRules drops the options under which rsync would list nothing for an empty target.
func withoutTargetRules(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--existing" || arg == "--ignore-non-existing" })
}

// join files one path under its group's first name.
func (l *linkScan) join(entries []spill.Entry) error {
	path, first, last := entries[0].Key, entries[0].Value, entries[len(entries)-1].Value
	// An unchanged name has only its leader's record, which has no reasons.
	m, err := decodeMember(first[1:])
	if err != nil {
		return err
	}
	m.Path = wire.Bytes(path)
	key := m.Path
	if last[0] == tagLeader {
		leader, err := decodeMember(last[1:])
		if err != nil {
			return err
		}
		key = leader.Path
	}
	return l.groups.addLate(string(key), m)
}
