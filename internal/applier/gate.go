package applier

import (
	"errors"
	"fmt"

	"syncpipe/internal/cli"
	"syncpipe/internal/wire"
)

// Flags are the flags that every subcommand of apply has.
type Flags struct {
	Delete      bool   `help:"Carry out delete records. Without it they are only counted."`
	DeleteAfter bool   `help:"As --delete, but only when the input has ended without an error. Past --max-delete, none is done."`
	MaxDelete   *int64 `placeholder:"N" help:"Carry out at most N deletes; the rest fail."`
	DryRun      bool   `short:"n" help:"Print what would be done, and change nothing."`
	Retries     uint16 `default:"5" placeholder:"N" help:"Try again this often after a transient fault (default: ${default})."`
	Progress    bool   `help:"Show a status line even when reading from a pipe."`
}

// Validate is called by kong.
func (f *Flags) Validate() error {
	if f.MaxDelete != nil && *f.MaxDelete < 0 {
		return errors.New("--max-delete must be 0 or more")
	}
	return nil
}

// Deletes reports whether anything may be deleted at all.
func (f Flags) Deletes() bool { return f.Delete || f.DeleteAfter }

const noteNeedsDelete = "not deleted (needs --delete)"

var errNotDeleted = errors.New("not deleted")

// A gate decides which deletes reach the target. It sees them in input order.
type gate struct {
	flags  Flags
	passed int64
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
	if !g.flags.Delete || g.flags.DeleteAfter {
		if err := rec.Check(); err != nil {
			return Fail(err), false
		}
	}
	if !g.flags.Deletes() {
		return Skip(noteNeedsDelete), false
	}
	return Outcome{}, true
}

// count takes a record that was admitted, and returns an error for a delete that is one too many.
func (g *gate) count(rec wire.Record) error {
	if rec.Op != wire.Delete || g.defers(rec) {
		return nil
	}
	if err := g.pass(); err != nil {
		return fmt.Errorf("%w: %w", errNotDeleted, err)
	}
	return nil
}

// defers reports whether a record that was admitted waits for the end of the input.
func (g *gate) defers(rec wire.Record) bool { return g.flags.DeleteAfter && rec.Op == wire.Delete }

// isOpen reports whether deletes are allowed at any time and in any number.
func (g *gate) isOpen() bool {
	return g.flags.Delete && !g.flags.DeleteAfter && g.flags.MaxDelete == nil
}

// pass counts one delete, or says why there is no room for it.
func (g *gate) pass() error {
	if limit := g.flags.MaxDelete; limit != nil && g.passed >= *limit {
		return fmt.Errorf("--max-delete %d is reached", *limit)
	}
	g.passed++
	return nil
}

// passEarly counts a delete that was waiting, if it may be done before the input has ended.
func (g *gate) passEarly() bool { return !g.flags.DeleteAfter && g.pass() == nil }

// checkAll says why, under --delete-after, none of the deletes that have waited may be done.
func (g *gate) checkAll(waiting int64, wholeInput bool) error {
	limit := g.flags.MaxDelete
	switch {
	case !g.flags.DeleteAfter:
		return nil
	case !wholeInput:
		return errors.New("--delete-after needs the whole input, and some of it is missing")
	case limit != nil && g.passed+waiting > *limit:
		return fmt.Errorf("the input has %s, more than --max-delete %d", cli.Plural(g.passed+waiting, "delete", "deletes"), *limit)
	}
	return nil
}
