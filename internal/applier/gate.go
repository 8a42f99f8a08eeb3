package applier

import (
	"errors"
	"fmt"

	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// Deletes say which delete records are carried out.
type Deletes struct {
	// Allowed is false if they are only counted.
	Allowed bool
	// AfterInput makes them wait for the end of a round whose input was whole. If there are more than Most, none is done.
	AfterInput bool
	// Most, if set, limits those of a round.
	Most *int64
}

const noteNeedsDelete = "not deleted (needs --delete)"

var errNotDeleted = errors.New("not deleted")

// A gate decides which deletes reach the target. It sees them in input order.
type gate struct {
	deletes Deletes
	passed  int64
	// waitingDefinitions counts the deletes of definitions that wait. They go last, but count with the others.
	waitingDefinitions int64
	// refusal is what checkAll has found, which holds for the rest of the round.
	refusal error
	// exceeded says that this round or an earlier one has had more deletes than Most.
	exceeded, exceededBefore bool
}

// next returns the gate of the following round.
func (g *gate) next() *gate {
	return &gate{deletes: g.deletes, exceeded: g.exceeded, exceededBefore: g.exceeded}
}

// admit returns false, and why, for a record that must not be applied.
func (g *gate) admit(rec wire.Record) (Outcome, bool) {
	if err := rec.Op.Check(); err != nil {
		return Fail(err), false
	}
	if rec.Op != wire.Delete {
		return Outcome{}, true
	}
	// The target would catch damage behind the head, but it sees these late or never.
	if !g.deletes.Allowed || g.deletes.AfterInput {
		if err := rec.Check(); err != nil {
			return Fail(err), false
		}
	}
	if !g.deletes.Allowed {
		return Skip(noteNeedsDelete), false
	}
	return Outcome{}, true
}

// count takes a record that was admitted, and returns an error for a delete that is one too many.
func (g *gate) count(rec wire.Record) error {
	if g.defers(rec) && rec.Kind.Defines() {
		g.waitingDefinitions++
	}
	if rec.Op != wire.Delete || g.defers(rec) {
		return nil
	}
	if err := g.pass(rec); err != nil {
		return fmt.Errorf("%w: %w", errNotDeleted, err)
	}
	return nil
}

// defers reports whether a record that was admitted waits for the end of the input.
func (g *gate) defers(rec wire.Record) bool { return g.deletes.AfterInput && rec.Op == wire.Delete }

// isOpen reports whether deletes are allowed at any time and in any number.
func (g *gate) isOpen() bool {
	return g.deletes.Allowed && !g.deletes.AfterInput && g.deletes.Most == nil
}

// pass counts what a record removes, or says why there is no room for it.
func (g *gate) pass(rec wire.Record) error {
	limit := g.deletes.Most
	if limit == nil {
		return nil
	}
	if g.exceededBefore {
		return fmt.Errorf("an earlier round has passed --max-delete %d", *limit)
	}
	removals := rec.Removals()
	if removals > *limit-g.passed {
		g.exceeded = true
		g.passed = *limit // no smaller delete slips in after this one
		return fmt.Errorf("--max-delete %d is reached", *limit)
	}
	g.passed += removals
	return nil
}

// passEarly counts a delete that was waiting, if it may be done before the input has ended.
func (g *gate) passEarly(rec wire.Record) bool { return !g.deletes.AfterInput && g.pass(rec) == nil }

// checkAll says why, under --delete-after, none of the deletes that have waited may be done.
func (g *gate) checkAll(waitingItems int64, wholeInput bool) error {
	limit, total := g.deletes.Most, g.passed+waitingItems+g.waitingDefinitions
	switch {
	case !g.deletes.AfterInput || g.refusal != nil:
	case !wholeInput:
		g.refusal = errors.New("--delete-after needs the whole input, and some of it is missing")
	case limit != nil && total > *limit:
		g.exceeded = true
		g.refusal = fmt.Errorf("the input has %s, more than --max-delete %d", report.Plural(total, "delete", "deletes"), *limit)
	}
	return g.refusal
}
