package backup

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
	"syncpipe/internal/indices/compare/secondlook"
)

// Suspects get their second look in groups of up to so many, or so many bytes.
const (
	groupSuspects = 1000
	groupBytes    = 2 << 20
)

// findDifferences goes through the ids of one pair after another. It prints the deletes, and notes the lines that the target needs.
func (c *check) findDifferences(ctx context.Context, pairs []*pair) error {
	group := newSuspectGroup(pairs[0])
	for spilled, err := range c.copies.Groups() {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		number, id := cutSortKey(spilled[0].Key)
		if p := pairs[number]; p != group.pair || group.full() {
			if err := group.settle(ctx); err != nil {
				return err
			}
			group = newSuspectGroup(p)
		}
		c.choice.takesID(id) // which notes one that only the target has as seen
		if !group.pair.failed {
			group.sift(id, decodeCopies(spilled))
		}
	}
	return group.settle(ctx)
}

// A suspectGroup gathers ids of one pair for a second look, in which it answers for the file.
type suspectGroup struct {
	pair     *pair
	suspects []join.Suspect
	bytes    int
	// inFile has all the file's copies of each suspect id.
	inFile map[string][]docCopy
}

func newSuspectGroup(p *pair) *suspectGroup {
	return &suspectGroup{pair: p, inFile: map[string][]docCopy{}}
}

func (g *suspectGroup) full() bool { return len(g.suspects) >= groupSuspects || g.bytes >= groupBytes }

// sift counts the copies of an id that have an equal, and makes suspects of the others.
func (g *suspectGroup) sift(id string, all copies) {
	var overruled int64
	all[indices.Source], overruled = lastWrites(all[indices.Source])
	if c := g.pair.check; overruled > 0 {
		c.caveats.WarnOnce("%s: line %d: the file has the document %q of %s more than once; what counts is what writing its lines in order would leave", c.file.Name, overruled, id, g.pair.Name())
	}
	byType := map[string]copies{"": all}
	if g.pair.byType {
		byType = all.splitByType()
	}
	for _, docType := range slices.Sorted(maps.Keys(byType)) {
		unpaired, equalPairs := byType[docType].withoutEqualPairs()
		g.pair.same += equalPairs
		if len(unpaired[indices.Source])+len(unpaired[indices.Target]) == 0 {
			continue
		}
		suspect := join.Suspect{ID: id, Type: docType}
		for _, one := range slices.Concat(unpaired[:]...) {
			suspect.Routings[one.side] = append(suspect.Routings[one.side], one.routing)
			g.bytes += int(one.bytes)
		}
		g.suspects = append(g.suspects, suspect)
		g.inFile[id] = all[indices.Source]
	}
}

// settle acts on the verdicts. It returns an error only if the scan must end.
func (g *suspectGroup) settle(ctx context.Context) error {
	if len(g.suspects) == 0 {
		return nil
	}
	verdicts, err := g.verdicts(ctx)
	if err != nil {
		return g.pair.fail(ctx, err)
	}
	for _, verdict := range verdicts {
		if err := g.pair.report(verdict); err != nil {
			return err
		}
	}
	return nil
}

func (g *suspectGroup) verdicts(ctx context.Context) ([]secondlook.Verdict, error) {
	p := g.pair
	hasher := p.check.newHasher()
	checker := secondlook.Checker{
		ByType: p.byType, NoRefresh: p.check.options.NoRefresh,
		Equal: func(inFile, inTarget *indices.Hit) bool {
			return fingerprint(inFile.Source) == hasher.fingerprint(inTarget.Source, inTarget.Parent)
		},
	}
	checker.Clusters[indices.Source], checker.Indices[indices.Source] = g, &indices.Index{Name: p.Name()}
	if p.target == nil {
		return checker.Check(ctx, g.suspects)
	}
	verdicts, err := p.target.SecondLook(ctx, checker, g.suspects)
	if err != nil {
		return nil, err
	}
	return verdicts, p.target.CheckUnchanged(ctx)
}

// hits returns the file's copies of an id. Each has its fingerprint for a Source, and its line for a SeqNo.
func (g *suspectGroup) hits(id string) []*indices.Hit {
	var hits []*indices.Hit
	for _, one := range g.inFile[id] {
		ref := indices.Ref{Index: cmp.Or(one.backing, g.pair.Name()), ID: id, Routing: one.routing, Type: one.docType}
		hits = append(hits, &indices.Hit{Ref: ref, Source: one.content[:], SeqNo: one.line})
	}
	return hits
}

// Get implements secondlook.Cluster.
func (g *suspectGroup) Get(_ context.Context, refs []indices.Ref, _ indices.SourceFilter, each func(int, *indices.Hit) error) error {
	for i, ref := range refs {
		for _, hit := range g.hits(ref.ID) {
			if hit.Routing != ref.Routing || g.pair.byType && hit.Type != ref.Type {
				continue
			}
			if err := each(i, hit); err != nil {
				return err
			}
		}
	}
	return nil
}

// FindIDs implements secondlook.Cluster.
func (g *suspectGroup) FindIDs(_ context.Context, _ *indices.Index, ids []string, each func(*indices.Hit) error) error {
	for _, id := range ids {
		for _, hit := range g.hits(id) {
			if err := each(hit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Refresh implements secondlook.Cluster. A file has no unseen writes.
func (*suspectGroup) Refresh(context.Context, string) error { return nil }
