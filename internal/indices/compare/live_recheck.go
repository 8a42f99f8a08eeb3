package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
	"syncpipe/internal/indices/compare/secondlook"
	"syncpipe/internal/wire"
)

// unknownBytes stands for the size of a document where the sample has shown none as large.
const unknownBytes = 4 << 10

// Recheck implements finder.Job.
func (l *Live) Recheck(ctx context.Context, suspects []finder.Suspect) error {
	byUnit := map[string][]finder.Suspect{}
	for _, suspect := range suspects {
		byUnit[suspect.Unit] = append(byUnit[suspect.Unit], suspect)
	}
	units := slices.Sorted(maps.Keys(byUnit))
	l.forgetChanged()
	// A plan may forget further jobs, which must not pass for units that are gone.
	jobs := maps.Clone(l.jobs)
	if unplanned := slices.DeleteFunc(slices.Clone(units), func(unit string) bool { return jobs[unit] != nil }); len(unplanned) > 0 {
		if _, err := l.plan(ctx, unplanned); err != nil {
			return err
		}
		maps.Copy(jobs, l.jobs)
	}
	loop := finder.Loop[*job]{Sink: l.scan.sink, StoresAnswer: l.scan.clusters.answer}
	for _, unit := range units {
		j := jobs[unit]
		if j == nil {
			continue // the operands no longer reach it, or the plan has told of its fault
		}
		err := j.recheck(ctx, byUnit[unit])
		if err == nil {
			continue
		}
		delete(l.jobs, unit)
		err = fmt.Errorf("%s: %w", j.Name(), err)
		if !loop.CanGoOn(ctx, err) {
			return err
		}
		l.scan.sink.FaultAt(finder.Item{Unit: unit}, err)
	}
	return nil
}

// A recheck is the second look at some suspects of one pair, which no scroll has shown.
type recheck struct {
	job  *job
	look *secondLook
	// asked has the items as they were given.
	asked map[finder.Item]finder.Suspect
}

func (j *job) recheck(ctx context.Context, named []finder.Suspect) error {
	if err := j.prepareRecheck(ctx); err != nil {
		return err
	}
	r := recheck{job: j, look: j.newSecondLook(j.sides()), asked: map[finder.Item]finder.Suspect{}}
	size := unknownBytes
	for _, x := range j.sides() {
		size = max(size, x.hitBytes)
	}
	var suspects []join.Suspect
	for _, suspect := range named {
		r.asked[suspect.Item] = suspect
		key := keyOf(suspect.Item)
		if last := len(suspects) - 1; last < 0 || suspects[last].ID != key.id || suspects[last].Type != key.docType {
			suspects = append(suspects, join.Suspect{ID: key.id, Type: key.docType})
		}
		last := &suspects[len(suspects)-1]
		last.Named = append(last.Named, key.routing)
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(j.scan.options.jobs())
	for group := range slices.Chunk(suspects, max(groupBytes/size, 1)) {
		workers.Go(func() error { return r.check(ctx, group) })
	}
	j.source.figures.Scanned(int64(len(suspects)))
	j.scan.sink.Scanned(int64(len(suspects)))
	return workers.Wait()
}

// prepareRecheck looks for a target that apply may have made since the plan, and refreshes what no feed does.
func (j *job) prepareRecheck(ctx context.Context) error {
	if j.target == nil {
		if err := j.findTarget(ctx); err != nil {
			return err
		}
		if j.target != nil {
			j.checkPrivileges(j.target)
			if err := j.scan.checkSourceMode(j.target); err != nil {
				return err
			}
		}
	}
	for _, x := range j.sides() {
		if !j.searchesFirst() || j.scan.watcher.feed(x.side).Follows(j.unit) {
			continue
		}
		if err := j.refresh(ctx, x); err != nil {
			return err
		}
	}
	return nil
}

// searchesFirst reports whether a search must tell which documents match the query,
// or under which routings the ids of a list are by now. A feed names every routing itself.
func (j *job) searchesFirst() bool { return j.scan.query != "" || !j.scan.watcher.watched.Load() }

func (r recheck) check(ctx context.Context, suspects []join.Suspect) error {
	j := r.job
	if err := r.search(ctx, suspects); err != nil {
		return err
	}
	// outside marks those that the query leaves out. They are only looked at to be restated.
	var outside []bool
	var wanted []join.Suspect
	for _, suspect := range suspects {
		isOutside := j.scan.query != "" && len(suspect.Routings[indices.Source])+len(suspect.Routings[indices.Target]) == 0
		if isOutside && !slices.ContainsFunc(j.itemsOf(suspect), r.restates) {
			continue
		}
		if j.scan.query != "" && !isOutside {
			suspect.Named = nil
		}
		wanted, outside = append(wanted, suspect), append(outside, isOutside)
	}
	if len(wanted) == 0 {
		return nil
	}
	encoder := r.look.newEncoder()
	all, err := r.look.verdicts(ctx, wanted, encoder)
	if err != nil {
		return err
	}
	verdicts := slices.DeleteFunc(slices.Clone(all), func(verdict secondlook.Verdict) bool { return outside[verdict.Suspect] })
	// A delete can't be taken back, so it must not come from an index that has lost its name.
	if slices.ContainsFunc(verdicts, func(verdict secondlook.Verdict) bool { return verdict.Op == wire.Delete }) {
		if err := j.checkNamesUnchanged(ctx); err != nil {
			return err
		}
	}
	if err := r.look.reportAll(ctx, wanted, verdicts, encoder); err != nil {
		return err
	}
	return r.restateEqual(ctx, wanted, all)
}

// search notes the routings under which each side shows the suspects.
func (r recheck) search(ctx context.Context, suspects []join.Suspect) error {
	j := r.job
	var ids []string
	places := map[string][]int{}
	for i, suspect := range suspects {
		// Such a document may lie on another shard than _mget asks: see secondlook.
		mayBeMisplaced := strings.ContainsRune(suspect.ID+strings.Join(suspect.Named, ""), utf8.RuneError)
		if j.searchesFirst() || mayBeMisplaced {
			ids, places[suspect.ID] = append(ids, suspect.ID), append(places[suspect.ID], i)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	for _, x := range j.sides() {
		current, err := x.cluster.Current(ctx, x.latest())
		if err != nil {
			return err
		}
		for _, index := range current.Concrete() {
			err := x.cluster.FindMatching(ctx, index, ids, j.scan.query, func(hit *indices.Hit) error {
				for _, i := range places[hit.ID] {
					if !j.byType || hit.Type == suspects[i].Type {
						suspects[i].Routings[x.side] = append(suspects[i].Routings[x.side], hit.Routing)
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r recheck) restates(item finder.Item) bool { return r.asked[item].Restate && r.job.target != nil }

// restateEqual tells the state of the items that ask for it, where both sides have the same document, or none.
func (r recheck) restateEqual(ctx context.Context, suspects []join.Suspect, verdicts []secondlook.Verdict) error {
	j, sink := r.job, r.job.scan.sink
	present := map[finder.Item]bool{}
	var records []wire.Doc
	for _, verdict := range verdicts {
		if verdict.Err != nil {
			for _, item := range j.itemsOf(suspects[verdict.Suspect]) {
				present[item] = true
			}
		}
		for _, hit := range []*indices.Hit{verdict.Source, verdict.Target} {
			if hit == nil {
				continue
			}
			item := j.naming().item(hit.ID, hit.Type, hit.Routing)
			if verdict.Op == "" && r.restates(item) && !present[item] && hit.Source != nil && r.asked[item].LastState != stateOf(hit.Source, hit.Parent) {
				records = append(records, j.copyRecord(wire.Update, hit))
			}
			present[item] = true
		}
	}
	if len(records) > 0 {
		if err := j.fields.PrintNewFields(ctx); err != nil {
			return err
		}
	}
	for _, suspect := range suspects {
		for _, routing := range suspect.Named {
			if item := j.naming().item(suspect.ID, suspect.Type, routing); r.restates(item) && !present[item] && !j.sourceHidesDocuments {
				records = append(records, j.deleteRecord(&indices.Hit{Ref: indices.Ref{ID: suspect.ID, Type: suspect.Type, Routing: routing}}))
			}
		}
	}
	for _, record := range records {
		if err := sink.Restate(record); err != nil {
			return err
		}
	}
	return nil
}
