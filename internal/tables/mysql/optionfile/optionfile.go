// Package optionfile reads the lines of dbsync.ini, my.cnf or .mylogin.cnf.
package optionfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Option is a line that sets something.
type Option struct {
	// Section and Name are in lower case, and Name has '-' for '_'.
	Section, Name, Value string
	// Bare says that the line has no '='.
	Bare bool
	// Place is the file and the line, for messages.
	Place string
}

// IsOn reads the option as a switch. One without a value is on.
func (o Option) IsOn() (bool, error) {
	switch strings.ToLower(o.Value) {
	case "1", "on", "yes", "true":
		return true, nil
	case "", "0", "off", "no", "false", "none":
		return o.Bare, nil
	}
	return false, fmt.Errorf("%s is on or off, not %q", o.Name, o.Value)
}

// A dialect is what sets the kinds of file apart. All are read here
// because ini libraries take a value that starts with a backtick, as a
// condition in SQL may, for a quoted one, and drop the rest.
type dialect struct {
	comment      string // starts one after a value
	quotedEscape *strings.Replacer
	bareEscape   *strings.Replacer
	includes     bool
}

var (
	phpINI = dialect{comment: ";", quotedEscape: strings.NewReplacer(`\"`, `"`, `\\`, `\`), bareEscape: strings.NewReplacer()}

	cnfEscapes = strings.NewReplacer(`\b`, "\b", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\\`, `\`, `\s`, " ", `\"`, `"`, `\'`, "'")
	myCNF      = dialect{comment: "#", quotedEscape: cnfEscapes, bareEscape: cnfEscapes, includes: true}
	loginCNF   = dialect{comment: "#", quotedEscape: cnfEscapes, bareEscape: cnfEscapes}

	quotedValue = regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)"|'([^']*)')\s*(?:[;#].*)?$`)
	hashComment = regexp.MustCompile(`\s#`)
)

const (
	maxIncludes = 10
	// maxBytes bounds a file together with all that it includes.
	maxBytes = 4 << 20
)

// A reader reads one file and those that it includes.
type reader struct {
	dialect   dialect
	bytesLeft int
}

// ReadINI reads a file in the style of PHP, as dbsync.ini is.
func ReadINI(path string) ([]Option, error) { return phpINI.read(path) }

// ReadCNF reads a file in the style of my.cnf, with all that it includes.
func ReadCNF(path string) ([]Option, error) { return myCNF.read(path) }

func (d dialect) read(path string) ([]Option, error) {
	return (&reader{dialect: d, bytesLeft: maxBytes}).read(path, 0)
}

func (r *reader) contents(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, int64(r.bytesLeft)+1))
	r.bytesLeft -= len(raw)
	if r.bytesLeft < 0 {
		return nil, fmt.Errorf("%s is too large: an option file, with all that it includes, may have %d MiB at most", path, maxBytes>>20)
	}
	return raw, err
}

func (r *reader) read(path string, depth int) ([]Option, error) {
	raw, err := r.contents(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r.parse(path, text, depth)
}

func (r *reader) parse(path, text string, depth int) ([]Option, error) {
	d := r.dialect
	var options []Option
	section := ""
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		place := fmt.Sprintf("%s:%d", path, i+1)
		// Where files were joined, each may have brought a byte-order mark.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		switch {
		case line == "" || line[0] == ';' || line[0] == '#':
		case line[0] == '[':
			name, _, _ := strings.Cut(line[1:], "]")
			section = strings.ToLower(strings.TrimSpace(name))
		case line[0] == '!' && d.includes:
			included, err := r.include(line, depth)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", place, err)
			}
			options = append(options, included...)
		default:
			name, value, assigned := strings.Cut(line, "=")
			if !assigned {
				name, _, _ = strings.Cut(name, d.comment)
			}
			value, err := d.value(strings.TrimSpace(value))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", place, err)
			}
			name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
			options = append(options, Option{Section: section, Name: name, Value: value, Bare: !assigned, Place: place})
		}
	}
	return options, nil
}

func (d dialect) value(text string) (string, error) {
	parts := quotedValue.FindStringSubmatch(text)
	switch {
	case parts != nil && text[0] == '"':
		return d.quotedEscape.Replace(parts[1]), nil
	case parts != nil:
		return d.bareEscape.Replace(parts[2]), nil
	}
	text, _, _ = strings.Cut(text, d.comment)
	if hashComment.MatchString(text) { // text to PHP, but hardly meant so
		return "", errors.New("a comment after a value starts with ';'; if the '#' is part of the value, put it all in quotes")
	}
	startsWithQuote := strings.IndexAny(text, `"'`) == 0
	if startsWithQuote && strings.Count(text, text[:1])%2 == 1 {
		return "", errors.New("the value's quote is not closed")
	}
	return d.bareEscape.Replace(strings.TrimSpace(text)), nil
}

func (r *reader) include(line string, depth int) ([]Option, error) {
	directive, path, _ := strings.Cut(line, " ")
	paths := []string{strings.TrimSpace(path)}
	switch {
	case depth >= maxIncludes:
		return nil, errors.New("files include each other")
	case directive == "!includedir":
		var err error
		if paths, err = cnfFiles(paths[0]); err != nil {
			return nil, err
		}
	case directive != "!include":
		return nil, fmt.Errorf("unknown directive %s", directive)
	}
	var options []Option
	for _, path := range paths {
		included, err := r.read(path, depth+1)
		if err != nil {
			return nil, err
		}
		options = append(options, included...)
	}
	return options, nil
}

// cnfFiles lists what !includedir takes. A folder that is missing holds no setting, but one that can't be read may.
func cnfFiles(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".cnf") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}
