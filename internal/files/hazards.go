package files

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Hazards returns warnings about operands that may not mean what the user thinks.
func (j *Job) Hazards() []string {
	var warnings []string
	if j.Target.Remote() && meantForShell.MatchString(j.Target.Path) {
		warnings = append(warnings, takenAsText(j.Target))
	}
	for _, source := range j.Sources {
		if source.Remote() && meantForShell.MatchString(source.Base.Path) {
			warnings = append(warnings, takenAsText(source.Place))
		}
		if mayOverlap(source.Place, j.Target) || mayOverlap(j.Target, source.Place) {
			warnings = append(warnings, fmt.Sprintf("%s and %s seem to lie one inside the other on this machine; "+
				"write both as local paths, or the inner one may be copied or deleted", source, j.Target))
		}
	}
	return warnings
}

// meantForShell matches what the user of a plain rsync would leave for the far side to expand or unescape.
var meantForShell = regexp.MustCompile(`[*?]|\\[ \[]`)

func takenAsText(p Place) string {
	return p.String() + " is taken as it is written: its wildcards and backslashes are part of the name"
}

// mayOverlap reports whether a remote place is really on this machine, and nested
// with a local one. It can't be sure, since a tunnel or ssh's settings may lead elsewhere.
func mayOverlap(far, near Place) bool {
	if !far.Remote() || far.Daemon() || !filepath.IsAbs(far.Path) || !isThisMachine(far.Login()) {
		return false
	}
	_, nearInside := pathFromTo(far.Path, near.Path)
	_, farInside := pathFromTo(near.Path, far.Path)
	return nearInside || farInside
}

func isThisMachine(login string) bool {
	host := login[strings.LastIndexByte(login, '@')+1:]
	address, _ := netip.ParseAddr(host)
	own, _ := os.Hostname()
	return address.IsLoopback() || strings.EqualFold(host, "localhost") || strings.EqualFold(host, own)
}
