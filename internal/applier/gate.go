package applier

import (
	"errors"
	"fmt"

	"syncpipe/internal/wire"
)

// Flags are the flags that every subcommand of apply has.
type Flags struct {
	Delete    bool   `help:"Carry out delete records. Without it they are only counted."`
	MaxDelete *int64 `placeholder:"N" help:"Carry out at most N deletes; the rest fail."`
	DryRun    bool   `short:"n" help:"Print what would be done, and change nothing."`
	Retries   uint16 `default:"5" placeholder:"N" help:"Try again this often after a transient fault (default: ${default})."`
	Progress  bool   `help:"Show a status line even when reading from a pipe."`
}

// Validate is called by kong.
func (f *Flags) Validate() error {
	if f.MaxDelete != nil && *f.MaxDelete < 0 {
		return errors.New("--max-delete must be 0 or more")
	}
	return nil
}

const noteNeedsDelete = "not deleted (needs --delete)"

// A gate decides which records reach the target. It sees them in input order.
type gate struct {
	flags   Flags
	deletes int64
}

// admit returns false, and why, for a record that must not be applied.
func (g *gate) admit(rec wire.Record) (Outcome, bool) {
	if err := rec.Op.Check(); err != nil {
		return Fail(err), false
	}
	if rec.Op != wire.Delete {
		return Outcome{}, true
	}
	if !g.flags.Delete {
		// The target would have caught damage behind the head.
		if err := rec.Check(); err != nil {
			return Fail(err), false
		}
		return Skip(noteNeedsDelete), false
	}
	if limit := g.flags.MaxDelete; limit != nil && g.deletes >= *limit {
		return Fail(fmt.Errorf("not deleted: --max-delete %d is reached", *limit)), false
	}
	g.deletes++
	return Outcome{}, true
}
