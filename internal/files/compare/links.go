package compare

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

const (
	// waitingMembers is how many names wait in memory for the rest of their groups.
	waitingMembers = 30000
	sorterMemory   = 4 << 20
)

// A member is one name of a group of hard links. Its record is an update
// without reasons if the target's entry looks the same.
type member struct {
	wire.File
	target inode
}

func (i inode) append(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, i.device), i.number)
}

func (m member) encode() []byte { return m.AppendJSON(m.target.append(nil)) }

func decodeMember(value []byte) (member, error) {
	f, err := wire.Record{Head: wire.Head{Kind: wire.KindFile}, Raw: value[16:]}.File()
	return member{f, inode{binary.BigEndian.Uint64(value), binary.BigEndian.Uint64(value[8:])}}, err
}

// groupRecord returns the one record for a group, and false if nothing differs.
func groupRecord(group []member) (wire.File, bool) {
	slices.SortFunc(group, func(a, b member) int { return cmp.Compare(a.Path, b.Path) })
	f := group[0].File
	f.Op, f.Why = wire.Create, nil
	split := false
	for i, m := range group {
		if i > 0 {
			f.Links = append(f.Links, m.Path)
		}
		if m.Op == wire.Update {
			f.Op = wire.Update
		}
		split = split || m.Op != group[0].Op || m.target != group[0].target
		for _, reason := range m.Why {
			if reason == wire.WhyLinks {
				split = true
			} else if !slices.Contains(f.Why, reason) {
				f.Why = append(f.Why, reason)
			}
		}
	}
	if split {
		f.Why = append(f.Why, wire.WhyLinks)
	}
	return f, f.Op == wire.Create || len(f.Why) > 0
}

// linkGroups gathers the names of each inode. A group is reported as soon as
// all its names are seen, and else at the end of the scan.
type linkGroups struct {
	found  func(wire.Difference) error
	sorter *spill.Sorter

	mu      sync.Mutex
	waiting map[string][]member
	count   int
}

func newLinkGroups(found func(wire.Difference) error) *linkGroups {
	return &linkGroups{found: found, sorter: spill.NewSorter(sorterMemory), waiting: map[string][]member{}}
}

// add takes one of the size names of a source's inode.
func (g *linkGroups) add(source inode, size int, m member) error {
	// One rsync copies a group, and it has one source.
	key := string(source.append(binary.BigEndian.AppendUint32(nil, uint32(m.From))))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting[key] = append(g.waiting[key], m)
	g.count++
	if group := g.waiting[key]; len(group) >= size {
		delete(g.waiting, key)
		g.count -= len(group)
		return g.report(group)
	}
	if g.count < waitingMembers {
		return nil
	}
	return g.spill()
}

// addLate takes a member of a group whose size isn't known.
func (g *linkGroups) addLate(key string, m member) error {
	return g.sorter.Add([]byte(key), m.encode())
}

func (g *linkGroups) spill() error {
	for key, group := range g.waiting {
		for _, m := range group {
			if err := g.addLate(key, m); err != nil {
				return err
			}
		}
	}
	clear(g.waiting)
	g.count = 0
	return nil
}

func (g *linkGroups) report(group []member) error {
	if f, differs := groupRecord(group); differs {
		return g.found(f)
	}
	return nil
}

// flush reports the groups that are left.
func (g *linkGroups) flush(ctx context.Context) error {
	if err := g.spill(); err != nil {
		return err
	}
	for entries, err := range g.sorter.Groups() {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		group := make([]member, len(entries))
		for i, entry := range entries {
			if group[i], err = decodeMember(entry.Value); err != nil {
				return err
			}
		}
		if err := g.report(group); err != nil {
			return err
		}
	}
	return nil
}

func (g *linkGroups) close() { g.sorter.Close() }
