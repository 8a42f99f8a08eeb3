package repair

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// A target that ignores letter case, or how accents are composed, holds the
// source's "Photo.jpg" as "photo.jpg". Deleting that would remove the only copy.

// respellings returns other spellings of a path, in letter case or in Unicode
// form. It varies the last name that can be varied, and drops the names after
// it. A target that has the path under both spellings may be case-insensitive.
func respellings(path string) []string {
	for ; path != files.Root; path = files.Parent(path) {
		name := path[strings.LastIndexByte(path, '/')+1:]
		var others []string
		for _, other := range []string{swapCase(name), norm.NFC.String(name), norm.NFD.String(name)} {
			if other != name && len(other) <= maxName {
				others = append(others, files.JoinPath(files.Parent(path), other))
			}
		}
		if len(others) > 0 {
			return others
		}
	}
	return nil
}

const maxName = 255

// swapCase changes the case of the first letter that has another.
func swapCase(name string) string {
	for i, r := range name {
		for _, other := range []rune{unicode.ToUpper(r), unicode.ToLower(r)} {
			if other != r {
				return name[:i] + string(other) + name[i+utf8.RuneLen(r):]
			}
		}
	}
	return name
}

// FoldCase returns one spelling for all that a case-insensitive file system takes for the same path.
func FoldCase(path string) string { return cases.Fold().String(norm.NFD.String(path)) }

// guardOtherSpellings protects entries that a source has under another spelling.
// It returns the deletes that may go ahead, and the copies that must follow them.
//
// A file is deleted and then copied again, which gives it the source's
// spelling. For a directory that would take all that it holds, so the deletes
// fail, unless the target really has both spellings.
func (r *round) guardOtherSpellings(ctx context.Context, deletes []*task, inTarget map[string]TargetEntry) (allowed, copies []*task, err error) {
	isPresent := func(path string) bool { return inTarget[path].State == Present }
	var suspects []*task
	for _, task := range deletes {
		if slices.ContainsFunc(respellings(task.path()), isPresent) {
			suspects = append(suspects, task)
		}
	}
	refused := map[*task]bool{}
	targetHasBoth := map[spellings]bool{}
	for _, source := range r.sources {
		inSource, err := r.copier.LookInSource(ctx, SourceQuery{From: source.from, Paths: source.coveredPaths(suspects), IgnoreCase: true})
		if err != nil {
			return nil, nil, err
		}
		for _, suspect := range suspects {
			entry, found := inSource[suspect.path()]
			if !found || entry.Path == suspect.path() {
				continue
			}
			pair := firstDifference(suspect.path(), entry.Path)
			onlyLastNameDiffers := pair.target == suspect.path()
			if onlyLastNameDiffers && !inTarget[suspect.path()].IsDir {
				owed := owedCopy{from: source.from, entry: entry}
				r.owedCopies.add(suspect.path(), owed)
				copies = append(copies, owed.after(suspect))
				continue
			}
			if _, asked := targetHasBoth[pair]; !asked {
				targetHasBoth[pair], err = r.copier.TargetListsBoth(ctx, pair.target, pair.source)
				if err != nil {
					return nil, nil, err
				}
			}
			if !targetHasBoth[pair] {
				refused[suspect] = true
				suspect.setOutcome(applier.Fail(suspect.errorf(
					"the target ignores letter case, and the source has %s; rename the directory in the target", entry.Path)))
			}
		}
	}
	return slices.DeleteFunc(deletes, func(task *task) bool { return refused[task] }), copies, nil
}

// An owedCopy is the source's file that must follow the delete of its other spelling.
type owedCopy struct {
	from  int
	entry SourceEntry
}

// after returns the task of the copy, whose outcome is that of the delete.
func (o owedCopy) after(deleted *task) *task {
	return &task{
		record: wire.File{Op: wire.Update, From: o.from, Type: o.entry.Type}, paths: []string{o.entry.Path},
		late: deleted.late, afterDelete: true, outcome: deleted.outcome,
	}
}

// owedCopies outlast a try that breaks off between the delete and the copy.
// The next one finds nothing to delete, and would else leave the target without the file.
type owedCopies struct {
	byDeletedPath sync.Map
}

func (o *owedCopies) add(deletedPath string, owed owedCopy) { o.byDeletedPath.Store(deletedPath, owed) }

// resume takes out the deletes that an earlier try has done, and returns their copies.
func (o *owedCopies) resume(deletes []*task, inTarget map[string]TargetEntry) (rest, copies []*task) {
	for _, task := range deletes {
		value, _ := o.byDeletedPath.Load(task.path())
		owed, isOwed := value.(owedCopy)
		if isOwed && inTarget[task.path()].State == Absent {
			copies = append(copies, owed.after(task))
		} else {
			rest = append(rest, task)
		}
	}
	return rest, copies
}

func (o *owedCopies) settle(deletedPaths []string) {
	for _, path := range deletedPaths {
		o.byDeletedPath.Delete(path)
	}
}

// spellings are one path as each side spells it.
type spellings struct {
	target, source string
}

// firstDifference cuts two spellings of a path after the first name in which they differ.
func firstDifference(target, source string) spellings {
	for files.Parent(target) != files.Parent(source) {
		target, source = files.Parent(target), files.Parent(source)
	}
	return spellings{target, source}
}
