package compare

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
	"syncpipe/internal/indices/compare/secondlook"
	"syncpipe/internal/wire"
)

// maxLooks ends the second look at a data stream that rolls over without pause.
const maxLooks = 20

// A secondLook turns suspects of one pair into records. It needs no scan: a
// suspect may be any id, with the routings that either side may have it under.
type secondLook struct {
	job  *job
	sink *finder.Sink
	// sides are those to ask. A target that is not among them counts as empty.
	sides []*sideIndex

	// falseAlarms counts the suspects that have proved equal.
	falseAlarms atomic.Int64
	// sourceEmpty says that a scan has ended, and has found nothing in the source.
	sourceEmpty bool
	firstDelete sync.Once
}

func (j *job) newSecondLook(sides []*sideIndex) *secondLook {
	return &secondLook{job: j, sink: j.scan.sink, sides: sides}
}

// check gives suspects their second look, and prints the records that come of it.
func (l *secondLook) check(ctx context.Context, suspects []join.Suspect) error {
	if len(suspects) == 0 {
		return nil
	}
	encoder := l.newEncoder()
	verdicts, err := l.verdicts(ctx, suspects, encoder)
	if err != nil {
		return err
	}
	return l.reportAll(ctx, suspects, verdicts, encoder)
}

func (l *secondLook) reportAll(ctx context.Context, suspects []join.Suspect, verdicts []secondlook.Verdict, encoder *canonjson.Encoder) error {
	carriesDocument := func(verdict secondlook.Verdict) bool { return verdict.Op == wire.Create || verdict.Op == wire.Update }
	if slices.ContainsFunc(verdicts, carriesDocument) {
		if err := l.job.fields.PrintNewFields(ctx); err != nil {
			return err
		}
	}
	if err := l.job.postponeUnlisted(ctx, verdicts); err != nil {
		return err
	}
	var withoutContent []indices.Ref
	for _, verdict := range verdicts {
		if verdict.Err != nil {
			items := l.job.itemsOf(suspects[verdict.Suspect])
			l.sink.FaultAt(items[0], fmt.Errorf("%s: %w", l.job.Name(), verdict.Err))
			for _, item := range items {
				if item != items[0] {
					l.job.keepInView(item)
				}
			}
			continue
		}
		if verdict.Op == wire.Create && verdict.Source.Source == nil {
			withoutContent = append(withoutContent, verdict.Source.Ref)
			continue
		}
		if err := l.report(verdict, encoder); err != nil {
			return err
		}
	}
	if !l.sink.Wants(wire.Create) {
		return nil
	}
	// Where only ids were compared, the missing documents are yet to be fetched.
	j := l.job
	return j.source.cluster.Get(ctx, withoutContent, j.source.index.WholeSource, func(_ int, hit *indices.Hit) error {
		return j.print(j.copyRecord(wire.Create, hit))
	})
}

// verdicts looks again if a data stream has gained or lost a backing index
// meanwhile: a document that seemed absent may be in the one that wasn't asked.
func (l *secondLook) verdicts(ctx context.Context, suspects []join.Suspect, encoder *canonjson.Encoder) ([]secondlook.Verdict, error) {
	for range maxLooks {
		checker := l.newChecker(encoder)
		verdicts, checkErr := checker.Check(ctx, suspects)
		askedAll := true
		for _, x := range l.sides {
			asked := checker.Indices[x.side]
			current, err := x.cluster.Current(ctx, asked)
			if err != nil {
				return nil, err
			}
			if current != asked {
				x.rolledOver.Store(current)
				askedAll = false
			}
		}
		if askedAll {
			return verdicts, checkErr
		}
	}
	return nil, fmt.Errorf("its backing indices changed during each of %d looks at the same documents; compare it again", maxLooks)
}

func (l *secondLook) newChecker(encoder *canonjson.Encoder) secondlook.Checker {
	j := l.job
	checker := secondlook.Checker{
		ByType:    j.byType,
		HasQuery:  j.scan.options.Query != "",
		NoRefresh: j.scan.options.NoRefresh,
		// If the scrolls have fetched no content, its size is unknown, and that of a whole group could be anything.
		NoSource: !l.comparesContent(),
		Equal: func(source, target *indices.Hit) bool {
			return l.parentOf(source) == l.parentOf(target) && encoder.Equal(source.Source, target.Source)
		},
	}
	for _, x := range l.sides {
		checker.Clusters[x.side], checker.Indices[x.side] = x.cluster, x.latest()
	}
	return checker
}

func (l *secondLook) report(verdict secondlook.Verdict, encoder *canonjson.Encoder) error {
	j := l.job
	switch verdict.Op {
	case wire.Create:
		return j.print(j.copyRecord(wire.Create, verdict.Source))
	case wire.Update:
		record := j.copyRecord(wire.Update, verdict.Source)
		if verdict.Target.Routing != verdict.Source.Routing {
			record.OldRouting = &verdict.Target.Routing
			if l.sink.Wants(wire.Update) {
				j.keepInView(j.naming().item(verdict.Target.ID, verdict.Target.Type, verdict.Target.Routing))
			}
		}
		if l.sink.Text() {
			record.Differing = encoder.DifferingFields(verdict.Source.Source, verdict.Target.Source)
		}
		return j.print(record)
	case wire.Delete:
		if j.sourceHidesDocuments {
			return nil // that the account can't see it is no proof of absence
		}
		if l.sourceEmpty && l.sink.Wants(wire.Delete) {
			l.firstDelete.Do(j.warnOfEmptySource)
		}
		return j.print(j.deleteRecord(verdict.Target))
	default:
		l.falseAlarms.Add(1)
		return nil
	}
}

// comparesContent is false under an --only without update, for which ids are enough.
func (l *secondLook) comparesContent() bool { return l.sink.Wants(wire.Update) }

func (l *secondLook) newEncoder() *canonjson.Encoder {
	return canonjson.NewEncoder(canonjson.Options{Ignore: l.job.scan.options.IgnoreFields})
}

// parentOf returns a document's _parent, where both sides can keep one.
func (l *secondLook) parentOf(hit *indices.Hit) string {
	clusters := l.job.scan.clusters
	if hit.Parent != "" && clusters.Source.Dialect.ManyTypes() && clusters.Target.Dialect.ManyTypes() {
		return hit.Parent
	}
	return ""
}
