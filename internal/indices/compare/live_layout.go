package compare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/selection"
	"syncpipe/internal/indices/compare/share"
	"syncpipe/internal/indices/seqno"
)

// objectsPause is the time between two looks at templates, pipelines and the like, whose changes nothing announces.
const objectsPause = 30 * time.Second

// layouts tell the feeds which indices the operands reach. Working that out
// takes requests for each index, so it is done only when a fingerprint has changed.
type layouts struct {
	scan *scan

	// Each side's feed has its own.
	source, target layout
	objectsSeen    time.Time

	mu sync.Mutex
	// pairs are from the source's feed, and selections counts how often they have changed.
	pairs      []selection.Pair
	selections uint64
	// changed has the units that have become other indices, or been redefined.
	changed map[string]bool
	// seenTargets has, by unit, what the target's feed found at its last look, and what comparisons have found since.
	seenTargets map[string][]identity
}

// An identity is the UUID of an index, or those of a data stream's backing indices.
type identity []string

// identityOf takes nil for an index that doesn't exist.
func identityOf(index *indices.Index) (uuids identity) {
	if index == nil {
		return nil
	}
	for _, concrete := range index.Concrete() {
		uuids = append(uuids, concrete.UUID())
	}
	return uuids
}

// continues allows for a data stream that has rolled over.
func (now identity) continues(before identity) bool {
	return slices.ContainsFunc(before, func(uuid string) bool { return slices.Contains(now, uuid) })
}

// noteTarget keeps an index that comes and goes between two looks of the feed from doing so unnoticed.
func (l *layouts) noteTarget(unit string, target *indices.Index) {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := identityOf(target)
	if !slices.ContainsFunc(l.seenTargets[unit], found.continues) {
		l.seenTargets[unit] = append(l.seenTargets[unit], found)
	}
}

// ofTarget returns the target's units, and tells of those that are no longer what has been seen of them.
func (l *layouts) ofTarget(ctx context.Context, changes finder.Changes) ([]seqno.Unit, error) {
	l.mu.Lock()
	seenBefore := maps.Clone(l.seenTargets) // what is noted during the look may be newer than its result
	l.mu.Unlock()
	units, err := l.readTarget(ctx, changes)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, unit := range units {
		now, before := identityOf(unit.Index), seenBefore[unit.Name]
		if unit.Unfit == nil && slices.ContainsFunc(before, func(seen identity) bool { return !now.continues(seen) }) {
			l.changed[unit.Name] = true
			changes.Gap(unit.Name, fmt.Sprintf("%s: %s was deleted, made anew or pointed at another index, so all its documents are compared", l.scan.clusters.Target.Label, unit.Path))
		}
		since := slices.Clone(l.seenTargets[unit.Name][len(before):])
		if now != nil {
			since = append(since, now)
		}
		l.seenTargets[unit.Name] = since
	}
	return units, nil
}

// takeChanged returns the units whose earlier descriptions are out of date.
func (l *layouts) takeChanged() map[string]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := l.changed
	l.changed = map[string]bool{}
	return changed
}

type layout struct {
	// current says that units are what fingerprint stands for.
	current     bool
	fingerprint uint64
	units       []seqno.Unit
	// definitions has a hash of each unit. The fingerprint may cover other indices too.
	definitions map[string]uint64
}

func (l *layouts) ofSource(ctx context.Context, changes finder.Changes) ([]seqno.Unit, error) {
	s := l.scan
	chooser, err := s.options.Indices.Chooser()
	if err != nil {
		return nil, err
	}
	fingerprint, err := s.clusters.Source.Fingerprint(ctx, chooser.Reach(), s.options.Schema || s.query != "")
	if err != nil || (l.source.current && fingerprint == l.source.fingerprint) {
		return l.source.units, err
	}
	sink := quietSink(s.sink)
	selector := selection.Selector{
		Options: s.options.Indices, Source: s.clusters.Source, Target: s.clusters.Target, CopiesAliases: s.options.Schema,
		Mappings: indices.SharedMappings{}, Sink: sink, Caveats: caveats.New(sink),
	}
	selected, err := selector.Select(ctx)
	if err != nil {
		return nil, err
	}
	pairs := slices.DeleteFunc(selected.Pairs, func(pair selection.Pair) bool { return !s.partReaches(pair) })
	var units []seqno.Unit
	for _, pair := range pairs {
		units = append(units, l.newUnit(pair, pair.SourceName, pair.Source))
	}
	l.mu.Lock()
	if l.update(&l.source, fingerprint, units, changes) {
		l.pairs = pairs
		l.selections++
	}
	l.mu.Unlock()
	l.source.current = sink.Faults() == nil
	return units, nil
}

func (l *layouts) readTarget(ctx context.Context, changes finder.Changes) ([]seqno.Unit, error) {
	s := l.scan
	// The target's feed asks for this look, since it doesn't restart the quiet time.
	if s.options.Schema && time.Since(l.objectsSeen) > objectsPause {
		if !l.objectsSeen.IsZero() {
			changes.Redefined()
		}
		l.objectsSeen = time.Now()
	}
	l.mu.Lock()
	pairs, selections := l.pairs, l.selections
	l.mu.Unlock()
	var names []string
	for _, pair := range pairs {
		names = append(names, pair.TargetName, pair.Unit())
	}
	fingerprint, err := s.clusters.Target.Fingerprint(ctx, slices.Compact(names), s.options.Schema || s.query != "")
	fingerprint += selections
	if err != nil || (l.target.current && fingerprint == l.target.fingerprint) {
		return l.target.units, err
	}
	var units []seqno.Unit
	mappings := indices.SharedMappings{}
	for _, pair := range pairs {
		unit, err := l.findInTarget(ctx, pair)
		if err != nil {
			return nil, err
		}
		if unit.Index != nil {
			mappings.Share(unit.Index)
		}
		units = append(units, unit)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.update(&l.target, fingerprint, units, changes)
	return units, nil
}

// findInTarget takes the pair's alias once the target has it, as a comparison does.
func (l *layouts) findInTarget(ctx context.Context, pair selection.Pair) (seqno.Unit, error) {
	cluster := l.scan.clusters.Target
	for _, name := range slices.Compact([]string{pair.Unit(), pair.TargetName}) {
		found, err := cluster.Resolve(ctx, name)
		switch {
		case indices.Transient(err) || ctx.Err() != nil:
			return seqno.Unit{}, errors.Join(err, context.Cause(ctx))
		case len(found) == 1:
			return l.newUnit(pair, name, found[0]), nil
		case len(found) > 1:
			err = selection.SeveralIndicesError(cluster, name, found)
		}
		if err != nil {
			return seqno.Unit{Name: pair.Unit(), Path: name, Unfit: err}, nil //nolint:nilerr // only this unit is affected
		}
	}
	return l.newUnit(pair, pair.TargetName, nil), nil
}

func (l *layouts) newUnit(pair selection.Pair, path string, index *indices.Index) seqno.Unit {
	s, name := l.scan, pair.Unit()
	ids, err := share.Of(s.sink.Part(), pair.TargetName)
	unit := seqno.Unit{Name: name, Path: path, Index: index, Unfit: err, Item: func(id, routing string) (finder.Item, bool) {
		return docKey{id: id, routing: routing}.item(name), ids.Has(id)
	}}
	if index == nil {
		return unit
	}
	unit.Query = s.queryFor(index)
	if s.query != "" && slices.ContainsFunc(index.Concrete(), computesFields) {
		unit.Unfit = errors.New("its mapping has fields that are computed at search time, so what --query matches may change without a write")
	}
	return unit
}

func computesFields(index *indices.Index) bool {
	return bytes.Contains(index.Mappings, []byte(`"runtime":{`)) || bytes.Contains(index.Mappings, []byte(`"derived":{`))
}

// update needs the lock. It reports whether the units have changed.
func (l *layouts) update(known *layout, fingerprint uint64, units []seqno.Unit, changes finder.Changes) bool {
	before, now := known.definitions, map[string]uint64{}
	for _, unit := range units {
		now[unit.Name] = l.hashOf(unit)
	}
	*known = layout{current: true, fingerprint: fingerprint, units: units, definitions: now}
	if maps.Equal(before, now) {
		return false
	}
	for _, unit := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)) {
		if before[unit] != now[unit] {
			l.changed[unit] = true
		}
	}
	if before != nil && l.scan.options.Schema {
		changes.Redefined()
	}
	return true
}

func (l *layouts) hashOf(unit seqno.Unit) uint64 {
	text := []byte(unit.Path)
	if unit.Index == nil {
		return xxh3.Hash(text)
	}
	for _, index := range unit.Index.Concrete() {
		text = fmt.Append(text, " ", index.UUID())
		if l.scan.options.Schema {
			text = fmt.Appendf(text, " %x %s %q", xxh3.Hash(index.Mappings), index.Settings, slices.Sorted(maps.Keys(index.Aliases)))
		}
	}
	return xxh3.Hash(text)
}
