package report

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"syncpipe/internal/wire"
)

const (
	// maxUnits is how many units have figures of their own. The rest share one set.
	maxUnits = 10_000
	// maxOtherUnits is how far the rest are counted.
	maxOtherUnits = 1 << 20
)

// A Unit holds the figures of one tree, table or index. Its methods may be called at the same time.
type Unit struct {
	items                           Tally
	scanned, bytes, skipped, failed atomic.Int64
	defined, finished               atomic.Bool
}

// Scanned counts items that have been compared.
func (u *Unit) Scanned(n int64) { u.scanned.Add(n) }

// Finish says whether the unit's latest comparison has come to its end without an error.
func (u *Unit) Finish(well bool) { u.finished.Store(well) }

// Add counts records of one kind and op, which a finder has printed or apply has carried out.
func (u *Unit) Add(head wire.Head, records int, bytes int64) {
	if head.Kind == wire.KindTable || head.Kind == wire.KindIndex {
		u.defined.Store(true)
		return
	}
	u.items.AddMany(head.Op, records)
	u.bytes.Add(bytes)
}

// Skip counts a record that has left nothing to do.
func (u *Unit) Skip() { u.skipped.Add(1) }

// Fail counts a record that has failed.
func (u *Unit) Fail() { u.failed.Add(1) }

// Units are those of one run. The zero value is ready for use, and its methods may be called at the same time.
type Units struct {
	mu     sync.Mutex
	byName map[string]*Unit
	trees  []string

	others     Unit
	otherNames map[uint64]struct{}
}

var nameSeed = maphash.MakeSeed()

// Named returns the table or index that the records call so.
func (us *Units) Named(name string) *Unit { return us.named([]byte(name)) }

func (us *Units) named(name []byte) *Unit {
	us.mu.Lock()
	defer us.mu.Unlock()
	if unit, known := us.byName[string(name)]; known {
		return unit
	}
	if us.byName == nil {
		us.byName, us.otherNames = map[string]*Unit{}, map[uint64]struct{}{}
	}
	// No store has names nearly so long, but a stream may.
	if len(us.byName) >= maxUnits || len(name) > maxText {
		if len(us.otherNames) < maxOtherUnits {
			us.otherNames[maphash.Bytes(nameSeed, name)] = struct{}{}
		}
		return &us.others
	}
	unit := new(Unit)
	us.byName[string(name)] = unit
	return unit
}

// SetTrees names the sources of a job of files, in the order of the operands. It comes before any record.
func (us *Units) SetTrees(sources []string) {
	us.trees = sources
	for _, source := range sources {
		us.Named(source)
	}
}

// OfFile returns the tree of a file record. One that names no source of the job counts under "".
func (us *Units) OfFile(file wire.File) *Unit {
	if file.From < 0 || file.From >= len(us.trees) {
		return us.Named("")
	}
	return us.Named(us.trees[file.From])
}

// OfRecord returns a record's unit and the bytes that it stands for. An object belongs to no unit, and gives nil.
func (us *Units) OfRecord(record wire.Record) (unit *Unit, bytes int64) {
	if record.Kind == wire.KindFile {
		file, _ := record.File() // applying it tells what is wrong
		return us.OfFile(file), BytesToCopy(file)
	}
	if name := record.Unit(); len(name) > 0 {
		return us.named(name), int64(len(record.Raw)) + 1
	}
	return nil, 0
}

// Count is how many units there have been.
func (us *Units) Count() int64 {
	us.mu.Lock()
	defer us.mu.Unlock()
	return int64(len(us.byName) + len(us.otherNames))
}

// BytesToCopy is a file's size, or 0 if its content is right already.
func BytesToCopy(file wire.File) int64 {
	hasContent := file.Op != wire.Delete && (file.Type == wire.Regular || file.Type == "")
	if !hasContent || len(file.Why) > 0 && !slices.ContainsFunc(file.Why, concernsContent) {
		return 0
	}
	return max(0, file.Size)
}

func concernsContent(why wire.Reason) bool {
	return slices.Contains([]wire.Reason{wire.WhyType, wire.WhySize, wire.WhyChecksum, wire.WhyMtime, wire.WhyNanoseconds}, why)
}

// figures returns the units in order of their names, as a report has them.
func (us *Units) figures(s Summary) unitList {
	list := unitList{Units: []unitFigures{}}
	if us == nil {
		return list
	}
	us.mu.Lock()
	defer us.mu.Unlock()
	for name, unit := range us.byName {
		figures := unit.figures(s)
		figures.Name = wire.Bytes(name)
		if s.Scan != nil && us.trees != nil {
			figures.Scanned = nil // the engines count the entries of all sources together
			if len(us.trees) == 1 {
				figures.Scanned = &s.Scan.Scanned
			}
		}
		list.Units = append(list.Units, figures)
		list.Bytes += figures.Bytes
	}
	slices.SortFunc(list.Units, func(a, b unitFigures) int { return cmp.Compare(a.Name, b.Name) })
	if len(us.otherNames) > 0 {
		others := us.others.figures(s)
		others.Count = int64(len(us.otherNames))
		if s.Scan != nil {
			others.Complete = &s.Complete
		}
		list.Others = &others
		list.Bytes += others.Bytes
	}
	return list
}

func (u *Unit) figures(s Summary) unitFigures {
	counts := u.items.Counts()
	figures := unitFigures{Ops: opCounts{counts.Create, counts.Update, counts.Delete}, Bytes: u.bytes.Load(), Defined: u.defined.Load()}
	if s.Scan != nil {
		figures.Scanned, figures.Complete = new(u.scanned.Load()), new(s.Complete || u.finished.Load())
	} else {
		figures.Skipped, figures.Failed = new(u.skipped.Load()), new(u.failed.Load())
	}
	return figures
}
