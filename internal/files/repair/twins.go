package repair

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// A target that ignores letter case, or how accents are composed, holds the
// source's "Photo.jpg" as "photo.jpg". Deleting that would remove the only copy.

// respellings returns other spellings of the last name in path that has any,
// each with the path up to it. A target that has one of them may be case-blind.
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

func fold(path string) string { return cases.Fold().String(norm.NFD.String(path)) }

// findTwins returns the tasks that may go ahead, and what must be copied after
// them because the target took it for the same entry.
func (t *Target) findTwins(ctx context.Context, tasks []*task, seen survey) (doomed, twins []*task, err error) {
	suspects := slices.DeleteFunc(slices.Clone(tasks), func(task *task) bool {
		return !slices.ContainsFunc(respellings(task.path()), seen.has)
	})
	refused, distinct := map[*task]bool{}, map[[2]string]bool{}
	for from, s := range t.sources {
		found, err := t.lookup.Trace(ctx, s.Source, coveredPaths(s, suspects), fold)
		if err != nil {
			return nil, nil, err
		}
		for _, suspect := range suspects {
			twin, ok := found[suspect.path()]
			if !ok || twin.Path == suspect.path() {
				continue
			}
			pair := parting(suspect.path(), twin.Path)
			if pair[0] == suspect.path() && seen.items[suspect.path()].Type != wire.Dir {
				twins = append(twins, &task{
					File: wire.File{Op: wire.Update, From: from, Type: twin.Type}, paths: []string{twin.Path},
					late: suspect.late, outcome: suspect.outcome,
				})
				continue
			}
			if _, known := distinct[pair]; !known {
				if distinct[pair], err = t.listsBoth(ctx, pair); err != nil {
					return nil, nil, err
				}
			}
			if !distinct[pair] {
				refused[suspect] = true
				suspect.settle(applier.Fail(suspect.errorf(
					"the target ignores letter case, and the source has %s; rename the directory in the target", twin.Path)))
			}
		}
	}
	return slices.DeleteFunc(tasks, func(task *task) bool { return refused[task] }), twins, nil
}

// parting cuts two spellings of a path after the first name in which they differ.
func parting(a, b string) [2]string {
	for files.Parent(a) != files.Parent(b) {
		a, b = files.Parent(a), files.Parent(b)
	}
	return [2]string{a, b}
}

// listsBoth reports whether the target has two siblings as entries of their own.
func (t *Target) listsBoth(ctx context.Context, pair [2]string) (bool, error) {
	// Rules are matched against the directory's listing, which has the true spellings.
	var rules filter.Rules
	for _, sibling := range pair {
		if err := rules.Add(true, filter.Literal(path.Base(sibling))); err != nil {
			return false, err
		}
	}
	items, err := t.itemize(ctx, rsync.Call{
		Args: []string{"-nd", "--delete", "--from0", "--exclude-from=-", "--exclude=*"}, Stdin: rules.ForRsync(),
		From: t.client.Empty(), To: t.Job.Target.Join(files.Parent(pair[0])).Dir(),
	})
	return items[path.Base(pair[0])].Path != "" && items[path.Base(pair[1])].Path != "", err
}
