package copyside

import (
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/wire"
)

// Check refuses a request that names anything outside the operands, or whose sizes don't add up.
func (r *Request) Check(terms *Terms) error {
	switch {
	case r.Op < Describe || r.Op > NumberOwners:
		return errors.New("a request of no known kind")
	case r.Op.OfSource() && (r.From < 0 || r.From >= len(terms.Sources)), !r.Op.OfSource() && terms.Target == "":
		return errors.New("a request for an operand that is not on this side")
	case !r.addsUp():
		return errors.New("a request whose parts don't fit together")
	}
	for _, path := range r.allPaths() {
		if !isClean(path) {
			return fmt.Errorf("the path %.60q", path)
		}
	}
	return nil
}

func isClean(path string) bool {
	clean, err := files.CleanPath(path)
	return err == nil && clean == path
}

func (r *Request) hasRange() bool {
	return slices.Contains([]Op{ReadRange, BeginRanges, HashRange, WriteRange, AbandonRanges}, r.Op)
}

func (r *Request) allPaths() []string {
	paths := slices.Clone(r.Paths)
	for _, file := range r.Files {
		paths = append(paths, file.Path)
	}
	for _, removal := range r.Removals {
		paths = append(paths, removal.Path)
	}
	for _, item := range r.Delivery.Items {
		paths = append(paths, item.Paths...)
	}
	if r.hasRange() {
		paths = append(paths, r.Range.File.Path)
	}
	return paths
}

func (r *Request) addsUp() bool {
	items := r.Delivery.Items
	if slices.ContainsFunc(items, func(item disk.Item) bool { return !isPlausible(&item) }) {
		return false
	}
	if r.hasRange() {
		inFile := r.Range.Offset >= 0 && r.Range.Offset < r.Range.File.Version.Size && r.Range.Offset%disk.RangeSize == 0
		if !inFile || r.Range.File.Path == files.Root {
			return false
		}
	}
	switch r.Op {
	case ReadFiles:
		return totalSize(r.Files) >= 0
	case ReadRange:
		return len(r.Payload) == 0 || len(r.Payload) == r.Range.HashesSize()
	case SumFiles, SumCopies:
		return !slices.ContainsFunc(r.Files, func(file disk.File) bool { return file.Version.Size < 0 })
	case ListsBoth:
		return len(r.Paths) == 2
	case Remove:
		return !slices.ContainsFunc(r.Removals, func(removal repair.Removal) bool { return removal.Path == files.Root })
	case PutInline:
		return totalSize(disk.FilesOf(items)) == len(r.Payload)
	case PutAssembled:
		return len(items) == 1
	case WriteRange:
		return r.Patch.Fits(&r.Range, len(r.Payload))
	case NumberOwners:
		return len(r.Owners) == len(r.Names)
	default:
		return true
	}
}

func isPlausible(item *disk.Item) bool {
	if item.Entry.Type() == wire.Dir {
		return len(item.Paths) == 1 && item.Entry.IsPlausible()
	}
	return len(item.Paths) > 0 && item.Entry.IsPlausible() && !slices.Contains(item.Paths, files.Root)
}

// totalSize returns the size of files that fit in one payload, or else -1.
func totalSize(small []disk.File) int {
	total := int64(0)
	for _, file := range small {
		if file.Version.Size < 0 || file.Version.Size > MaxPayload-total {
			return -1
		}
		total += file.Version.Size
	}
	return int(total)
}

// Check refuses an answer that the request can't have had.
func (a *Answer) Check(r *Request) error {
	for _, outcome := range a.Outcomes {
		isKnown := outcome.Status >= repair.Done && outcome.Status <= repair.Failed
		if !isKnown && (outcome.Status != disk.NeedsContent || r.Op != Put) {
			return errors.New("an outcome of no known kind")
		}
	}
	if !a.fits(r) {
		return errors.New("an answer that doesn't fit its request")
	}
	return nil
}

func (a *Answer) fits(r *Request) bool {
	hasOne := len(a.Outcomes) == 1
	switch r.Op {
	case Describe:
		return a.describes(r.Paths)
	case Respell:
		return slices.EqualFunc(r.Paths, a.Names, func(asked, spelled string) bool {
			return spelled == "" || isClean(spelled) && repair.FoldCase(asked) == repair.FoldCase(spelled)
		})
	case ReadFiles:
		return len(a.Outcomes) == len(r.Files) && len(a.Payload) == totalSize(r.Files) && !slices.ContainsFunc(a.Outcomes, isNoResultOfReading)
	case ReadRange:
		return hasOne && !isNoResultOfReading(a.Outcomes[0]) && (a.Outcomes[0].Status != repair.Done || a.Patch.Fits(&r.Range, len(a.Payload)))
	case SumFiles, SumCopies:
		return len(a.Checksums) == len(r.Files)
	case NameOwners:
		return len(a.Names) == len(r.Owners)
	case Look:
		return len(a.Sightings) == len(r.Paths) && !slices.ContainsFunc(a.Sightings, func(s disk.Sighting) bool { return isNoResultOfReading(s.Outcome) })
	case Remove:
		return len(a.Outcomes) == len(r.Removals)
	case Put, PutInline, PutAssembled:
		return slices.EqualFunc(a.Outcomes, r.Delivery.Items, func(o disk.Outcome, item disk.Item) bool { return o.First >= 0 && o.First < len(item.Paths) })
	case BeginRanges, WriteRange:
		return hasOne
	case HashRange:
		return hasOne && (len(a.Payload) == 0 || len(a.Payload) == r.Range.HashesSize())
	case NumberOwners:
		return len(a.IDs) == len(r.Owners)
	default:
		return true
	}
}

func (a *Answer) describes(paths []string) bool {
	return slices.EqualFunc(paths, a.Found, func(path string, found disk.Found) bool {
		if found.Outcome.Status != repair.Done {
			return !isNoResultOfReading(found.Outcome)
		}
		return isPlausible(&disk.Item{Paths: []string{path}, Entry: found.Entry})
	})
}

func isNoResultOfReading(outcome disk.Outcome) bool {
	return outcome.Status != repair.Done && outcome.Status != repair.Missing && outcome.Status != repair.Failed
}
