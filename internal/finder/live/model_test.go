package live

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

var errAway = errors.New("the store is away")

// A model is two stores in memory, with their logs. It is the finder.Job of these tests, which run on synctest's clock.
type model struct {
	sink *finder.Sink

	mu    sync.Mutex
	items [2]map[finder.Item]string
	logs  [2][]finder.Item
	// purged is how much of each log is gone.
	purged [2]int
	blind  [2]bool
	away   bool
	// unreadable items are faults.
	unreadable map[finder.Item]bool
	// trigger is an object that acts on the data, and says on which sides it is.
	trigger [2]bool

	// settling is what the end of a round costs apply.
	settling time.Duration
	// listing is how long after a write an item can't count as equal, and listedAt when that ends for each.
	listing  time.Duration
	listedAt map[finder.Item]time.Time

	compares, looks int
}

func newModel() *model {
	return &model{items: [2]map[finder.Item]string{{}, {}}, unreadable: map[finder.Item]bool{}, listedAt: map[finder.Item]time.Time{}}
}

func (m *model) locked(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

func key(n int) finder.Item { return finder.Item{Unit: "u" + strconv.Itoa(n%2), Key: strconv.Itoa(n)} }

// write removes the item if value is "".
func (m *model) write(side finder.Side, item finder.Item, value string) {
	m.locked(func() {
		m.items[side][item] = value
		if value == "" {
			delete(m.items[side], item)
		}
		m.logs[side] = append(m.logs[side], item)
		m.listedAt[item] = time.Now().Add(m.listing)
	})
}

func (m *model) equal() (equal bool) {
	m.locked(func() { equal = maps.Equal(m.items[finder.Source], m.items[finder.Target]) })
	return equal
}

func (m *model) look(suspect finder.Suspect) error {
	m.mu.Lock()
	source, target, unreadable := m.items[finder.Source][suspect.Item], m.items[finder.Target][suspect.Item], m.unreadable[suspect.Item]
	unlisted := time.Now().Before(m.listedAt[suspect.Item])
	m.mu.Unlock()
	m.sink.Scanned(1)
	record := wire.Doc{Op: wire.Update, Index: suspect.Unit, ID: suspect.Key, SourceText: wire.Bytes(source)}
	if source == "" {
		record.Op = wire.Delete
	}
	switch {
	case unreadable:
		m.sink.FaultAt(suspect.Item, errors.New(suspect.Key+" is unreadable"))
	case source != target:
		return m.sink.Found(record)
	case unlisted:
		m.sink.AwaitFeed(suspect.Item)
	case suspect.Restate:
		return m.sink.Restate(record)
	}
	return nil
}

func (m *model) reach() (err error) {
	time.Sleep(time.Millisecond)
	m.locked(func() {
		if m.away {
			err = errAway
		}
	})
	return err
}

func (m *model) Compare(ctx context.Context, units []string) error {
	if err := m.Definitions(ctx); err != nil {
		return err
	}
	all := map[finder.Item]string{}
	m.locked(func() {
		m.compares++
		maps.Copy(all, m.items[finder.Source])
		maps.Copy(all, m.items[finder.Target])
	})
	for _, item := range slices.SortedFunc(maps.Keys(all), compareItems) {
		if units != nil && !slices.Contains(units, item.Unit) {
			continue
		}
		if err := m.look(finder.Suspect{Item: item}); err != nil {
			return err
		}
	}
	return nil
}

func (m *model) Recheck(_ context.Context, suspects []finder.Suspect) error {
	if err := m.reach(); err != nil {
		return err
	}
	m.locked(func() { m.looks += len(suspects) })
	for _, suspect := range suspects {
		if err := m.look(suspect); err != nil {
			return err
		}
	}
	return nil
}

func (m *model) Definitions(context.Context) error {
	var missing bool
	m.locked(func() { missing = m.trigger[finder.Source] && !m.trigger[finder.Target] })
	if err := m.reach(); err != nil || !missing {
		return err
	}
	return m.sink.Found(wire.Object{Op: wire.Create, Type: "trigger", Name: "audit", AfterData: true})
}

func (*model) Identify(d wire.Difference) (finder.Item, uint64) {
	doc, _ := d.(wire.Doc)
	return finder.Item{Unit: doc.Index, Key: doc.ID}, xxh3.HashString(string(doc.SourceText))
}

func (*model) ItemsOf(_ context.Context, record wire.Record) ([]finder.Item, error) {
	doc, err := record.Doc()
	if doc.Index == "other" {
		return nil, finder.ErrOutside
	}
	return []finder.Item{{Unit: doc.Index, Key: doc.ID}}, err
}

func (*model) Describe(item finder.Item) string { return item.Unit + "/" + item.Key }

func (m *model) Watch(_ context.Context, side finder.Side, position string, changes finder.Changes) (finder.Feed, error) {
	if err := m.reach(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.blind[side] {
		changes.Blind(finder.Item{}, "the "+side.String()+" has no log")
		return nil, nil
	}
	feed := &modelFeed{model: m, side: side, changes: changes, next: len(m.logs[side])}
	if position != "" {
		feed.next, _ = strconv.Atoi(position)
	}
	changes.Reached(strconv.Itoa(feed.next))
	return feed, nil
}

type modelFeed struct {
	model   *model
	side    finder.Side
	changes finder.Changes
	next    int
}

func (f *modelFeed) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(30 * time.Millisecond):
		}
		if err := f.CatchUp(ctx); err != nil {
			return err
		}
	}
}

func (f *modelFeed) CatchUp(context.Context) error {
	m := f.model
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.away {
		return errAway
	}
	if f.next < m.purged[f.side] {
		f.changes.Gap("", "the log is purged")
	} else {
		f.changes.Add(m.logs[f.side][f.next:]...)
	}
	f.next = len(m.logs[f.side])
	f.changes.Reached(strconv.Itoa(f.next))
	return nil
}

// A pipe is a finder's output, with an apply behind it.
type pipe struct {
	t       *testing.T
	model   *model
	records chan wire.Difference
	// apply says whether a record goes in. It may take its time.
	apply func(wire.Difference) bool

	printed []wire.Difference
	ends    []string
	inRound map[finder.Item]bool
}

func (p *pipe) Print(d wire.Difference) error {
	p.printed = append(p.printed, d)
	if inRound, ok := d.(wire.InRound); ok {
		d = inRound.Difference
	}
	if item, _ := p.model.Identify(d); item.Key != "" {
		if p.inRound[item] {
			p.t.Errorf("a round names %v twice", item)
		}
		p.inRound[item] = true
	}
	p.records <- d
	return nil
}

func (p *pipe) Write(line []byte) (int, error) {
	p.ends = append(p.ends, string(line))
	p.records <- nil
	clear(p.inRound)
	return len(line), nil
}

func (*pipe) Flush() error { return nil }

func (p *pipe) drain() {
	for d := range p.records {
		if d == nil {
			time.Sleep(p.model.settling)
			continue
		}
		if !p.apply(d) {
			continue
		}
		if doc, ok := d.(wire.Doc); ok {
			p.model.write(finder.Target, finder.Item{Unit: doc.Index, Key: doc.ID}, string(doc.SourceText))
		} else {
			p.model.locked(func() { p.model.trigger[finder.Target] = true })
		}
	}
}

func always(wire.Difference) bool { return true }
func never(wire.Difference) bool  { return false }

// A result is that of a pipeline whose stages have all ended.
type result struct {
	err     error
	printed []wire.Difference
	ends    []string
	log     string
	summary report.Summary
}

func (m *model) pipeline(t *testing.T, following bool, apply func(wire.Difference) bool, find func(*slog.Logger) error) result {
	t.Helper()
	out := &pipe{t: t, model: m, records: make(chan wire.Difference, 10000), apply: apply, inRound: map[finder.Item]bool{}}
	var applying sync.WaitGroup
	applying.Go(out.drain)
	var text bytes.Buffer
	log := slog.New(slog.NewTextHandler(&text, nil))
	m.sink = finder.NewSink(out, log, finder.Options{Live: true, Following: following})
	m.compares, m.looks = 0, 0
	err := find(log)
	close(out.records)
	applying.Wait()
	return result{err, out.printed, out.ends, text.String(), m.sink.Summary(err == nil)}
}

func (m *model) follow(ctx context.Context, t *testing.T, options Options, apply func(wire.Difference) bool) result {
	t.Helper()
	return m.pipeline(t, true, apply, func(log *slog.Logger) error { return Run(ctx, t.Context(), m, m.sink, log, options) })
}

func (m *model) check(t *testing.T, options Options, apply func(wire.Difference) bool) result {
	t.Helper()
	return m.pipeline(t, false, apply, func(log *slog.Logger) error {
		return Run(t.Context(), t.Context(), m, m.sink, log, options)
	})
}
