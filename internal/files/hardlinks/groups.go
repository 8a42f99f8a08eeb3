// Package hardlinks makes one record of all the names of a file.
package hardlinks

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// maxInMemory is how many names wait in memory for the rest of their groups.
const maxInMemory = 30000

// A Member is one name of a file that has several in the source.
type Member struct {
	// Record is an update without reasons if the target's entry looks the same.
	Record wire.File
	// InTarget is the file that the target has under this name, if that is known.
	InTarget tree.Inode
}

// Groups gathers the names of each file. A group is reported as soon as all
// its names are seen, and else by Flush.
type Groups struct {
	found   func(wire.Difference) error
	spilled *spill.Sorter // members by the key of their group

	mu       sync.Mutex
	waiting  map[string][]Member // by the key of their group
	inMemory int                 // members in waiting
}

// New returns Groups, which must be closed. found gets the record of each group that differs.
func New(found func(wire.Difference) error) *Groups {
	return &Groups{found: found, spilled: spill.NewSorter(scan.SpillMemory), waiting: map[string][]Member{}}
}

// Close frees the disk space.
func (g *Groups) Close() { g.spilled.Close() }

// Add takes one name of a source's file that has linkCount names.
func (g *Groups) Add(file tree.Inode, linkCount int, member Member) error {
	// A record has one source, so names from different sources make different groups.
	key := string(appendInode(binary.BigEndian.AppendUint32(nil, uint32(member.Record.From)), file))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting[key] = append(g.waiting[key], member)
	g.inMemory++
	if group := g.waiting[key]; len(group) >= linkCount {
		delete(g.waiting, key)
		g.inMemory -= len(group)
		return g.report(group)
	}
	if g.inMemory < maxInMemory {
		return nil
	}
	return g.spillWaiting()
}

// AddByKey takes a member of a group whose size isn't known, and which therefore waits for Flush.
func (g *Groups) AddByKey(key string, member Member) error {
	return g.spilled.Add([]byte(key), member.encode())
}

func (g *Groups) spillWaiting() error {
	for key, group := range g.waiting {
		for _, member := range group {
			if err := g.AddByKey(key, member); err != nil {
				return err
			}
		}
	}
	clear(g.waiting)
	g.inMemory = 0
	return nil
}

// Flush reports the groups that are left, once the scan has ended.
func (g *Groups) Flush(ctx context.Context) error {
	if err := g.spillWaiting(); err != nil {
		return err
	}
	for entries, err := range g.spilled.Groups() {
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		group := make([]Member, len(entries))
		for i, entry := range entries {
			group[i], err = decodeMember(entry.Value)
			if err != nil {
				return err
			}
		}
		if err := g.report(group); err != nil {
			return err
		}
	}
	return nil
}

func (g *Groups) report(group []Member) error {
	record := merge(group)
	if record.Op == wire.Update && len(record.Why) == 0 {
		return nil
	}
	return g.found(record)
}

// merge returns the record of a group. It is a create if the target has none of the names.
func merge(group []Member) wire.File {
	slices.SortFunc(group, func(a, b Member) int { return cmp.Compare(a.Record.Path, b.Record.Path) })
	first := group[0]
	record := first.Record
	record.Op, record.Why = wire.Create, nil
	for _, member := range group[1:] {
		record.Links = append(record.Links, member.Record.Path)
	}
	linksDiffer := false
	for _, member := range group {
		if member.Record.Op == wire.Update {
			record.Op = wire.Update
		}
		if member.Record.Op != first.Record.Op || member.InTarget != first.InTarget {
			linksDiffer = true // the target lacks some of the names, or has them as separate files
		}
		for _, reason := range member.Record.Why {
			if reason == wire.WhyLinks {
				linksDiffer = true
			} else if !slices.Contains(record.Why, reason) {
				record.Why = append(record.Why, reason)
			}
		}
	}
	if linksDiffer {
		record.Why = append(record.Why, wire.WhyLinks)
	}
	return record
}

const inodeSize = 16

func appendInode(dst []byte, inode tree.Inode) []byte {
	dst = binary.BigEndian.AppendUint64(dst, inode.Device)
	return binary.BigEndian.AppendUint64(dst, inode.Number)
}

func (m Member) encode() []byte { return m.Record.AppendJSON(appendInode(nil, m.InTarget)) }

func decodeMember(value []byte) (Member, error) {
	inode := tree.Inode{Device: binary.BigEndian.Uint64(value), Number: binary.BigEndian.Uint64(value[inodeSize/2:])}
	record, err := scan.DecodeRecord(value[inodeSize:])
	return Member{Record: record, InTarget: inode}, err
}
