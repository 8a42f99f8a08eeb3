package compare

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/finder"
)

// A roster lists the units of a layout, each by a short mark. It shows the tables that have come into the job with no
// event that a feed could lay to them: by a GRANT, or by DDL that was read from the log before it showed in a listing.
type roster string

func markOf(unit string) string { return strconv.FormatUint(xxh3.HashString(unit), 36) }

func (l *layout) units() []string {
	return slices.Concat(slices.Sorted(maps.Keys(l.byUnit)), slices.Sorted(maps.Keys(l.unplanned)))
}

func rosterOf(units []string) roster {
	marks := make([]string, len(units))
	for i, unit := range units {
		marks[i] = markOf(unit)
	}
	return roster(strings.Join(marks, " "))
}

// after joins it to a feed's position, so that a state file has both.
func (r roster) after(position string) string {
	if position == "" {
		return ""
	}
	return position + "\n" + string(r)
}

// cutRoster undoes after.
func cutRoster(joined string) (position string, r roster) {
	position, marks, _ := strings.Cut(joined, "\n")
	return position, roster(marks)
}

// oweNewcomers has the units compared that an earlier roster lacks. It needs the lock for reading.
func (j *LiveJob) oweNewcomers(l *layout, earlier roster) {
	changes := j.feeds[finder.Source]
	if changes == nil || l.roster == earlier {
		return
	}
	listed := map[string]bool{}
	for mark := range strings.FieldsSeq(string(earlier)) {
		listed[mark] = true
	}
	for _, unit := range l.units() {
		if !listed[markOf(unit)] {
			changes.Gap(unit, "")
		}
	}
}
