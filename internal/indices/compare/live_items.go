package compare

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices/compare/join"
	"syncpipe/internal/wire"
)

// A docKey is what tells a document from the others of its pair. docType is "" unless the pair goes by type.
type docKey struct{ id, docType, routing string }

// item spells the key so that those of one id sort together.
func (k docKey) item(unit string) finder.Item {
	key := append(binary.AppendUvarint(nil, uint64(len(k.id))), k.id...)
	key = append(binary.AppendUvarint(key, uint64(len(k.docType))), k.docType...)
	return finder.Item{Unit: unit, Key: string(key) + k.routing}
}

func keyOf(item finder.Item) docKey {
	cut := func(packed string) (text, rest string) {
		length, size := binary.Uvarint([]byte(packed))
		if size <= 0 || length > uint64(len(packed)-size) {
			return packed, ""
		}
		return packed[size:][:length], packed[size:][length:]
	}
	id, rest := cut(item.Key)
	docType, routing := cut(rest)
	return docKey{id, docType, routing}
}

// A naming is what it takes to turn the records of a pair into items.
type naming struct {
	unit   string
	byType bool
}

func (n naming) item(id, docType, routing string) finder.Item {
	if !n.byType {
		docType = ""
	}
	return docKey{id, docType, routing}.item(n.unit)
}

func (j *job) naming() naming { return naming{j.unit, j.byType} }

// itemsOf returns an item for each routing of a suspect.
func (j *job) itemsOf(suspect join.Suspect) (items []finder.Item) {
	for _, routing := range slices.Concat(suspect.Named, suspect.Routings[0], suspect.Routings[1]) {
		items = append(items, j.naming().item(suspect.ID, suspect.Type, routing))
	}
	return items
}

// keepInView is for a copy that differs, and whose record or fault goes by another routing.
// A later look at that routing alone would not come upon it.
func (j *job) keepInView(item finder.Item) {
	if j.scan.watcher != nil {
		j.scan.sink.Postpone(item, false)
	}
}

// Identify implements finder.Job.
func (l *Live) Identify(d wire.Difference) (item finder.Item, state uint64) {
	doc, _ := d.(wire.Doc)
	stored, _ := l.byTargetName.Load(doc.Index)
	names, _ := stored.(naming)
	if doc.Op != wire.Delete {
		state = stateOf(doc.Source, doc.Parent)
	}
	return names.item(doc.ID, doc.Type, doc.Routing), state
}

func stateOf(source []byte, parent string) uint64 {
	return xxh3.HashSeed(source, xxh3.HashString(parent))
}

// ItemsOf implements finder.Job.
func (l *Live) ItemsOf(ctx context.Context, record wire.Record) ([]finder.Item, error) {
	doc, err := record.DocWithoutSource()
	if err != nil {
		return nil, err
	}
	if doc.Index == "" || doc.ID == "" {
		return nil, errors.New(`the record needs an "index" and an "id"`)
	}
	if l.listable == nil {
		plan, err := l.plan(ctx, nil)
		if err != nil {
			return nil, err
		}
		l.listable = map[string]*job{}
		for _, j := range plan.jobs {
			l.listable[j.unit], l.listable[j.targetName] = j, j
		}
	}
	j := l.listable[doc.Index]
	if j == nil {
		return nil, fmt.Errorf("the index %s is %w", doc.Index, finder.ErrOutside)
	}
	if !j.reaches(doc.ID) {
		return nil, fmt.Errorf("the id %q is %w", doc.ID, finder.ErrOutside)
	}
	types := []string{doc.Type}
	if j.byType && doc.Type == "" {
		types = slices.Concat(j.source.index.Types, j.target.index.Types)
	}
	var items []finder.Item
	for _, docType := range types {
		items = append(items, j.naming().item(doc.ID, docType, doc.Routing))
		if doc.OldRouting != nil {
			items = append(items, j.naming().item(doc.ID, docType, *doc.OldRouting))
		}
	}
	return items, nil
}

// reaches reports whether --ids and --part take an id.
func (j *job) reaches(id string) bool {
	ids := j.scan.options.IDs
	return j.scan.shares[j.source].Has(id) && (len(ids) == 0 || slices.Contains(ids, id))
}

// Describe implements finder.Job.
func (*Live) Describe(item finder.Item) string {
	if item.Key == "" {
		return item.Unit
	}
	key := keyOf(item)
	return wire.Doc{Index: item.Unit, ID: key.id, Routing: key.routing}.Describe()
}
