package compare

import (
	"fmt"
	"iter"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/parts"
	"syncpipe/internal/wire"
)

func position(path string) parts.Position {
	if path == files.Root {
		return nil
	}
	return strings.Split(path, "/")
}

// reaches reports whether the scan's part has a path, or anything below it.
func (s *Scan) reaches(path string) bool { return s.Part.Whole() || s.Part.Reaches(position(path)) }

// owns reports whether a path's record is this part's to print.
func (s *Scan) owns(path string) bool { return s.Part.Whole() || s.Part.Has(position(path)) }

// partReport drops what is another part's. An engine passes through the
// directories above its own share, and may look at more than it must.
type partReport struct {
	Report
	scan *Scan
}

func (r partReport) Found(d wire.Difference) error {
	if f, ok := d.(wire.File); ok && !r.scan.owns(string(f.Path)) {
		return nil
	}
	return r.Report.Found(d)
}

// pruning returns rules that keep rsync out of most of the other parts. They
// are perishable, so that a directory that must go is still listed whole.
func pruning(part parts.Part) (args []string) {
	exclude := func(pattern string) { args = append(args, "--filter=-p "+pattern) }
	for pattern := range beside(part.After, func(c byte) string { return fmt.Sprintf("[\x01-\\%c]*", c-1) }) {
		exclude(pattern)
	}
	for pattern := range beside(part.UpTo, func(c byte) string { return fmt.Sprintf("[!\x01-\\%c]*", c) }) {
		exclude(pattern)
	}
	if len(part.After) > 0 {
		exclude(filter.Literal(strings.Join(part.After, "/")))
	}
	return args
}

// maxPruned bounds the rules, which rsync tries one by one on every entry.
const maxPruned = 200

// beside yields a pattern for each byte of a path: all before it, and then a class in its place.
func beside(at parts.Position, class func(c byte) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		prefix, path := "/", strings.Join(at, "/")
		for _, c := range []byte(path[:min(len(path), maxPruned)]) {
			if c > ' ' && c <= '~' && c != '/' && !yield(prefix+class(c)) {
				return
			}
			if strings.IndexByte(`*?[\`, c) >= 0 {
				prefix += `\`
			}
			prefix += string([]byte{c})
		}
	}
}
