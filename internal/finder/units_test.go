package finder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"testing"

	"syncpipe/internal/wire"
)

// A plannedUnit ends as told.
type plannedUnit struct {
	name string
	err  error
}

func (u plannedUnit) Name() string                  { return u.name }
func (u plannedUnit) Compare(context.Context) error { return u.err }

func TestWhichFailuresEndTheLoop(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		units       []plannedUnit
		storesGone  bool
		finished    string
		err, faults string
	}{
		"one unit's failure is a fault": {
			units: []plannedUnit{{"a", broken}, {"b", nil}}, finished: "a:true b:false ",
			err: "<nil>", faults: "not everything was compared: 1 error, the first: a: broken",
		},
		"a lone unit's is the error": {units: []plannedUnit{{"a", broken}}, err: "a: broken", faults: "<nil>"},
		"lost output ends the scan":  {units: []plannedUnit{{"a", Fatal(broken)}, {"b", nil}}, err: "a: broken", faults: "<nil>"},
		"so does a lost store":       {units: []plannedUnit{{"a", broken}, {"b", nil}}, storesGone: true, err: "a: broken", faults: "<nil>"},
	} {
		sink := NewSink(wire.NewWriter(io.Discard, wire.Style{}), slog.New(slog.DiscardHandler), Options{})
		finished := ""
		err := Loop[plannedUnit]{
			Sink:         sink,
			StoresAnswer: func(context.Context) bool { return !c.storesGone },
			Finished:     func(u plannedUnit, failed bool) { finished += fmt.Sprintf("%s:%t ", u.name, failed) },
		}.Run(t.Context(), c.units)
		if finished != c.finished || fmt.Sprint(err) != c.err || fmt.Sprint(sink.Faults()) != c.faults {
			t.Errorf("%s: finished %q, error %v, faults %v", name, finished, err, sink.Faults())
		}
	}
}
