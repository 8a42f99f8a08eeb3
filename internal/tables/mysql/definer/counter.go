package definer

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/wire"
)

func readPosition(object wire.Object) (tables.Name, ddl.Position, error) {
	var position ddl.Position
	name, err := tables.ParseName(object.Name)
	if err := cmp.Or(err, readSettings(object, &position)); err != nil {
		return name, position, refuse(err)
	}
	return name, position, refuse(position.Check())
}

// raiseCounter moves that of a table or a sequence forward, and never back.
func (d *Definer) raiseCounter(ctx context.Context, object wire.Object) error {
	name, position, err := readPosition(object)
	if err != nil {
		return err
	}
	table, err := d.existingTable(ctx, name)
	switch {
	case err != nil:
		return err
	case table.IsSequence():
		return d.advanceSequence(ctx, name, position)
	case table.Counter() == 0:
		return refusef("the target's table has no AUTO_INCREMENT column")
	case !(ddl.Position{Next: strconv.FormatUint(table.Counter(), 10)}).Behind(position, false):
		return errAlreadyThere
	case position.Cycles > 0:
		return refusef("the record is for a sequence, and the target has a table")
	}
	return d.runOnTable(ctx, "ALTER TABLE "+name.Quoted()+" AUTO_INCREMENT="+position.Next, false)
}

func (d *Definer) advanceSequence(ctx context.Context, name tables.Name, position ddl.Position) error {
	existing, err := d.catalog.Sequence(ctx, name)
	switch {
	case err != nil:
		return err
	case existing == nil:
		return refusef("the target has no such sequence")
	case !existing.Position.Behind(position, existing.Descends()):
		return errAlreadyThere
	}
	return d.setSequence(ctx, name, position)
}

// setSequence does nothing to one that is further on already.
func (d *Definer) setSequence(ctx context.Context, name tables.Name, position ddl.Position) error {
	return d.runner.Run(ctx, Step{SQL: fmt.Sprintf("DO SETVAL(%s, %s, 0, %d)", name.Quoted(), position.Next, position.Cycles)})
}

// applySequence makes a sequence. Its position is data, so one that differs is never replaced.
func (d *Definer) applySequence(ctx context.Context, object wire.Object) error {
	name, position, err := readPosition(object)
	if err != nil {
		return err
	}
	sql, err := readDefinition(object)
	if err != nil {
		return err
	}
	sequence, err := ddl.ParseSequence(sql)
	if err != nil {
		return refuse(err)
	} else if err := checkName(name, sequence.Name); err != nil {
		return err
	} else if !d.server.MariaDB {
		return refusef("MySQL has no sequences; use an AUTO_INCREMENT column, and leave the sequence out with --exclude")
	}
	existing, err := d.catalog.Sequence(ctx, name)
	switch {
	case err != nil:
		return err
	case existing != nil && len(sequence.Changes(existing)) > 0:
		return holdsData(sequence.Changes(existing))
	case existing != nil:
		return d.advanceSequence(ctx, name, position)
	}
	if err := d.runner.Run(ctx, Step{SQL: sequence.SQL(name)}); err != nil {
		return err
	}
	return d.setSequence(ctx, name, position)
}
