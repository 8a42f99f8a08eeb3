package repair

import (
	"context"
	"errors"
	"slices"
)

// maxTries bounds the search for the changes that can go in together.
const maxTries = 10

var (
	errUndone = errors.New("some of the changes were stopped")
	errQueued = errors.New("an earlier record for the same row has not gone in")
)

// untie makes changes that block each other: rows that swap unique values, or
// refer to each other. It writes them all in one transaction with the server's
// foreign key checks off, and commits only if its own find nothing wrong. Else
// it rolls back, and tries again without the changes at fault.
func (t *Target) untie(ctx context.Context, changes []*change) error {
	rounds := passes(changes)
	changes = rounds[0]
	for _, c := range slices.Concat(rounds[1:]...) {
		c.stop(blocked, errQueued)
	}
	for range maxTries {
		if len(changes) == 0 {
			return nil
		}
		err := t.transact(ctx, session{stage: knotted}, false, changes, func(s *session) error { return s.attempt(ctx, changes) })
		if !errors.Is(err, errUndone) {
			return err
		}
		if at := slices.IndexFunc(changes, func(c *change) bool { return c.verdict == busy }); at >= 0 {
			for _, c := range changes { // they must come back together
				c.verdict, c.reason = busy, changes[at].reason
			}
			return nil
		}
		stopDependents(changes)
		changes = standing(changes)
	}
	return t.write(ctx, changes, knotted)
}

func (s *session) attempt(ctx context.Context, changes []*change) error {
	all := groups(changes)
	each := func(step func(context.Context, []*change) error) func() error {
		return func() error {
			for _, group := range all {
				if err := step(ctx, standing(group)); err != nil {
					return err
				}
			}
			return nil
		}
	}
	park := func() error { return s.park(ctx, standing(changes)) }
	steps := []func() error{each(s.locate), park, each(s.store), each(s.verify)}
	if s.script != nil { // what is printed can't be taken back, so the checks come first
		suppose := func() error {
			s.script.forecast.suppose(standing(changes))
			return nil
		}
		defer s.script.forecast.suppose(nil)
		steps = []func() error{each(s.locate), suppose, each(s.screen), park, each(s.store)}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
		if slices.ContainsFunc(changes, isStopped) {
			return errUndone
		}
	}
	return nil
}
