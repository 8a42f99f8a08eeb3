package rsyncscan

import (
	"context"
	"errors"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/hardlinks"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// maxRecentDeletes bounds the memory that goes to noticing repeats.
const maxRecentDeletes = 30000

// A linkScan puts one source's changed files into their hard-link groups.
//
// A dry run doesn't name a link that the target has already. So a second one,
// into an empty folder, learns the groups: it names for each link the group's
// first name, which rsync calls its leader.
type linkScan struct {
	client *rsync.Client
	call   rsync.Call // the first dry run
	source files.Source
	from   int

	// notes holds under each path its change, if it has one, and then its leader, if it has one.
	notes          *spill.Sorter
	groups         *hardlinks.Groups
	recentDeletes  map[string]bool
	sourceHasLinks bool
}

// A note is one of these bytes, and then a record.
const (
	noteOfChange = 'c'
	noteOfLeader = 'l'
)

func newLinkScan(client *rsync.Client, call rsync.Call, source files.Source, from int, report scan.Report) *linkScan {
	return &linkScan{
		client: client, call: call, source: source, from: from,
		notes: spill.NewSorter(scan.SpillMemory), groups: hardlinks.New(report.Found), recentDeletes: map[string]bool{},
	}
}

func (l *linkScan) close() {
	l.notes.Close()
	l.groups.Close()
}

// noteDelete remembers a delete, and reports whether it was seen lately. A dry
// run prints those under a directory twice, if a hard link is to take its place.
func (l *linkScan) noteDelete(path string) (isRepeat bool) {
	if l.recentDeletes[path] {
		return true
	}
	if len(l.recentDeletes) >= maxRecentDeletes {
		clear(l.recentDeletes)
	}
	l.recentDeletes[path] = true
	return false
}

// mayBeLinked returns false for an entry that surely has one name, so that it need not wait.
func (l *linkScan) mayBeLinked(record wire.File) bool {
	if record.Type == wire.Dir {
		return false
	}
	if l.source.Remote() {
		return true
	}
	entry, err := tree.Lstat(l.source.Base.Join(string(record.Path)).Path)
	if err != nil {
		return true
	}
	// Under -L, rsync reports the file behind a symbolic link, of which lstat says nothing.
	isFollowedLink := entry.Type() == wire.Symlink && record.Type != wire.Symlink
	return entry.Links > 1 || isFollowedLink
}

// hold keeps a change until finish.
func (l *linkScan) hold(record wire.File) error {
	return l.notes.Add([]byte(record.Path), record.AppendJSON([]byte{noteOfChange}))
}

// finish reports the changes that were held, one record for each group.
func (l *linkScan) finish(ctx context.Context) error {
	if l.sourceHasLinks && l.notes.Len() > 0 {
		if err := l.learnLeaders(ctx); err != nil {
			return err
		}
	}
	for notes, err := range l.notes.Groups() {
		if err != nil {
			return err
		}
		if err := l.addToGroup(notes); err != nil {
			return err
		}
	}
	return l.groups.Flush(ctx)
}

func (l *linkScan) learnLeaders(ctx context.Context) error {
	call := l.call
	call.To = l.client.Empty()
	// With these options, rsync would not list everything for an empty target.
	call.Args = slices.DeleteFunc(slices.Clone(call.Args), func(arg string) bool {
		return arg == "--existing" || isCompareDest(arg)
	})
	call.Args = append(call.Args, "--no-checksum")
	call.Item = func(item rsync.Item) error {
		if item.Leader == "" {
			return nil
		}
		leader := wire.File{Op: wire.Update, Path: wire.Bytes(item.Leader), Type: item.Type, Size: item.Size, From: l.from}
		note := leader.AppendJSON([]byte{noteOfLeader})
		return errors.Join(l.notes.Add([]byte(item.Path), note), l.notes.Add([]byte(item.Leader), note))
	}
	_, err := rsync.SplitPartial(l.client.Run(ctx, call)) // the first run has reported what can't be read
	return err
}

// addToGroup takes the notes of one path. Its group goes by its leader's path, or its own if it has no leader.
func (l *linkScan) addToGroup(notes []spill.Entry) error {
	path := string(notes[0].Key)
	first, last := notes[0].Value, notes[len(notes)-1].Value
	// For a name without a change this is its leader's record: an update without reasons, as a member needs.
	record, err := scan.DecodeRecord(first[1:])
	if err != nil {
		return err
	}
	record.Path = wire.Bytes(path)
	group := path
	if last[0] == noteOfLeader {
		leader, err := scan.DecodeRecord(last[1:])
		if err != nil {
			return err
		}
		group = string(leader.Path)
	}
	return l.groups.AddByKey(group, hardlinks.Member{Record: record})
}
