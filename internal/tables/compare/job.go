package compare

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/finder"
	"syncpipe/internal/parts"
	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A job is the comparison of one table.
type job struct {
	*Scan
	*layout
	name     string      // in the target
	id       tables.Name // that name, folded
	sides    [2]*side
	at       parts.Position
	whole    [2]span // the keys that are in this run's part
	estimate int64   // of the source's rows
	// definition is set if the target lacks the table.
	definition string
	// rowList selects a record's columns, and last whether they are lossy, if they can be.
	rowList     string
	sortsAlike  bool
	respellable bool // the key may have twins
	pace        *pace
	doubts      *spill.Sorter

	watch       watch
	firstDelete sync.Once

	incomplete atomic.Bool
	heldCount  atomic.Int64
	heldMoves  atomic.Int64 // those of rank movesAndCascades
	rows       atomic.Int64
	tally      report.Tally
}

// plan checks all that can be checked before a row is read.
func (s *Scan) plan(ctx context.Context, r route) (*job, error) {
	j := &job{Scan: s, name: r.to.String(), id: s.Target.Fold(r.to), at: r.position(), pace: newPace(int(s.BlockSize), int(s.TransferSize)), sortsAlike: true}
	from, to, err := j.readSchemas(ctx, r)
	if err != nil {
		return nil, err
	}
	if j.layout, err = s.Columns.layOut(from, to); err != nil {
		return nil, err
	}
	if !s.sink.Wants(wire.Update) {
		j.compared = j.key
	}
	j.sides[source] = newSide(s.Source, from, s.Where, Hash(s.Hash), j.key, j.compared)
	j.sides[target] = newSide(s.Target, to, cmp.Or(s.TargetWhere, s.Where), Hash(s.Hash), flipped(j.key), flipped(j.compared))
	j.rowList = tables.SelectList(owns(j.synced))
	if slices.ContainsFunc(owns(j.synced), mayLose) {
		j.rowList += "," + lossy(owns(j.synced)...)
	}
	for _, p := range j.key {
		j.sortsAlike = j.sortsAlike && p.sortsAlike(s.Source.MariaDB == s.Target.MariaDB && s.Source.Version == s.Target.Version)
		j.respellable = j.respellable || p.own.Class == tables.Text
	}
	if err := j.narrow(s.sink.Part()); err != nil {
		return nil, err
	}
	if err := j.onBoth(ctx, j.check); err != nil {
		return nil, err
	}
	if err := j.noteHiddenColumns(ctx); err != nil {
		return nil, err
	}
	return j, j.expect(ctx, r.from)
}

func (j *job) readSchemas(ctx context.Context, r route) (from, to *tables.Table, err error) {
	err = atOnce(ctx, func(ctx context.Context) (err error) {
		if from, err = j.Source.Table(ctx, r.from); err == nil && from == nil {
			err = fmt.Errorf("%s has no table %s", j.Source.Label, r.from)
		}
		return err
	}, func(ctx context.Context) (err error) {
		to, err = j.Target.Table(ctx, r.to)
		return err
	})
	if err != nil || to != nil {
		return from, to, err
	}
	rows, err := j.Source.Strings(ctx, tables.SQL("SHOW CREATE TABLE ", r.from.SQL()))
	if err != nil {
		return nil, nil, err
	}
	j.definition = rows[0][1]
	return from, &tables.Table{Name: r.to, Columns: from.Columns, Unique: from.Unique}, nil
}

func (j *job) check(ctx context.Context, i int, s *side) error {
	if i == target && j.definition != "" {
		return nil
	}
	// SHOW COLUMNS leaves out those that the account may not read.
	if i == source && len(j.Columns.Synced) == 0 {
		if _, err := s.Strings(ctx, tables.SQL("SELECT * FROM ", s.table.Name.SQL(), " LIMIT 0")); err != nil {
			return fmt.Errorf("not every column of %s can be read; name those to sync with -c: %w", s.table.Name, err)
		}
	}
	if s.where != "TRUE" {
		flag := "--where"
		if i == target && j.TargetWhere != "" {
			flag = "--target.where"
		}
		if err := s.checkWhere(ctx, flag); err != nil {
			return err
		}
	}
	if !s.table.Enforces(s.key) {
		j.sink.Warn(fmt.Sprintf("%s: no unique index of %s is on the key %s; the scan may be slow%s",
			s.Label, s.table.Name, tables.NameList(s.key), [...]string{source: "", target: ", and apply will refuse the records"}[i]))
	}
	if err := s.checkOrder(ctx); err != nil {
		return err
	}
	return s.checkUnique(ctx)
}

// Name implements finder.Unit.
func (j *job) Name() string { return j.name }

// Compare implements finder.Unit.
func (j *job) Compare(ctx context.Context) error {
	empty := j.definition != ""
	if !empty {
		unfiltered := *j.sides[target]
		unfiltered.where = "TRUE"
		rows, err := j.Target.Strings(ctx, unfiltered.selectIn(j.whole[target], "1").Add(" LIMIT 1"))
		if err != nil {
			return err
		}
		empty = len(rows) == 0
	}
	if empty && !j.sink.Wants(wire.Create) {
		return nil
	} else if empty {
		return j.copyAll(ctx)
	}
	j.doubts = spill.NewSorter(spoolMemory)
	defer j.doubts.Close()
	if err := j.compareBlocks(ctx); err != nil {
		return err
	}
	return j.settleDoubts(ctx)
}

func (j *job) scanned(rows int) {
	j.rows.Add(int64(rows))
	j.sink.Scanned(int64(rows))
}

// fault notes that some of the table can't be compared or copied.
func (j *job) fault(err error) {
	j.incomplete.Store(true)
	j.sink.Fault(err)
}

func (j *job) found(row wire.Row, r rank) error {
	if part := j.sink.Part(); !part.Whole() && row.Op != wire.Create {
		row.Part = part.Name()
	}
	var err error
	if r == immediate {
		err = j.sink.FoundIn(&j.tally, row)
	} else if j.sink.Wants(row.Op) {
		err = j.held.add(j, r, row)
	}
	return finder.Fatal(err)
}

func (j *job) summarise() {
	attrs := []slog.Attr{slog.String("table", j.name), slog.Int64("scanned", j.rows.Load())}
	j.sink.Note(fmt.Sprintf("%s: %s scanned, %s", j.name, humanize.Comma(j.rows.Load()), j.tally.Counts()), append(attrs, j.tally.Counts().Attrs()...)...)
}
