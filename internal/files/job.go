package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// A Source is a SRC operand. The file of a record is at Base plus its path.
type Source struct {
	Place
	Base Place
	// Top is the name under which the source stands in the target, or Root if
	// its contents go straight there, as with a trailing slash. Under
	// --relative it may be a path of several names.
	Top string
	// ImpliesRoot says that the target's top directory takes the attributes of
	// Base, as it does under --relative for a path that starts with "./".
	ImpliesRoot bool
}

func newSource(p Place) (Source, error) {
	slash := strings.LastIndexByte(p.Path, '/')
	if p.Remote() && strings.ContainsAny(p.Path[:slash+1], "*?") {
		return Source{}, fmt.Errorf("%s: a wildcard may stand only in the last name, without a slash after it", p)
	}
	name := p.Path[slash+1:]
	isWholeModule := p.Daemon() && slash < 0
	if name == "" || name == "." || name == ".." || isWholeModule {
		return Source{Place: p, Base: p.Dir(), Top: Root}, nil
	}
	if p.Remote() && slash < 0 && name[0] == '~' {
		return Source{}, fmt.Errorf("%s: write %[1]s/ for the contents, or the full path", p)
	}
	p.Wildcard = p.Remote() && strings.ContainsAny(name, "*?[")
	return Source{Place: p, Base: Place{Host: p.Host, Path: p.Path[:slash+1]}.Dir(), Top: name}, nil
}

// A Job is the operands SRC... DST.
type Job struct {
	Sources []Source
	Target  Place
	// OffLimits are the paths at which one operand lies inside another. They
	// are neither copied nor deleted.
	OffLimits []string
	// Relative says that the operands were read as under rsync's --relative.
	Relative bool
}

// ParseJob reads the operands, and checks the local ones. barePaths is for a
// stream of the -0 framing.
func ParseJob(operands []string, barePaths bool) (*Job, error) {
	return parseJob(operands, barePaths, false)
}

func parseJob(operands []string, barePaths, relative bool) (*Job, error) {
	if barePaths && len(operands) > 2 {
		return nil, errors.New("-0 takes one source, for a bare path doesn't say which it is from")
	}
	if len(operands) < 2 {
		return nil, errors.New("want a source and a target: SRC... DST")
	}
	job := &Job{Target: ParsePlace(operands[len(operands)-1]), Relative: relative}
	toSource := newSource
	if relative {
		toSource = newRelativeSource
	}
	if err := job.Target.check(); err != nil {
		return nil, err
	}
	for i, operand := range operands[:len(operands)-1] {
		place := ParsePlace(operand)
		if i > 0 && strings.HasPrefix(place.Host, ":") && job.Sources[i-1].Remote() {
			place.Host = job.Sources[i-1].Host // rsync's "host:a :b"
		}
		if err := place.check(); err != nil {
			return nil, err
		}
		if place.Remote() && job.Target.Remote() {
			return nil, fmt.Errorf("%s and %s are both remote; rsync needs one side to be local", place, job.Target)
		}
		source, err := toSource(place)
		if err != nil {
			return nil, err
		}
		job.Sources = append(job.Sources, source)
	}
	return job, job.checkLocal()
}

// Remote reports whether any operand is on another machine.
func (j *Job) Remote() bool {
	return j.Target.Remote() || slices.ContainsFunc(j.Sources, Source.Remote)
}

func (j *Job) checkLocal() error {
	needsDir := len(j.Sources) > 1
	for _, source := range j.Sources {
		if source.Remote() {
			continue
		}
		info, err := os.Lstat(source.Path)
		if err != nil {
			return fmt.Errorf("source %s: %w", source, Cause(err))
		}
		needsDir = needsDir || info.IsDir() || len(source.Implied()) > 0
		if !j.Target.Remote() {
			if err := j.checkOverlap(source, info); err != nil {
				return err
			}
		}
	}
	if j.Target.Remote() {
		return nil
	}
	info, err := os.Stat(j.Target.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("target %s: %w", j.Target, Cause(err))
	}
	if err == nil && needsDir && !info.IsDir() {
		return fmt.Errorf("target %s is not a directory", j.Target)
	}
	return nil
}

// Cause strips the call and the path from an error, for a message that names the place itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
