package secondlook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
)

// A stored is one copy of the document that every test is about.
type stored struct {
	routing, docType, content string
	// misplaced puts it on a shard that no routing picks.
	misplaced bool
	// deleted leaves it visible to searches, until a refresh.
	deleted bool
}

// A memoryIndex has a shard for each first letter of a routing, so "a1" and "a2" share one.
type memoryIndex struct {
	side          indices.Side
	docs          []stored
	refuseRefresh bool
	getErr        error
	gets          *[]indices.Side
}

func shardOf(routing string) string { return routing[:min(len(routing), 1)] }

func (d stored) hit(id string) *indices.Hit {
	return &indices.Hit{Ref: indices.Ref{ID: id, Routing: d.routing, Type: d.docType}, Source: []byte(d.content)}
}

func (m *memoryIndex) Get(_ context.Context, refs []indices.Ref, _ indices.SourceFilter, each func(int, *indices.Hit) error) error {
	*m.gets = append(*m.gets, m.side)
	err := m.getErr
	for i, ref := range refs {
		for _, d := range m.docs {
			if shardOf(d.routing) == shardOf(ref.Routing) && d.docType == ref.Type && !d.misplaced && !d.deleted {
				err = errors.Join(err, each(i, d.hit(ref.ID)))
			}
		}
	}
	return err
}

func (m *memoryIndex) FindIDs(_ context.Context, _ *indices.Index, ids []string, each func(*indices.Hit) error) (err error) {
	for _, id := range ids {
		for _, d := range m.docs {
			err = errors.Join(err, each(d.hit(id)))
		}
	}
	return err
}

func (m *memoryIndex) Refresh(context.Context, string) error {
	if m.refuseRefresh {
		return &indices.Refusal{Status: 403}
	}
	m.docs = slices.DeleteFunc(m.docs, func(d stored) bool { return d.deleted })
	return nil
}

type fixture struct {
	checker        Checker
	source, target *memoryIndex
	gets           []indices.Side
}

func newFixture(source, target []stored) *fixture {
	f := &fixture{}
	f.source = &memoryIndex{side: indices.Source, docs: source, gets: &f.gets}
	f.target = &memoryIndex{side: indices.Target, docs: target, gets: &f.gets}
	f.checker = Checker{
		Clusters: [2]Cluster{f.source, f.target},
		Indices:  [2]*indices.Index{{Name: "from"}, {Name: "to"}},
		Equal:    func(a, b *indices.Hit) bool { return string(a.Source) == string(b.Source) },
	}
	return f
}

// expect takes the routings that each scroll has shown, and the verdicts as "op source-routing/target-routing".
func (f *fixture) expect(t *testing.T, inSource, inTarget []string, want string) {
	t.Helper()
	verdicts, err := f.checker.Check(t.Context(), []join.Suspect{{ID: "1", Routings: [2][]string{inSource, inTarget}}})
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, v := range verdicts {
		lines = append(lines, describe(v))
	}
	got := strings.Join(lines, ", ")
	isWantedError := strings.HasPrefix(want, "error: ") && len(lines) == 1 && strings.HasPrefix(got, want)
	if got != want && !isWantedError {
		t.Errorf("got %q, want %q", got, want)
	}
}

func describe(v Verdict) string {
	routing := func(hit *indices.Hit) string {
		if hit == nil {
			return "-"
		}
		return hit.Routing
	}
	switch {
	case v.Err != nil:
		return "error: " + v.Err.Error()
	case v.Op == "":
		return "same " + routing(v.Source)
	}
	return fmt.Sprintf("%s %s/%s", v.Op, routing(v.Source), routing(v.Target))
}

// docs reads copies that are written as "routing=content", with spaces between them.
func docs(text string) []stored {
	var all []stored
	for word := range strings.FieldsSeq(text) {
		routing, content, _ := strings.Cut(word, "=")
		all = append(all, stored{routing: routing, content: content})
	}
	return all
}

func TestTheVerdictOnADocument(t *testing.T) {
	for name, c := range map[string]struct{ source, target, seenInSource, seenInTarget, want string }{
		"missing":                       {"a=x", "", "a", "", "create a/-"},
		"extra":                         {"", "a=x", "", "a", "delete -/a"},
		"changed":                       {"a=x", "a=y", "a", "a", "update a/a"},
		"new routing on the same shard": {"a1=x", "a2=x", "a1", "a2", "update a1/a2"},
		"new routing on another shard":  {"a=x", "b=x", "a", "b", "update a/b"},
		"one copy moved, one extra":     {"a=x", "b=x c=x", "a", "b c", "update a/b, delete -/c"},
		"a second copy is missing":      {"a=x b=y", "a=x", "b", "", "create b/-"},
		"a second copy is extra":        {"a=x", "a=x b=y", "", "b", "delete -/b"},

		"made equal since the scroll":           {"a=x", "a=x", "a", "a", "same a"},
		"copied since the scroll":               {"a=x", "a=x", "a", "", "same a"},
		"written to the source since":           {"a=y", "a=x", "", "a", "update a/a"},
		"written there under another routing":   {"a2=x", "a1=x", "", "a1", "update a2/a1"},
		"deleted from the source since":         {"", "a=x", "a", "a", "delete -/a"},
		"deleted from both sides since":         {"", "", "a", "a", ""},
		"deleted from the source, never copied": {"", "", "a", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			newFixture(docs(c.source), docs(c.target)).expect(t, strings.Fields(c.seenInSource), strings.Fields(c.seenInTarget), c.want)
		})
	}
}

func TestTwoCopiesThatShareAShardInTheTargetAreRefused(t *testing.T) {
	e := newEvidence(join.Suspect{ID: "1", Routings: [2][]string{{"b"}, nil}})
	a, b := stored{routing: "a"}.hit("1"), stored{routing: "b"}.hit("1")
	e.add(indices.Source, "a", a)
	e.add(indices.Source, "b", b)
	e.add(indices.Target, "a", a)
	e.add(indices.Target, "b", a)
	verdicts := e.decide(func(_, _ *indices.Hit) bool { return true })
	if len(verdicts) != 1 || !strings.Contains(describe(verdicts[0]), `the routings "b" and "a", which share a shard`) {
		t.Errorf("got %v", verdicts)
	}
}

func TestTwoTypesWithOneIDAreRefused(t *testing.T) {
	f := newFixture([]stored{{docType: "answer"}, {docType: "question"}}, nil)
	f.checker.Indices = [2]*indices.Index{{Types: []string{"answer", "question"}}, nil}
	f.expect(t, []string{"", ""}, nil, "error: types answer and question both have the id")
}

func TestTheSourceIsAskedLast(t *testing.T) {
	f := newFixture(nil, docs("a=x"))
	f.expect(t, nil, []string{"a"}, "delete -/a")
	if want := []indices.Side{indices.Target, indices.Source}; !slices.Equal(f.gets, want) {
		t.Errorf("asked %v, want %v", f.gets, want)
	}
}

func TestAFailedLookIsNoProofOfAbsence(t *testing.T) {
	f := newFixture(nil, docs("a=x"))
	f.source.getErr = errors.New("a shard is lost")
	verdicts, err := f.checker.Check(t.Context(), []join.Suspect{{ID: "1", Routings: [2][]string{nil, {"a"}}}})
	if !errors.Is(err, f.source.getErr) || len(verdicts) > 0 {
		t.Errorf("got %v and the error %v", verdicts, err)
	}
}

func TestADocumentOutsideTheQueryIsNotDeleted(t *testing.T) {
	f := newFixture(docs("b=y"), docs("a=x"))
	f.checker.HasQuery = true
	f.expect(t, nil, []string{"a"}, "update b/a")
}

func TestAMisplacedDocumentIsNotTakenForDeleted(t *testing.T) {
	const want = `error: a search of the source finds the document "1"`
	newFixture([]stored{{routing: "a", misplaced: true}}, docs("a=x")).expect(t, []string{"a"}, []string{"a"}, want)

	f := newFixture([]stored{{routing: "\ufffd", misplaced: true}}, nil)
	f.checker.NoRefresh = true
	f.expect(t, []string{"\ufffd"}, nil, want)
}

func TestADeleteThatSearchesDoNotShowYetIsNotTakenForMisplaced(t *testing.T) {
	for _, refuseRefresh := range []bool{false, true} {
		f := newFixture([]stored{{routing: "a", deleted: true}}, docs("a=x"))
		f.source.refuseRefresh = refuseRefresh
		f.expect(t, []string{"a"}, []string{"a"}, "delete -/a")
	}
}
