package filter

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An Option is one of rsync's options that add rules. Its Name is the long one, without dashes:
// exclude, include, exclude-from, include-from, filter, cvs-exclude, or F.
type Option struct {
	Name, Value string
}

// Parse returns the rules of the options, which are in the order of the command
// line. A file named "-" is stdin. deleteExcluded is rsync's --delete-excluded.
func Parse(options []Option, deleteExcluded bool, stdin io.Reader) (Rules, error) {
	return parseWith(options, deleteExcluded, openerOfOptions(stdin))
}

func parseWith(options []Option, deleteExcluded bool, open func(string) (io.ReadCloser, error)) (Rules, error) {
	rules := Rules{deleteExcluded: deleteExcluded}
	p := parser{rules: &rules, open: open}
	forF := []string{": /.rsync-filter", "- .rsync-filter"}
	var last []string
	for _, option := range options {
		var err error
		oldStyle := format{oldStyle: true, include: strings.HasPrefix(option.Name, "include")}
		switch option.Name {
		case "exclude", "include":
			err = p.read(oldStyle, option.Value)
		case "exclude-from", "include-from":
			if err := p.merge(option.Value, oldStyle); err != nil {
				return Rules{}, fmt.Errorf("--%s %w", option.Name, err)
			}
		case "filter":
			err = p.read(format{}, option.Value)
		case "F":
			if len(forF) > 0 {
				err = p.read(format{}, forF[0])
				forF = forF[1:]
			}
		case "cvs-exclude":
			last = []string{":C", "-C"}
		default:
			err = errors.New("it is no option that adds rules")
		}
		if err != nil {
			return Rules{}, fmt.Errorf("--%s %s: %w", option.Name, option.Value, err)
		}
	}
	for _, text := range last {
		if err := p.read(format{}, text); err != nil {
			return Rules{}, fmt.Errorf("--cvs-exclude: %w", err)
		}
	}
	return rules, nil
}

func openerOfOptions(stdin io.Reader) func(string) (io.ReadCloser, error) {
	stdinIsFree := stdin != nil
	return func(name string) (io.ReadCloser, error) {
		if name != "-" {
			return os.Open(name)
		}
		if !stdinIsFree {
			return nil, errors.New("stdin is in use for something else; name a file")
		}
		stdinIsFree = false
		return io.NopCloser(stdin), nil
	}
}

// FromRsync reads what ForRsync has written. It opens no file.
func FromRsync(text string) (Rules, error) {
	var rules Rules
	p := parser{rules: &rules, open: func(string) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }}
	for line := range strings.SplitSeq(text, "\x00") {
		if err := p.read(format{}, line); err != nil {
			return Rules{}, err
		}
	}
	return rules, nil
}

// Add appends the value of an --include or --exclude. As for rsync, a leading
// "+ " or "- " overrides the flag, and "!" clears the list.
func (r *Rules) Add(include bool, pattern string) error {
	p := parser{rules: r}
	return p.read(format{oldStyle: true, include: include}, pattern)
}

// AddFrom appends the rules of an --include-from or --exclude-from.
func (r *Rules) AddFrom(include bool, file io.Reader) error {
	p := parser{rules: r}
	return p.readFile(format{oldStyle: true, include: include}, file)
}

// cvsPatterns are those that rsync's -C starts with.
const cvsPatterns = "RCS SCCS CVS CVS.adm RCSLOG cvslog.* tags TAGS .make.state .nse_depinfo *~ #* .#* ,* _$* *$ " +
	"*.old *.bak *.BAK *.orig *.rej .del-* *.a *.olb *.o *.obj *.so *.exe *.Z *.elc *.ln core .svn/ .git/ .hg/ .bzr/"

// addCVSPatterns adds the fixed patterns, those of ~/.cvsignore, and those of $CVSIGNORE.
func (p *parser) addCVSPatterns(defaults modifiers) error {
	// They are a list of their own, so that a "!" among them clears no other rule.
	own := parser{rules: &Rules{deleteExcluded: p.rules.deleteExcluded}, open: p.open}
	users := format{mergeFile: mergeFile{bare: true, words: true, cvs: true}, defaults: defaults}
	fixed := users
	fixed.defaults.perishable = true
	if err := own.readLine(fixed, cvsPatterns); err != nil {
		return err
	}
	if home := os.Getenv("HOME"); home != "" {
		err := own.merge(filepath.Join(home, ".cvsignore"), users)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if err := own.readLine(users, os.Getenv("CVSIGNORE")); err != nil {
		return err
	}
	for _, next := range own.rules.list {
		p.rules.append(next)
	}
	return nil
}

// withoutPath strips the call and the path from an error of package os.
func withoutPath(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // one that is wrapped has its context already
		return pathErr.Err
	}
	return err
}
