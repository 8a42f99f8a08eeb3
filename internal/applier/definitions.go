package applier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

var (
	errDataNotIn = errors.New("left for after the data, and not all of that has gone in; run the job again")
	// What has failed may be the replacement of what is to be deleted.
	errDefinitionsNotIn = errors.New("not deleted, since another object has failed")
)

// applyDefinitions applies the records that later ones need, while nothing else
// runs, and returns the others. It keeps back those that must wait for the data.
func (r *round) applyDefinitions(entries []entry) []entry {
	return slices.DeleteFunc(entries, func(e entry) bool {
		if !e.record.Kind.Defines() {
			return false
		}
		e.items = definitionItem(e.record)
		switch {
		case e.refusal != nil:
			r.check(r.settle(e, Fail(e.refusal)))
		case r.gate.defers(e.record) || followsData(e.record):
			_, err := r.afterData.Add(encodeEntry(e))
			r.check(err)
		default:
			r.workers.wait()
			r.applyAlone(e)
		}
		return true
	})
}

func (r *round) applyAlone(e entry) {
	outcome := r.apply(Batch{}, []entry{e})[0]
	if outcome.state == failed && e.record.Kind == wire.KindObject {
		r.failedDefinitions++
	}
	r.check(r.settle(e, outcome))
}

// definitionItem gives an object an item, so that a later record for it is known as such.
func definitionItem(rec wire.Record) Identity {
	object, err := rec.Object()
	if err != nil {
		return nil
	}
	return Identity{spill.HashOf([]byte("object\x00" + object.Type + "\x00" + object.Name))}
}

func followsData(rec wire.Record) bool {
	object, err := rec.Object()
	return err == nil && object.AfterData
}

// applyAfterData applies the definitions that have waited, in their order. If some data is
// missing they fail: a trigger that is made now would act on the run that brings the rest.
func (r *round) applyAfterData(ctx context.Context, wholeInput, dataIsIn bool) {
	deleteRefusal := r.gate.checkAll(0, wholeInput)
	for number := range r.afterData.Len() {
		data, err := r.afterData.Get(number)
		var e entry
		if err == nil {
			e, err = decodeEntry(data)
		}
		if err != nil {
			r.stop(err)
			return
		}
		if refusal := cmp.Or(context.Cause(ctx), r.whyNotNow(e.record, deleteRefusal, wholeInput && dataIsIn)); refusal != nil {
			r.check(r.settle(e, Fail(refusal)))
		} else {
			r.applyAlone(e)
		}
	}
}

func (r *round) whyNotNow(rec wire.Record, deleteRefusal error, dataIsIn bool) error {
	if rec.Op == wire.Delete && followsData(rec) && r.failedDefinitions > 0 {
		return errDefinitionsNotIn
	}
	if r.gate.defers(rec) {
		if deleteRefusal != nil {
			return fmt.Errorf("%w: %w", errNotDeleted, deleteRefusal)
		}
		return r.gate.pass(rec)
	}
	if !dataIsIn {
		return errDataNotIn
	}
	return nil
}
