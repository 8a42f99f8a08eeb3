package finder

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// A Unit is a tree, a table or an index, with its counterpart in the target.
type Unit interface {
	// Name goes before the unit's error.
	Name() string
	// Compare gives the unit's differences to the sink.
	Compare(ctx context.Context) error
}

// A Loop compares units. One that fails is a fault, and the others go on.
type Loop[U Unit] struct {
	Sink *Sink
	// AtOnce is how many units are compared at a time. They start in order.
	AtOnce int
	// StoresAnswer, if set, is asked after a unit has failed. With a server
	// gone, each of the other units would only wait for it in vain.
	StoresAnswer func(ctx context.Context) bool
	// ItemUnit, if set, returns a unit's name in an Item, so that only a unit that has failed is compared again.
	ItemUnit func(unit U) string
	// Finished is told of each unit that was compared, or has become a fault.
	Finished func(unit U, failed bool)
}

// Run returns the error that has ended the scan, if one has. That of a lone unit always does.
func (l Loop[U]) Run(ctx context.Context, units []U) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(l.AtOnce, 1))
	for _, unit := range units {
		group.Go(func() error { return l.compare(ctx, unit, len(units) == 1) })
	}
	return group.Wait()
}

func (l Loop[U]) compare(ctx context.Context, unit U, alone bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := unit.Compare(ctx)
	if err != nil {
		err = fmt.Errorf("%s: %w", unit.Name(), err)
		if alone || !l.CanGoOn(ctx, err) {
			return err
		}
		var item Item
		if l.ItemUnit != nil {
			item.Unit = l.ItemUnit(unit)
		}
		l.Sink.FaultAt(item, err)
	}
	l.Finished(unit, err != nil)
	return nil
}

// CanGoOn reports whether an error is one unit's alone.
func (l Loop[U]) CanGoOn(ctx context.Context, err error) bool {
	if IsFatal(err) || ctx.Err() != nil {
		return false
	}
	return l.StoresAnswer == nil || l.StoresAnswer(ctx)
}

// Fatal marks an error that ends the whole scan, such as a record that could not be printed. It keeps nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// IsFatal reports whether an error has been marked by Fatal.
func IsFatal(err error) bool {
	_, fatal := errors.AsType[fatalError](err)
	return fatal
}

type fatalError struct{ cause error }

func (e fatalError) Error() string { return e.cause.Error() }
func (e fatalError) Unwrap() error { return e.cause }
