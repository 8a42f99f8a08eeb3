package compare

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

const (
	// Suspects are looked up together, up to either of these.
	verifyDocs  = 1000
	verifyBytes = 2 << 20
	// After so many false alarms the sides evidently spell documents
	// differently, and hashing by meaning is cheaper than looking each up.
	tooManyAlarms = 50
)

// grouped gathers the suspects that can matter to the ops that are wanted.
func (j *job) grouped(suspects iter.Seq2[suspect, error]) iter.Seq2[[]suspect, error] {
	return func(yield func([]suspect, error) bool) {
		var group []suspect
		bytes := 0
		for s, err := range suspects {
			if err != nil {
				yield(nil, err)
				return
			}
			if !j.sink.Wants(wire.Update) && (s.routings[source] == nil || !j.sink.Wants(wire.Create)) && (s.routings[target] == nil || !j.sink.Wants(wire.Delete)) {
				continue
			}
			if group, bytes = append(group, s), bytes+s.bytes; len(group) == verifyDocs || bytes >= verifyBytes {
				if !yield(group, nil) {
					return
				}
				group, bytes = nil, 0
			}
		}
		if len(group) > 0 {
			yield(group, nil)
		}
	}
}

// verify reports suspects as they are now: the clusters are live. The source is
// asked last, so that its word on a document's absence is the freshest.
func (j *job) verify(ctx context.Context, suspects []suspect, h *hasher) error {
	inquiries := make([]*inquiry, len(suspects))
	for i, s := range suspects {
		inquiries[i] = newInquiry(s)
	}
	if err := j.findOutsiders(ctx, inquiries); err != nil {
		return err
	}
	if err := j.askAround(ctx, inquiries); err != nil {
		return err
	}
	for _, place := range [...]int{target, source} {
		if err := j.findUnreachable(ctx, place, inquiries); err != nil {
			return err
		}
	}
	if err := j.askAround(ctx, inquiries); err != nil {
		return err
	}
	var unread []indices.Ref
	for _, q := range inquiries {
		verdicts, err := q.decide(func(a, b *indices.Hit) bool {
			return h.hash(a.Source) == h.hash(b.Source) && j.parent(a) == j.parent(b)
		})
		if err != nil {
			j.sink.Fault(fmt.Errorf("%s: %w", j.sides[source].index.Name, err))
		}
		for _, v := range verdicts {
			if v.op == wire.Create && v.from.Source == nil {
				unread = append(unread, v.from.Ref)
			} else if err := j.pass(v, h); err != nil {
				return err
			}
		}
	}
	if s := j.sides[source]; j.sink.Wants(wire.Create) {
		return s.Get(ctx, unread, s.index.WholeSource, func(_ int, hit *indices.Hit) error { return j.found(j.record(wire.Create, hit)) })
	}
	return nil
}

// askAround goes on while an answer shows a routing that the other side has not been asked for.
func (j *job) askAround(ctx context.Context, inquiries []*inquiry) error {
	for more := true; more; {
		more = false
		for _, place := range [...]int{target, source} {
			asked, err := j.ask(ctx, place, inquiries)
			if more = more || asked; err != nil {
				return err
			}
		}
	}
	return nil
}

// findOutsiders looks on every shard for extra documents: the source may have
// one outside the query, under a routing that we have not seen.
func (j *job) findOutsiders(ctx context.Context, inquiries []*inquiry) error {
	extra := slices.DeleteFunc(slices.Clone(inquiries), func(q *inquiry) bool { return j.Query == "" || q.routings[source] != nil })
	return j.sides[source].searchIDs(ctx, extra, func(q *inquiry, hit *indices.Hit) {
		q.routings[source] = append(q.routings[source], hit.Routing)
	})
}

// ask reports whether there was anything to ask.
func (j *job) ask(ctx context.Context, place int, inquiries []*inquiry) (bool, error) {
	s := j.sides[place]
	var refs []indices.Ref
	var askers []*inquiry
	for _, q := range inquiries {
		for _, routing := range q.unasked(place) {
			if q.answers[place][routing] = nil; s == nil {
				continue
			}
			types := s.index.Types
			if j.byType || len(types) == 0 {
				types = []string{q.docType}
			}
			for _, docType := range types {
				refs, askers = append(refs, indices.Ref{Index: s.index.Name, ID: q.id, Routing: routing, Type: docType}), append(askers, q)
			}
		}
	}
	if len(refs) == 0 {
		return false, nil
	}
	wanted := s.index.WholeSource
	if !j.sink.Wants(wire.Update) {
		wanted = indices.NoSource // the scroll had none either, so their size is unknown
	}
	return true, s.Get(ctx, refs, wanted, func(i int, hit *indices.Hit) error {
		askers[i].learn(place, refs[i].Routing, hit.Clone())
		return nil
	})
}

func (j *job) pass(v verdict, h *hasher) error {
	switch v.op {
	case wire.Create:
		return j.found(j.record(v.op, v.from))
	case wire.Delete:
		d := wire.Doc{Op: v.op, Index: j.name, ID: v.to.ID, Routing: v.to.Routing}
		if j.sides[target].Typed() {
			d.Type, d.Multitype = v.to.Type, j.byType
		}
		if j.mayHide {
			return nil // that the account can't see it is no proof of absence
		}
		if j.sink.Wants(wire.Delete) {
			j.firstDelete.Do(j.warnOfEmptySource)
		}
		return j.found(d)
	case wire.Update:
		d := j.record(v.op, v.from)
		if v.to.Routing != v.from.Routing {
			d.OldRouting = &v.to.Routing
		}
		if j.sink.Text() {
			d.Differing = h.encoder.DifferingFields(v.from.Source, v.to.Source)
		}
		return j.found(d)
	}
	if j.cleared.Add(1) >= tooManyAlarms {
		j.byMeaning.Store(true)
	}
	return nil
}
