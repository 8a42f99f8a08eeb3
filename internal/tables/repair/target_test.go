package repair

import (
	"context"
	"log/slog"
	"testing"

	"syncpipe/internal/tables"
)

// An alteredStore has one table, whose columns and whose privileges a test changes.
// Any other use of it panics.
type alteredStore struct {
	Store
	columns []*tables.Column
	seesAll bool
}

func (*alteredStore) FoldName(name tables.Name) tables.Name { return name }
func (*alteredStore) Settle() error                         { return nil }

func (*alteredStore) Redefined(context.Context) bool { return true }

func (s *alteredStore) SeesAll(context.Context, string) (bool, error) { return s.seesAll, nil }

func (s *alteredStore) Table(_ context.Context, name tables.Name) (*tables.Table, error) {
	return &tables.Table{Name: name, Columns: s.columns}, nil
}

func (*alteredStore) Relations(context.Context) (*tables.Relations, error) {
	return tables.NewRelations(nil), nil
}

func TestARoundAfterDDLReadsTheTargetAgain(t *testing.T) {
	store := &alteredStore{}
	target := New(store, Options{}, slog.New(slog.DiscardHandler))
	for round, seesAll := range []bool{true, false, true} {
		store.columns, store.seesAll = append(store.columns, tables.NewColumn("c", "int", "")), seesAll
		target.beginRound(t.Context())
		table, err := target.catalogs.Current().Table(t.Context(), tables.Name{Database: "shop", Table: "orders"})
		if err != nil {
			t.Fatal(err)
		}
		if err := target.hidden.probe(t.Context(), []*change{{table: table}}); err != nil {
			t.Fatal(err)
		}
		if len(table.Columns) != len(store.columns) || target.hidden.mayExist() == seesAll {
			t.Errorf("round %d: knows %d of %d columns; hidden references are possible: %t",
				round, len(table.Columns), len(store.columns), target.hidden.mayExist())
		}
		for range 2 {
			if err := target.Settle(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
}
