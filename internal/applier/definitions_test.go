package applier

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

// withObjects notes objects by name among the paths that its target sees.
type withObjects struct{ files *scripted }

func (w withObjects) Identify(ctx context.Context, records []wire.Record) ([]Identity, error) {
	return w.files.Identify(ctx, records)
}

func (w withObjects) Settle(ctx context.Context) error { return w.files.Settle(ctx) }

func (w withObjects) Apply(ctx context.Context, batch Batch) ([]Outcome, error) {
	if object, err := batch.Records[0].Object(); err == nil {
		w.files.seen = append(w.files.seen, object.Name)
		return make([]Outcome, 1), nil
	}
	return w.files.Apply(ctx, batch)
}

func TestObjectsThatActOnTheDataWaitForAllOfIt(t *testing.T) {
	const (
		view    = `{"kind":"object","op":"create","type":"view","name":"V"}` + "\n"
		trigger = `{"kind":"object","op":"create","type":"trigger","name":"T","after_data":true}` + "\n"
		drop    = `{"kind":"object","op":"delete","type":"view","name":"D"}` + "\n"
		data    = `{"kind":"file","op":"create","path":"a"}` + "\n"
		broken  = `{"kind":"error","message":"injected"}` + "\n"
	)
	heldOnce := func(_ string, tries int) (Outcome, error) {
		if tries == 1 {
			return Hold(0, errInjected), nil
		}
		return Outcome{}, nil
	}
	for _, c := range []struct {
		stream string
		answer func(string, int) (Outcome, error)
		seen   string
	}{
		{trigger + drop + view + data, heldOnce, "VaaTD"},
		{trigger + drop + data, holding("a"), "aaD"},
		{trigger + drop + data + broken, holding(""), "a"},
	} {
		target := withObjects{&scripted{answer: c.answer}}
		options := Options{Workers: 1, Deletes: Deletes{Allowed: true, AfterInput: true}}
		applier := New(target, wire.NewWriter(io.Discard, wire.Style{}), slog.New(slog.DiscardHandler), options)
		_ = applier.Run(t.Context(), t.Context(), wire.NewScanner(strings.NewReader(c.stream), wire.Lines, 200)) // only the order matters here
		if seen := strings.Join(target.files.seen, ""); seen != c.seen {
			t.Errorf("%s: the target saw %q, want %q", c.stream, seen, c.seen)
		}
	}
}

func TestPastMaxDeleteNeitherObjectsNorItemsGo(t *testing.T) {
	dropOf := func(name string) string {
		return `{"kind":"object","op":"delete","type":"view","name":"` + name + `"}` + "\n"
	}
	deleteOf := func(path string) string { return `{"kind":"file","op":"delete","path":"` + path + `"}` + "\n" }
	two := int64(2)
	for stream, want := range map[string]string{
		dropOf("V") + deleteOf("a"):                                 "aV",
		dropOf("V") + dropOf("W"):                                   "VW",
		dropOf("V") + dropOf("W") + dropOf("X"):                     "",
		dropOf("V") + deleteOf("a") + deleteOf("b"):                 "",
		dropOf("V") + deleteOf("a") + deleteOf("b") + deleteOf("c"): "",
	} {
		target := withObjects{&scripted{answer: holding("")}}
		options := Options{Workers: 1, Deletes: Deletes{Allowed: true, AfterInput: true, Most: &two}}
		applier := New(target, wire.NewWriter(io.Discard, wire.Style{}), slog.New(slog.DiscardHandler), options)
		err := applier.Run(t.Context(), t.Context(), wire.NewScanner(strings.NewReader(stream), wire.Lines, 200))
		if seen := strings.Join(target.files.seen, ""); seen != want || err != nil {
			t.Errorf("%s: the target saw %q, want %q; error %v", stream, seen, want, err)
		}
	}
}
