package rsync

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"strings"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
)

// A remote path is text to us, but not to rsync. The remote shell expands its
// wildcards, drops its newlines, and under an rsync before 3.2.4 or --old-args
// reads all of it as code. Where no shell sees it, the far rsync expands it.

// An operand is a place as rsync must be given it.
type operand struct {
	text      string
	args, env []string
}

// spell returns the operand that reaches this place and no other.
func (c *Client) spell(ctx context.Context, at files.Place) operand {
	if !at.Remote() {
		return operand{text: at.Path}
	}
	text, pattern := at.Path, ""
	if at.Wildcard {
		slash := strings.LastIndexByte(text, '/')
		text, pattern = text[:slash+1], text[slash+1:]
	}
	if strings.HasPrefix(at.Path, "-") && !at.Daemon() {
		text = "./" + text
	}
	if c.bypassesShell(at) {
		return operand{text: at.Host + patternFor(at, text) + pattern}
	}
	home := leadingHome.FindString(text)
	quoted := home + shellActive.ReplaceAllStringFunc(text[len(home):], escapeForShell) +
		shellActiveInPattern.ReplaceAllStringFunc(pattern, escapeInPattern)
	if quoted == text+pattern {
		return operand{text: at.Host + quoted}
	}
	// rsync's own escaping is better where it will do: without it, rsync no
	// longer checks that the far side sends only what was asked for.
	beyondRsync := strings.ContainsAny(text, "*?[]\r\n") || strings.ContainsAny(pattern, "\r\n")
	if !beyondRsync && !c.options.Has("old-args") && c.escapesForShell(ctx) {
		return operand{text: at.Host + text + pattern, args: []string{"--no-old-args"}}
	}
	// Unlike the options, the variables mean nothing to an rsync that is too old for them.
	return operand{text: at.Host + quoted, env: []string{"RSYNC_OLD_ARGS=1", "RSYNC_PROTECT_ARGS=0"}}
}

var (
	leadingHome          = regexp.MustCompile(`^~[\w.-]*(/|$)`)
	shellActive          = regexp.MustCompile(`[^\w./,:@+[:^ascii:]-]`)
	shellActiveInPattern = regexp.MustCompile(`\\[][*?]|[^][*?^\w./,:@+[:^ascii:]-]`)
)

// escapeForShell prefers a backslash to quotes, which rrsync would take for part of the name.
func escapeForShell(char string) string {
	if char == "\n" {
		return "'\n'" // a backslash would join the lines
	}
	return `\` + char
}

func escapeInPattern(match string) string {
	if len(match) > 1 {
		return match // a wildcard that the user has escaped
	}
	return escapeForShell(match)
}

// escapesForShell reports whether the local rsync is one that escapes paths, as 3.2.4 and later do.
func (c *Client) escapesForShell(ctx context.Context) bool {
	c.probing.Do(func() { c.escapes = child.Command(ctx, c.program, "--no-old-args", "--version").Run() == nil })
	return c.escapes
}

// bypassesShell reports whether a remote path travels in rsync's own protocol.
func (c *Client) bypassesShell(at files.Place) bool {
	if at.Daemon() {
		return true
	}
	if given := c.options.Named("secluded-args", "protect-args"); len(given) > 0 {
		return !strings.HasPrefix(given[len(given)-1].Name, "no-")
	}
	fromEnvironment, _ := strconv.Atoi(os.Getenv("RSYNC_PROTECT_ARGS"))
	return fromEnvironment != 0 && !c.options.Has("old-args")
}

// oneByteRanges spells each byte that a pattern would misread. A pattern that
// matches nothing is taken for a name, so the spelling is one that no
// neighbour has, as it might have `\[`.
var oneByteRanges = strings.NewReplacer("*", "[*-*]", "?", "[?-?]", "[", "[[-[]", `\`, `[\\-\\]`, " ", "[ - ]")

// patternFor returns the pattern by which the far rsync finds path, if that
// exists. It expands name by name, and only names with a wildcard.
func patternFor(at files.Place, path string) string {
	names := strings.Split(path, "/")
	for i, name := range names {
		// A daemon starts another path wherever a space is followed by "MODULE/".
		splits := at.Daemon() && strings.HasSuffix(name, " "+names[0])
		isModule := at.Daemon() && i == 0
		if !isModule && (splits || strings.ContainsAny(name, "*?[")) {
			names[i] = oneByteRanges.Replace(name)
		}
	}
	return strings.Join(names, "/")
}
