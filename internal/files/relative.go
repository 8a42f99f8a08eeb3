package files

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// ParseRelativeJob is ParseJob under rsync's --relative: a source lands at its
// whole path, or at the part of it that follows "/./".
func ParseRelativeJob(operands []string, barePaths bool) (*Job, error) {
	return parseJob(operands, barePaths, true)
}

func newRelativeSource(p Place) (Source, error) {
	base, kept := cutRelative(p)
	switch {
	case slices.Contains(strings.Split(kept, "/"), ".."):
		return Source{}, fmt.Errorf(`%s: with --relative, ".." would lead out of the target; put /./ after it`, p)
	case p.Remote() && strings.ContainsAny(p.Path, "*?"):
		return Source{}, fmt.Errorf("%s: --relative takes no wildcard; name each source", p)
	case p.Remote() && base == "" && strings.HasPrefix(kept, "~"):
		return Source{}, fmt.Errorf("%s: with --relative, put /./ after the home directory, or write the full path", p)
	}
	source := Source{Place: p, Base: Place{Host: p.Host, Path: base}.Dir(), Top: path.Clean("./" + kept)}
	source.ImpliesRoot = source.Top != Root && strings.HasPrefix(kept, "./")
	if p.Remote() {
		return source, nil
	}
	for _, dir := range source.Followed() {
		info, err := os.Lstat(source.Base.Path + dir)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return Source{}, fmt.Errorf("source %s: %w", p, ImpliedLinkError(dir))
		}
	}
	return source, nil
}

// cutRelative parts a path into what the target doesn't get, and what it does.
func cutRelative(p Place) (base, kept string) {
	if before, after, found := strings.Cut(p.Path, "/./"); found {
		return before + "/", after
	}
	if p.Daemon() || strings.HasPrefix(p.Path, "/") { // the module, or the root
		before, after, _ := strings.Cut(p.Path, "/")
		return before + "/", after
	}
	return "", p.Path
}

// ImpliedLinkError refuses a link that rsync would turn into a directory. No stage follows a link inside a tree.
func ImpliedLinkError(dir string) error {
	return fmt.Errorf("%s is a symbolic link, which --relative would have to follow; write the real path, or put /./ after the link", dir)
}

// Implied returns the directories above a source that the target gets too, from the nearest upward.
// Only under --relative are there any. They take the source's attributes, and nothing in them is deleted.
func (s Source) Implied() []string {
	dirs := slices.Collect(Ancestors(s.Top))
	if len(dirs) > 0 && !s.ImpliesRoot {
		dirs = dirs[:len(dirs)-1]
	}
	return dirs
}

// Followed returns the paths of a source that the operand takes for directories.
func (s Source) Followed() []string {
	dirs := s.Implied()
	if strings.HasSuffix(s.Path, "/") || strings.HasSuffix(s.Path, "/.") {
		dirs = append(dirs, s.Top)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == Root })
}

// Implies reports whether a path is one of the Implied directories.
func (s Source) Implies(dir string) bool {
	if dir == Root {
		return s.ImpliesRoot
	}
	return dir != s.Top && Within(s.Top, dir)
}

// Mirrors reports whether a path is, or lies in, the place of some source. Only there is anything deleted.
func (j *Job) Mirrors(path string) bool {
	return slices.ContainsFunc(j.Sources, func(s Source) bool { return Within(path, s.Top) })
}

// FirstName returns the entry of the target's top directory that is, or holds, the source.
func (s Source) FirstName() string {
	name, _, _ := strings.Cut(s.Top, "/")
	return name
}
