package rowdiff

import (
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

type rows = map[string]string

func TestRowsAreReportedAsTheyAreAtTheSecondLook(t *testing.T) {
	for name, c := range map[string]struct {
		source, target rows
		// sourceLater replaces the source's rows after they have been hashed.
		sourceLater rows
		want        string
		sawWrites   bool
	}{
		"an extra row that the source has gained is kept": {rows{}, rows{"1": "a"}, rows{"1": "a"}, "", true},
		"or updated, if it differs":                       {rows{}, rows{"1": "a"}, rows{"1": "b"}, "update 1=b", false},
		"a missing row that has gone is not created":      {rows{"1": "a"}, rows{}, rows{}, "", true},
		"a changed row that has gone is deleted":          {rows{"1": "b"}, rows{"1": "a"}, rows{}, "delete 1", true},
		"a row that has become equal needs nothing":       {rows{"1": "b"}, rows{"1": "a"}, rows{"1": "a"}, "", true},
		"an update has the latest value":                  {rows{"1": "b"}, rows{"1": "a"}, rows{"1": "c"}, "update 1=c", false},
	} {
		from := integerTable(c.source)
		from.beforeLookup = func() { from.rows = c.sourceLater }
		got := trial{source: from, target: integerTable(c.target)}.run(t)
		if got.sorted() != c.want || got.sawWrites != c.sawWrites {
			t.Errorf("%s: got %q, saw writes %t", name, got.sorted(), got.sawWrites)
		}
	}
}

func TestTheSourceHasTheLastWordOnADelete(t *testing.T) {
	from, to := integerTable(rows{}), integerTable(rows{"1": "a"})
	to.beforeLookup = func() { from.rows["1"] = "a" }
	if got := (trial{source: from, target: to}).run(t); got.sorted() != "" {
		t.Errorf("got %s for a row that came while the target was asked", got.sorted())
	}
}

func TestATargetRowOutsideTheConditionIsUpdatedButNeverDeleted(t *testing.T) {
	to := integerTable(rows{"1": "unselected", "2": "unselected", "3": "a"})
	to.beforeLookup = func() { to.rows["3"] = "unselected" }
	if got := (trial{source: integerTable(rows{"1": "a"}), target: to}).run(t); got.sorted() != "update 1=a" {
		t.Errorf("got %s", got.sorted())
	}
}

func TestAKeyInAnotherSpellingIsOneUpdate(t *testing.T) {
	for only, want := range map[wire.Op]string{"": "delete z, update ABC=a from abc", wire.Delete: "delete z"} {
		got := trial{
			source: textTable(rows{"ABC": "a", "B": "a", "C": "a"}, strings.Compare),
			target: textTable(rows{"abc": "a", "B": "a", "C": "a", "z": "a"}, ignoringCase),
			only:   only, blockSize: 1, sortsDifferently: true,
		}.run(t)
		if got.sorted() != want {
			t.Errorf("only %q: got %s, want %s", only, got.sorted(), want)
		}
	}
}

func TestAKeyThatIsRespelledDuringTheScanIsNotDeleted(t *testing.T) {
	from := textTable(rows{"abc": "new"}, ignoringCase)
	from.beforeLookup = func() { from.rows = rows{"ABC": "new"} }
	got := trial{source: from, target: textTable(rows{"abc": "old"}, ignoringCase)}.run(t)
	if got.sorted() != "update ABC=new from abc" {
		t.Errorf("got %s", got.sorted())
	}
}

func TestRowsThatCannotBeCopiedAreFaults(t *testing.T) {
	for want, source := range map[string]rows{
		"to the target's collation they are the same": {"abc": "a", "ABC": "b"},
		"don't convert to Unicode and back":           {"abc": "lossy"},
	} {
		got := trial{source: textTable(source, strings.Compare), target: textTable(rows{"abc": "a"}, ignoringCase), sortsDifferently: true}.run(t)
		if len(got.records) > 0 || len(got.faults) != 1 || !strings.Contains(got.faults[0].Error(), want) {
			t.Errorf("%s: got %v, faults %v", want, got.records, got.faults)
		}
	}
}
