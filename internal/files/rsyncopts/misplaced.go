package rsyncopts

// Misplaced says where a word belongs that a stage doesn't know as a flag, or returns "" unless it is rsync's.
func Misplaced(word string, stage Stage) string {
	options, err := readWord(word)
	if err != nil {
		return ""
	}
	for _, o := range options {
		name, _ := o.positive()
		if _, known := rowsByName[name]; !known {
			return ""
		}
	}
	const oneCommand = "syncpipe files takes an rsync command line as it is"
	for _, o := range options {
		if why := o.refusedBy(stage); why != "" {
			return "rsync's " + o.String() + " is refused here: " + why
		}
	}
	switch {
	case options.Any(deletes) && stage == Finder:
		return "a finder always reports what is extra, and apply --delete removes it; " + oneCommand
	case options.Any(deletes):
		return "apply deletes with its own --delete or --delete-after; " + oneCommand
	case options.Has("dry-run") && stage == Finder && len(options) == 1:
		return "a finder changes nothing, so leave it out"
	}
	return "rsync's options go after the operands and a --; " + oneCommand
}
