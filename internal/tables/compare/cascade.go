package compare

import (
	"context"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A stream has no trailer, so apply takes that of a killed finder for whole.
// Under --cascade, the delete of a parent would then take along the children
// that a later record was to move. So what can cascade is printed last.

// A rank is a record's place in the stream.
type rank byte

const (
	immediate rank = iota
	// movesAndCascades is an update that changes both a foreign key and a referenced value.
	movesAndCascades
	cascadingUpdate
	cascadingDelete
)

// references are the foreign keys along which a cascade could reach a table of the run.
type references struct {
	// from and to hold them by child and by parent, under the target's folded names.
	from, to map[tables.Name][]*tables.ForeignKey
	// partial says that the account may not see them all.
	partial bool
}

// readReferences takes the target's keys, which are the ones that act, and
// the source's for the tables that apply --create is to make.
func (s *Scan) readReferences(ctx context.Context, jobs []*job) (*references, error) {
	refs := &references{from: map[tables.Name][]*tables.ForeignKey{}, to: map[tables.Name][]*tables.ForeignKey{}}
	var databases []string
	include := func(name tables.Name) {
		if !slices.Contains(databases, name.Database) {
			databases = append(databases, name.Database)
		}
	}
	add := func(key *tables.ForeignKey) {
		refs.from[key.Child], refs.to[key.Parent] = append(refs.from[key.Child], key), append(refs.to[key.Parent], key)
		include(key.Parent)
	}
	planned, err := s.plannedKeys(ctx, jobs)
	if err != nil {
		return nil, err
	}
	for _, key := range planned {
		add(key)
	}
	for _, j := range jobs {
		include(j.id)
	}
	for _, name := range s.failed {
		include(name)
	}
	for i := 0; i < len(databases); i++ { // it grows, for a cascade may pass through another database
		relations, err := s.Target.Relations(ctx, databases[i])
		if err != nil {
			return nil, err
		}
		for _, keys := range relations.From {
			for _, key := range keys {
				add(key)
			}
		}
		whole, err := s.seesAll(ctx, s.Target, databases[i])
		if err != nil {
			return nil, err
		}
		refs.partial = refs.partial || !whole
	}
	return refs, nil
}

// plannedKeys returns the foreign keys of the tables that the target lacks, as it will have them.
func (s *Scan) plannedKeys(ctx context.Context, jobs []*job) ([]*tables.ForeignKey, error) {
	var keys []*tables.ForeignKey
	byDatabase := map[string]*tables.Relations{}
	for _, j := range jobs {
		if j.definition == "" {
			continue
		}
		from := s.Source.Fold(j.sides[source].table.Name)
		if byDatabase[from.Database] == nil {
			relations, err := s.Source.Relations(ctx, from.Database)
			if err != nil {
				return nil, err
			}
			byDatabase[from.Database] = relations
		}
		for _, key := range byDatabase[from.Database].From[from] {
			parent := key.Parent
			if parent.Database == from.Database {
				parent.Database = j.id.Database
			}
			keys = append(keys, &tables.ForeignKey{Child: j.id, Parent: s.Target.Fold(parent), ChildColumns: key.ChildColumns, ParentColumns: key.ParentColumns})
		}
	}
	return keys, nil
}

// ancestors returns the tables from which a cascade can reach one of these, each after all its descendants outside a cycle.
func (r *references) ancestors(children []tables.Name) []tables.Name {
	var found []tables.Name
	seen := map[tables.Name]bool{}
	var climb func(tables.Name)
	climb = func(child tables.Name) {
		for _, key := range r.from[child] {
			if !seen[key.Parent] {
				seen[key.Parent] = true
				climb(key.Parent)
				found = append(found, key.Parent)
			}
		}
	}
	for _, child := range children {
		climb(child)
	}
	slices.Reverse(found)
	return found
}

// A watch says which changes to one table can cascade. The zero watch has none.
type watch struct {
	deletes bool
	// keyReferenced and keyRefers concern an update that respells the key.
	keyReferenced, keyRefers bool
	// referenced and referring are the synced columns outside the key that decide a foreign key's ends.
	referenced, referring []pair
}

func (j *job) watchFor(ctx context.Context, refs *references) error {
	if j.definition != "" {
		return nil // it gets only creates
	}
	var referenced, referring []string
	for _, key := range refs.to[j.id] {
		referenced = append(referenced, key.ParentColumns...)
	}
	for _, key := range refs.from[j.id] {
		referring = append(referring, key.ChildColumns...)
	}
	if refs.partial { // either end of a key that we can't see is in an index
		indexed, err := j.sides[target].indexedColumns(ctx)
		if err != nil {
			return err
		}
		referenced = append(referenced, indexed...)
	}
	j.watch.deletes = refs.partial || len(referenced) > 0
	j.watch.keyReferenced, j.watch.referenced = j.deciding(referenced)
	j.watch.keyRefers, j.watch.referring = j.deciding(referring)
	if len(j.watch.referenced) > 0 {
		j.sides[source].linkHashes = j.linkHashes(j.sides[source], slices.Clone)
		j.sides[target].linkHashes = j.linkHashes(j.sides[target], flipped)
	}
	return nil
}

// deciding returns the columns of a record whose change may change the target's columns of these names.
func (j *job) deciding(names []string) (key bool, others []pair) {
	generated := slices.ContainsFunc(j.sides[target].table.Columns, func(c *tables.Column) bool { return c.Generated && named(names, c) })
	for _, p := range j.synced {
		switch {
		case !generated && !named(names, p.other):
		case slices.Contains(j.key, p):
			key = true
		default:
			others = append(others, p)
		}
	}
	return key, others
}

// linkHashes selects a hash of the referenced columns, and one of the referring ones.
func (j *job) linkHashes(s *side, asOwn func([]pair) []pair) string {
	hash := func(columns []pair) string {
		return Hash(j.Hash).row(asOwn(j.key), asOwn(slices.Concat(j.key, columns)), s.MaxPacket)
	}
	return hash(j.watch.referenced) + "," + hash(j.watch.referring)
}

func (s *side) indexedColumns(ctx context.Context) ([]string, error) {
	parts, err := s.Strings(ctx, tables.SQL("SHOW INDEX FROM ", s.table.Name.SQL()))
	var names []string
	for _, row := range parts { // Table, Non_unique, Key_name, Seq_in_index, Column_name
		names = append(names, row[4])
	}
	return names, err
}

// links are the hashes of a row's ends of foreign keys.
type links struct{ referenced, referring string }

// rankUpdate places an update by what it changes.
func rankUpdate(old, changed links) rank {
	return rankOf(old.referenced != changed.referenced, old.referring != changed.referring)
}

// rankRespelling places an update with an old key, whose other old values have not been read.
func (w *watch) rankRespelling() rank {
	return rankOf(w.keyReferenced || len(w.referenced) > 0, w.keyRefers || len(w.referring) > 0)
}

func rankOf(cascades, moves bool) rank {
	switch {
	case cascades && moves:
		return movesAndCascades
	case cascades:
		return cascadingUpdate
	}
	return immediate
}

func (w *watch) rankDelete() rank {
	if w.deletes {
		return cascadingDelete
	}
	return immediate
}

// mayCascade reports whether any record of this run can. Those of a part never do.
func (s *Scan) mayCascade() bool {
	return s.sink.Part().Whole() && (s.sink.Wants(wire.Update) || s.sink.Wants(wire.Delete))
}
