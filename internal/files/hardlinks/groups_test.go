package hardlinks

import (
	"reflect"
	"strconv"
	"testing"

	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

func TestGroupsStayWholeWhenTheySpill(t *testing.T) {
	var got []wire.Difference
	groups := New(func(d wire.Difference) error {
		got = append(got, d)
		return nil
	})
	defer groups.Close()
	// Every first name comes before any second, and the target has split only one group.
	const split = 7
	for _, name := range []string{"b", "a"} {
		for i := range uint64(2 * maxInMemory) {
			m := Member{wire.File{Op: wire.Update, Path: wire.Bytes(name + strconv.Itoa(int(i)))}, tree.Inode{Number: i}}
			if i == split && name == "a" {
				m.InTarget.Device++
			}
			if err := groups.Add(tree.Inode{Number: i}, 2, m); err != nil || groups.inMemory > maxInMemory {
				t.Fatalf("%v, with %d in memory", err, groups.inMemory)
			}
		}
	}
	want := []wire.Difference{wire.File{Op: wire.Update, Path: "a7", Links: []wire.Bytes{"b7"}, Why: []wire.Reason{wire.WhyLinks}}}
	if err := groups.Flush(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
