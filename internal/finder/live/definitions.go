package live

import (
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/wire"
)

// A definitionName tells a table, an index or an object from the others.
type definitionName struct {
	// label is for people too.
	label     string
	afterData bool
}

func nameOf(d wire.Difference) definitionName {
	if object, ok := d.(wire.Object); ok {
		return definitionName{object.Type + " " + object.Name, object.AfterData}
	}
	return definitionName{label: d.Describe()}
}

// A definition is one that has been reported, and not seen equal since.
type definition struct {
	state                     uint64
	firstPrintedAt, printedAt time.Time
	tries                     tries
	// open says that the look under way has found it again.
	open bool
}

// definitions does for table, index and object records what the ledger does for items.
// They are few, and are always looked at together.
type definitions struct {
	retries bool
	// final lets the objects through that would act on the copy.
	final bool
	// withheld are those objects, in their order.
	withheld []wire.Difference
	// withheldAt has their places.
	withheldAt map[definitionName]int
	// acting says that one of them has been printed.
	acting bool

	outstanding map[definitionName]*definition
	nextLook    time.Time
	looks       int
	// progress is when one was last printed anew, or seen equal.
	progress time.Time
}

func newDefinitions(retries bool) *definitions {
	return &definitions{retries: retries, withheldAt: map[definitionName]int{}, outstanding: map[definitionName]*definition{}}
}

// found says what becomes of a record in this round.
func (s *definitions) found(d wire.Difference, round int64) printing {
	name, now := nameOf(d), time.Now()
	if name.afterData && !s.final {
		s.withhold(name, d)
		return unprinted
	}
	s.acting = s.acting || name.afterData
	state := xxh3.Hash(d.AppendJSON(nil))
	known := s.outstanding[name]
	if known == nil || known.state != state {
		s.outstanding[name] = &definition{state: state, firstPrintedAt: now, printedAt: now, open: true}
		s.progress, s.looks, s.nextLook = now, 0, now.Add(lookPause(0))
		return printedAnew
	}
	known.open = true
	if !s.retries || now.Before(known.printedAt.Add(retryPause(known.tries.count))) {
		return unprinted
	}
	known.printedAt = now
	known.tries.add(round)
	return printedAgain
}

func (s *definitions) withhold(name definitionName, d wire.Difference) {
	if at, found := s.withheldAt[name]; found {
		s.withheld[at] = d
		return
	}
	s.withheldAt[name] = len(s.withheld)
	s.withheld = append(s.withheld, d)
}

// release prints what has been withheld, at the end of a stream without rounds.
func (s *definitions) release(emit func(wire.Difference) error) error {
	for _, d := range s.withheld {
		if err := emit(d); err != nil {
			return err
		}
	}
	return nil
}

// beginLook starts a look at all the definitions.
func (s *definitions) beginLook() {
	s.withheld = nil
	clear(s.withheldAt)
	for _, known := range s.outstanding {
		known.open = false
	}
}

// endLook settles those that a whole look has not found again, and reports whether there were any.
func (s *definitions) endLook(whole bool) (arrived bool) {
	before := len(s.outstanding)
	if whole {
		maps.DeleteFunc(s.outstanding, func(_ definitionName, known *definition) bool { return !known.open })
	}
	arrived = len(s.outstanding) < before
	if arrived {
		s.progress = time.Now()
	}
	if whole && len(s.outstanding) == 0 {
		s.nextLook, s.looks = time.Time{}, 0
		return arrived
	}
	s.nextLook = time.Now().Add(lookPause(s.looks))
	s.looks++
	return arrived
}

// labels names the outstanding ones for which wanted is true.
func (s *definitions) labels(wanted func(*definition) bool) []string {
	var labels []string
	for name, known := range s.outstanding {
		if wanted(known) {
			labels = append(labels, name.label)
		}
	}
	slices.Sort(labels)
	return labels
}
