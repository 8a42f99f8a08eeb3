package compare

import (
	"reflect"
	"strconv"
	"testing"

	"syncpipe/internal/wire"
)

func TestGroupsStayWholeWhenTheySpill(t *testing.T) {
	var got []wire.Difference
	groups := newLinkGroups(func(d wire.Difference) error {
		got = append(got, d)
		return nil
	})
	defer groups.close()
	// Every first name comes before any second, and the target has split only one group.
	const split = 7
	for _, name := range []string{"b", "a"} {
		for i := range uint64(2 * waitingMembers) {
			m := member{wire.File{Op: wire.Update, Path: wire.Bytes(name + strconv.Itoa(int(i)))}, inode{number: i}}
			if i == split && name == "a" {
				m.target.device++
			}
			if err := groups.add(inode{number: i}, 2, m); err != nil || groups.count > waitingMembers {
				t.Fatalf("%v, with %d in memory", err, groups.count)
			}
		}
	}
	want := []wire.Difference{wire.File{Op: wire.Update, Path: "a7", Links: []wire.Bytes{"b7"}, Why: []wire.Reason{wire.WhyLinks}}}
	if err := groups.flush(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
