package rowdiff

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"testing"

	"syncpipe/internal/tables"
)

// runOnReplica compares a trial's tables. duringWait stands for what happens on both sides during the nth wait, from 1.
func (c trial) runOnReplica(t *testing.T, duringWait func(n int, sample func())) *results {
	t.Helper()
	table, options, out := c.setUp()
	waits := 0
	table.Replica = &Replica{
		CatchUp: func(_ context.Context, meanwhile func() error) (err error) {
			waits++
			duringWait(waits, func() { err = meanwhile() })
			return err
		},
		Seen: func(context.Context, []tables.Key) (map[tables.Key]tables.Seen, error) { return nil, nil },
	}
	if err := Compare(t.Context(), table, options, out); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestOnlyWhatOutlastsTheWaitsIsReportedOfAReplica(t *testing.T) {
	// Each state is the source's rows and the target's: at first, and after each wait.
	for name, c := range map[string]struct {
		states [][2]rows
		want   string
	}{
		"drift":                         {[][2]rows{{{"1": "a", "2": "a"}, {"2": "b", "3": "a"}}}, "create 1=a, delete 3, update 2=a"},
		"lag":                           {[][2]rows{{{"1": "a"}, {"2": "a"}}, {{"1": "a"}, {"1": "a"}}}, ""},
		"a row that moves on":           {[][2]rows{{{"1": "b"}, {"1": "a"}}, {{"1": "c"}, {"1": "b"}}}, ""},
		"a row that changes back":       {[][2]rows{{{"1": "a"}, {"1": "b"}}, {{"1": "a"}, {"1": "b"}}, {{"1": "a"}, {"1": "a"}}}, ""},
		"drift in a row that has moved": {[][2]rows{{{"1": "a"}, {"1": "x"}}, {{"1": "b"}, {"1": "x"}}}, "update 1=b"},
	} {
		from, to := integerTable(c.states[0][source]), integerTable(c.states[0][target])
		got := trial{source: from, target: to}.runOnReplica(t, func(n int, _ func()) {
			state := c.states[min(n, len(c.states)-1)]
			from.rows, to.rows = state[source], state[target]
		})
		if got.sorted() != c.want || len(got.faults) > 0 {
			t.Errorf("%s: got %q, faults %v", name, got.sorted(), got.faults)
		}
	}
}

func TestARowThatNeverRestsIsEqualOrAFault(t *testing.T) {
	for _, replicated := range []bool{true, false} {
		from, to := integerTable(rows{"1": "new"}), integerTable(rows{"1": "old"})
		got := trial{source: from, target: to}.runOnReplica(t, func(n int, sample func()) {
			from.rows["1"] = "during " + strconv.Itoa(n)
			sample()
			if replicated {
				to.rows = maps.Clone(from.rows)
			}
			from.rows["1"] = "after " + strconv.Itoa(n)
		})
		named := len(got.faults) == 1 && strings.Contains(got.faults[0].Error(), "such as id=1")
		if len(got.records) > 0 || named == replicated {
			t.Errorf("replicated %t: got %v, faults %v", replicated, got.records, got.faults)
		}
	}
}

func TestARowThatMovesJustBeforeItsRecordWaitsAgain(t *testing.T) {
	from, to := integerTable(rows{"1": "a"}), integerTable(rows{"1": "x"})
	table, options, out := trial{source: from, target: to}.setUp()
	table.Replica = &Replica{
		CatchUp: func(context.Context, func() error) error {
			if from.rows["1"] == "b" {
				to.rows["1"] = "b"
			}
			return nil
		},
		Seen: func(_ context.Context, _ []tables.Key) (map[tables.Key]tables.Seen, error) {
			from.rows["1"] = "b"
			return nil, nil
		},
	}
	if err := Compare(t.Context(), table, options, out); err != nil || len(out.records)+len(out.faults) > 0 {
		t.Errorf("got %v, faults %v, %v", out.records, out.faults, err)
	}
}
