package binlog

import (
	"context"
	"fmt"
	"slices"

	events "github.com/go-mysql-org/go-mysql/replication"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
)

// readRows names the items of an event's rows, or else tells of a gap.
func (r *reader) readRows(ctx context.Context, event *events.RowsEvent) error {
	name := r.server.Fold(tables.Name{Database: string(event.Table.Schema), Table: string(event.Table.Table)})
	l, err := r.layoutOf(ctx, name, event.Table)
	if err != nil || len(l.units) == 0 {
		return err
	}
	trouble := l.trouble
	if trouble == "" {
		trouble, err = r.addRows(ctx, l, event)
	}
	if trouble != "" {
		r.news().gap(fmt.Sprintf("%s is compared again: the binary log of the %s %s", name, r.server.Label, trouble), l.units...)
	}
	return err
}

// addRows says what is wrong with the log, if it can't name every item.
func (r *reader) addRows(ctx context.Context, l *layout, event *events.RowsEvent) (trouble string, err error) {
	if r.weight > maxWeight {
		return "has too many rows that wait for their commit", nil
	}
	if failure := event.DecodeData(0, r.bodies[event]); failure != nil {
		return "has rows that can't be read", nil // the error quotes the rows
	}
	defer func() { event.Rows = nil }() // a compressed transaction keeps all its events
	for next := 0; next < len(event.Rows); next++ {
		var row Row
		cells, err := l.cells(ctx, event, next)
		switch event.Type() {
		case events.EnumRowsEventTypeInsert:
			row.After = cells
		case events.EnumRowsEventTypeDelete:
			row.Before = cells
		default: // an update, of which go-mysql knows only the plain kind by that name
			next++
			row.Before = cells
			if err == nil {
				row.After, err = l.updatedCells(ctx, event, next, row.Before)
			}
		}
		if err != nil {
			return "", err
		}
		items, ok := l.items(row)
		if !ok {
			return describeUnnamed(event), nil
		}
		r.weight += r.news().add(items)
	}
	return "", nil
}

// items takes an update of a versioned table for a delete and an insert, since it may be a delete.
func (l *layout) items(row Row) ([]finder.Item, bool) {
	if !l.versioned || row.Before == nil || row.After == nil {
		return l.mapping.Items(row)
	}
	gone, goneNamed := l.mapping.Items(Row{Before: row.Before})
	come, comeNamed := l.mapping.Items(Row{After: row.After})
	return append(gone, come...), goneNamed && comeNamed
}

func describeUnnamed(event *events.RowsEvent) string {
	if slices.ContainsFunc(event.SkippedColumns, func(skipped []int) bool { return len(skipped) > 0 }) {
		return "lacks columns that tell which rows have changed; binlog_row_image=FULL would give them"
	}
	return "doesn't tell exactly which rows have changed"
}

// cells reads one of an event's images.
func (l *layout) cells(ctx context.Context, event *events.RowsEvent, image int) ([]Cell, error) {
	cells := make([]Cell, len(l.wanted))
	for i, column := range l.wanted {
		if slices.Contains(event.SkippedColumns[image], column.place) {
			continue
		}
		var err error
		if cells[i], err = column.cell(ctx, event.Rows[image][column.place]); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

// updatedCells reads the image after an update, which may leave out the columns that were not set.
func (l *layout) updatedCells(ctx context.Context, event *events.RowsEvent, image int, before []Cell) ([]Cell, error) {
	cells, err := l.cells(ctx, event, image)
	if err != nil {
		return nil, err
	}
	for i, column := range l.wanted {
		if !column.virtual && slices.Contains(event.SkippedColumns[image], column.place) {
			cells[i] = before[i]
			cells[i].Untouched = true
		}
	}
	return cells, nil
}
