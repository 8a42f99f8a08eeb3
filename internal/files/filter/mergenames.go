package filter

import (
	"path"
	"sync"
)

// mergeNames has the last name of each file that has been looked for as a merge file.
type mergeNames struct {
	// perDirectory are those of dir-merge rules, and included those that such a file merges in its turn.
	perDirectory, included sync.Map
}

// RulesOf returns the directory below which a change to an entry may change what the
// rules say. It knows the merge files that the list names, and those that a View has met.
func (r *Rules) RulesOf(entry string) (dir string, isMergeFile bool) {
	if r.mergeNames == nil {
		return "", false
	}
	if _, isIncluded := r.mergeNames.included.Load(path.Base(entry)); isIncluded {
		return ".", true
	}
	_, isMergeFile = r.mergeNames.perDirectory.Load(path.Base(entry))
	return path.Dir(entry), isMergeFile
}

// IsMergeFile is RulesOf without the directory.
func (r *Rules) IsMergeFile(entry string) bool {
	_, isMergeFile := r.RulesOf(entry)
	return isMergeFile
}
