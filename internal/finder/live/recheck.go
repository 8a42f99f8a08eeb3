package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"syncpipe/internal/batcher"
	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// listLimits cut a list into the pieces that are rechecked together.
var listLimits = batcher.Limits{Records: 10000, Timeout: 100 * time.Millisecond, Queue: 1, KeepEnds: true}

// pieceTime is how long a piece waits for more of a list that trickles in through a pipe.
const pieceTime = 500 * time.Millisecond

// A list is a run of --recheck. It is the finder.Tracker of that run.
type list struct {
	job  finder.Job
	sink *finder.Sink
	name string

	inside, outside int64
	// incomplete is the list's first error record.
	incomplete error

	mu sync.Mutex
	// named are the definitions that the list has, by their labels. The job reports others too.
	named       map[string]bool
	definitions *definitions
	// printed has the items of the piece under way, which a job may come to by several ways.
	printed *spill.Map
}

// Recheck compares what the records or bare paths of a list name. name is the list's, for messages.
func Recheck(ctx context.Context, job finder.Job, sink *finder.Sink, name string, in *wire.Scanner) error {
	l := &list{job: job, sink: sink, name: name, named: map[string]bool{}, definitions: newDefinitions(false)}
	sink.Track(l)
	sink.Scope(report.Scope{Rechecked: name})
	batches := batcher.Start(in, listLimits)
	defer batches.Stop()
	for {
		named, err := l.gather(ctx, batches, in.Framing())
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return fmt.Errorf("--recheck %s: %w", name, err)
		}
		if err := l.check(ctx, named); err != nil {
			return err
		}
		if ended {
			return l.conclude()
		}
	}
}

// gather reads the next piece of the list, whatever batches that has. With io.EOF it returns the last.
func (l *list) gather(ctx context.Context, batches *batcher.Batcher, framing wire.Framing) (*piece, error) {
	named := &piece{items: map[finder.Item]bool{}, units: map[string]bool{}}
	batch, err := batches.Next(ctx)
	soon, cancel := context.WithTimeout(ctx, pieceTime)
	defer cancel()
	for err == nil {
		if err := l.read(ctx, batch, framing, named); err != nil || len(named.items) >= listLimits.Records {
			return named, err
		}
		batch, err = batches.Next(soon)
		if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			return named, nil
		}
	}
	return named, err
}

// A piece is what some lines of the list name.
type piece struct {
	items       map[finder.Item]bool
	units       map[string]bool
	definitions bool
}

func (l *list) read(ctx context.Context, batch *batcher.Batch, framing wire.Framing, into *piece) error {
	if l.incomplete == nil && batch.Incomplete != nil {
		l.incomplete = fmt.Errorf("--recheck %s: the list is incomplete: %s", l.name, batch.Incomplete.Message)
	}
	for line, text := range batch.Entries() {
		record, err := wire.BarePath(text, line), error(nil)
		if framing == wire.Lines {
			record, err = wire.Parse(text, line)
		}
		if err == nil {
			err = l.add(ctx, record, into)
		}
		if errors.Is(err, finder.ErrOutside) {
			if l.outside == 0 {
				l.sink.Warn(fmt.Sprintf("--recheck %s: %s is not compared: %v", l.name, framing.Place(line), err))
			}
			l.outside++
		} else if err != nil {
			return fmt.Errorf("%s: %w", framing.Place(line), err)
		}
	}
	return nil
}

func (l *list) add(ctx context.Context, record wire.Record, into *piece) error {
	if record.Kind == wire.KindError || record.Kind == wire.KindRound {
		return nil
	}
	if record.Kind.Defines() {
		defined, err := decodeDefinition(record)
		l.named[nameOf(defined).label], into.definitions = true, true
		return err
	}
	items, err := l.job.ItemsOf(ctx, record)
	for _, item := range items {
		if item.Key == "" {
			into.units[item.Unit] = true
		} else {
			into.items[item] = true
		}
	}
	if err == nil {
		l.inside++
	}
	return err
}

func decodeDefinition(record wire.Record) (wire.Difference, error) {
	switch record.Kind {
	case wire.KindTable:
		return record.Table()
	case wire.KindIndex:
		return record.Index()
	default:
		return record.Object()
	}
}

func (l *list) check(ctx context.Context, named *piece) error {
	l.printed = spill.NewMap(4 << 20)
	defer l.printed.Close()
	if named.definitions {
		if err := l.job.Definitions(ctx); err != nil {
			return err
		}
	}
	var suspects []finder.Suspect
	for _, item := range slices.SortedFunc(maps.Keys(named.items), compareItems) {
		if !named.units[item.Unit] {
			suspects = append(suspects, finder.Suspect{Item: item})
		}
	}
	if len(suspects) > 0 {
		if err := l.job.Recheck(ctx, suspects); err != nil {
			return err
		}
	}
	if len(named.units) == 0 {
		return nil
	}
	return l.job.Compare(ctx, slices.Sorted(maps.Keys(named.units)))
}

func (l *list) conclude() error {
	if err := l.definitions.release(l.sink.Emit); err != nil {
		return err
	}
	if l.outside > 0 && l.inside == 0 {
		return fmt.Errorf("--recheck %s: all that it names is outside this job; give the operands and flags that made it", l.name)
	}
	if l.outside > 0 {
		l.sink.NotCompared(report.Plural(l.outside, "listed item", "listed items") + " outside this job")
	}
	return l.incomplete
}

// Found implements finder.Tracker.
func (l *list) Found(d wire.Difference, _ bool) error {
	if l.wants(d) {
		return l.sink.Emit(d)
	}
	return nil
}

func (l *list) wants(d wire.Difference) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d.Head().Kind.Defines() {
		return l.named[nameOf(d).label] && l.definitions.found(d, 0) != unprinted
	}
	item, _ := l.job.Identify(d)
	hash := spill.HashOf([]byte(item.Unit + "\x00" + item.Key))
	_, repeats := l.printed.Get(hash) // if the disk fails, an item may be printed twice, which does no harm
	l.printed.Put(hash, 1)
	return !repeats
}

// Failed implements finder.Tracker.
func (*list) Failed(finder.Item, error) bool { return false }

// Postponed implements finder.Tracker.
func (*list) Postponed(finder.Item, bool) {}

// Arrived implements finder.Tracker.
func (*list) Arrived(finder.Item) {}

// Repeat implements finder.Tracker.
func (*list) Repeat() {}

// Status implements finder.Tracker.
func (*list) Status() string { return "" }
