// Package files says which places the operands of a file job stand for.
//
// The path in a record is relative to them.
package files

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Place is a path on this machine or another, as rsync spells it.
type Place struct {
	// Host is all that stands before the path, as in "me@nas:", "nas::" or
	// "rsync://nas:873/". It is empty for a local path.
	Host string
	Path string
	// Wildcard says that the last name is a pattern for the far side to expand.
	// All else in a path is text.
	Wildcard bool
}

var hostPrefix = regexp.MustCompile(`^(?:(?i:rsync)://[^/]+/?|(?:[^/:]*@)?(?:\[[^/\]]+\]|[^/:\[]*)::?)`)

// urlWithPassword has a colon that starts no port. rsync would take the whole for a path on a host named rsync.
var urlWithPassword = regexp.MustCompile(`^(?i:rsync)://[^/\[]*:(?:[^/]*@|[0-9]*[^0-9/])`)

// ParsePlace splits an operand. As for rsync, a colon before any slash makes it remote.
func ParsePlace(operand string) Place {
	n := len(hostPrefix.FindString(operand))
	return Place{Host: operand[:n], Path: operand[n:]}
}

func (p Place) String() string { return p.Host + p.Path }

// Remote reports whether only rsync can reach p.
func (p Place) Remote() bool { return p.Host != "" }

// Daemon reports whether an rsync daemon serves p. Its path then starts with the module.
func (p Place) Daemon() bool {
	return strings.HasSuffix(p.Host, "::") || strings.Contains(p.Host, "://")
}

// Login is the [user@]host that ssh is given for p.
func (p Place) Login() string {
	return strings.NewReplacer("[", "", "]", "").Replace(strings.TrimSuffix(p.Host, ":"))
}

// Dir returns p with a trailing slash, which means its contents.
func (p Place) Dir() Place {
	p.Wildcard = false
	if p.Path == "" {
		p.Path = "."
	}
	if !strings.HasSuffix(p.Path, "/") {
		p.Path += "/"
	}
	return p
}

// Join returns the place of a record's path, taking p for a directory.
func (p Place) Join(path string) Place {
	p = p.Dir()
	if path != Root {
		p.Path += path
	}
	return p
}

func (p Place) check() error {
	switch {
	case p.String() == "":
		return errors.New("an operand is empty; write . for the current directory")
	case urlWithPassword.MatchString(p.Host):
		return errors.New("an rsync:// operand is rsync://[USER@]HOST[:PORT]/MODULE, and takes no password; set RSYNC_PASSWORD")
	case strings.HasPrefix(p.Host, ":"), strings.HasPrefix(p.Host, "-"):
		return fmt.Errorf("%s: no host before the colon; write ./%[1]s for a local path", p)
	case p.Daemon() && strings.Trim(p.Path, "/") == "":
		return fmt.Errorf("%s names no module", p)
	}
	return nil
}
