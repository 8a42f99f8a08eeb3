package parts

// A Mark is a place where a job may be cut, and the work since the mark before.
type Mark struct {
	At     Position
	Weight int64
}

// Cut makes at most n parts of about equal weight from marks in their order.
func Cut(finder string, marks []Mark, n int) []Part {
	var left, taken int64
	for _, m := range marks {
		left += max(m.Weight, 1)
	}
	all := []Part{{}}
	for i, m := range marks[:max(len(marks)-1, 0)] {
		taken += max(m.Weight, 1)
		toCome := n - len(all)
		// Cut here if the next mark would overshoot by more, or every mark that is left is needed.
		if toCome > 0 && (taken+marks[i+1].Weight/2 >= left/int64(toCome+1) || len(marks)-1-i <= toCome) {
			all[len(all)-1].UpTo = m.At
			all, left, taken = append(all, Part{After: m.At}), left-taken, 0
		}
	}
	for i := range all {
		all[i].Finder, all[i].Number, all[i].Of = finder, i+1, len(all)
	}
	return all
}
