package compare

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
)

// An ENUM's error value, which a lax insert leaves, reads as the empty string. If the list
// has that string as a member too, neither a hash nor a record tells the two apart.

func hidesErrorValue(p tables.Pair) bool {
	listsEmpty := func(c *tables.Column) bool { return slices.Contains(c.Members(), "") }
	return p.Both(func(c *tables.Column) bool { return c.Base == "enum" }) && (listsEmpty(p.Own) || listsEmpty(p.Other))
}

// checkErrorValues keeps such columns from passing for equal.
func (j *job) checkErrorValues(ctx context.Context) error {
	for _, p := range j.plan.source.selection.Compared {
		if !hidesErrorValue(p) {
			continue
		}
		if err := j.effort.Throttle(ctx); err != nil {
			return err
		}
		inSource, inTarget, err := j.plan.countErrorValues(ctx, p)
		column := j.plan.name + "." + p.Other.Name
		switch {
		case err != nil:
			return err
		case inSource != inTarget:
			j.sink.FaultAt(finder.Item{Unit: j.plan.name}, fmt.Errorf("%s has an ENUM's error value in %d of the source's rows and %d of the target's, and no record can tell that from the empty member; "+
				"find them with WHERE %s+0=0, and give them a member", column, inSource, inTarget, p.Own.Quoted()))
		case inSource > 0:
			j.sink.NotCompared("which empty values of " + column + " are the ENUM's error value")
		}
	}
	return nil
}

func (p *plan) countErrorValues(ctx context.Context, column tables.Pair) (inSource, inTarget int64, err error) {
	inSource, err = p.source.reader().CountErrorValues(ctx, column.Own, p.keys)
	if err != nil || p.isNew() {
		return inSource, 0, err
	}
	inTarget, err = p.target.reader().CountErrorValues(ctx, column.Other, p.keys)
	return inSource, inTarget, err
}
