package repair

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"syncpipe/internal/wire"
)

// listChanges prints what the tasks have done, in the form of rsync's --itemize-changes.
func (r *round) listChanges(done []*task) error {
	if !r.options.Asked.Transfer.Itemize || len(done) == 0 {
		return nil
	}
	var lines []byte
	for _, task := range done {
		record, first := task.record, escapeAsRsync(task.path())
		code := changeCode(record, r.options.Job.Target.Remote())
		lines = fmt.Appendf(lines, "%s %s%s\n", code, first, r.nameSuffix(task))
		for _, link := range task.paths[1:] {
			lines = fmt.Appendf(lines, "h%s %s => %s\n", code[1:], escapeAsRsync(link), first)
		}
	}
	_, err := r.options.Changes.Write(lines)
	return err
}

// nameSuffix returns the slash of a directory, or where a local source's symbolic link leads.
func (r *round) nameSuffix(task *task) string {
	source := r.options.Job.Sources[task.record.From]
	if task.record.Type == wire.Dir {
		return "/"
	}
	if task.record.Type != wire.Symlink || task.record.Op == wire.Delete || source.Remote() {
		return ""
	}
	target, err := os.Readlink(source.Base.Join(task.path()).Path)
	if err != nil {
		return "" // it has changed since the copy
	}
	return " -> " + escapeAsRsync(target)
}

var typeLetters = map[wire.FileType]byte{wire.Regular: 'f', wire.Dir: 'd', wire.Symlink: 'L', wire.Device: 'D', wire.Special: 'S'}

// A mark is how a reason shows among the columns YXcstpoguax.
type mark struct {
	column int
	letter byte
	// rewrites says that more than attributes change.
	rewrites bool
}

var marks = map[wire.Reason]mark{
	wire.WhyChecksum: {2, 'c', true}, wire.WhyTarget: {2, 'c', true}, wire.WhySize: {3, 's', true},
	wire.WhyMtime: {4, 't', false}, wire.WhyNanoseconds: {4, 't', false},
	wire.WhyMode: {5, 'p', false}, wire.WhyOwner: {6, 'o', false}, wire.WhyGroup: {7, 'g', false},
	wire.WhyAtime: {8, 'u', false}, wire.WhyCrtime: {8, 'n', false}, wire.WhyACL: {9, 'a', false}, wire.WhyXattr: {10, 'x', false},
}

// changeCode returns the eleven columns that say what a record changes.
func changeCode(record wire.File, toRemote bool) string {
	if record.Op == wire.Delete {
		return "*deleting  "
	}
	code := []byte("...........")
	code[1] = cmp.Or(typeLetters[record.Type], '?')
	isNew, rewritten := record.Op == wire.Create, false
	for _, reason := range record.Why {
		isNew = isNew || reason == wire.WhyType
		if m, shows := marks[reason]; shows {
			code[m.column] = m.letter
			rewritten = rewritten || m.rewrites || m.letter == 't' && record.Type == wire.Regular
		}
	}
	isBarePath := record.Type == ""
	if isNew {
		copy(code[2:], "+++++++++")
	} else if isBarePath {
		copy(code[2:], "?????????")
	}
	switch {
	case !isNew && !rewritten && !isBarePath:
	case record.Type != wire.Regular && !isBarePath:
		code[0] = 'c'
	case toRemote:
		code[0] = '<'
	default:
		code[0] = '>'
	}
	return string(code)
}

// escapeAsRsync writes each byte that a terminal might act on as \#ooo.
func escapeAsRsync(name string) string {
	var out strings.Builder
	for name != "" {
		char, size := utf8.DecodeRuneInString(name)
		isInvalid := char == utf8.RuneError && size == 1
		if isInvalid || unicode.IsControl(char) || strings.HasPrefix(name, `\#`) {
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&out, `\#%03o`, b)
			}
		} else {
			out.WriteString(name[:size])
		}
		name = name[size:]
	}
	return out.String()
}
