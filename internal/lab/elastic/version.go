package elastic

import (
	"fmt"
	"strings"
)

// A Version is a release to stand in for.
type Version string

// The releases on either side of each change that a client can trip over.
const (
	V56         Version = "5.6.16"
	V60         Version = "6.0.1"
	V62         Version = "6.2.4"
	V68         Version = "6.8.23"
	V717        Version = "7.17.28"
	V8          Version = "8.17.4"
	V92         Version = "9.2.0"
	OpenSearch1 Version = "1.3.20"
)

// Versions lists them all.
var Versions = []Version{V56, V60, V62, V68, V717, V8, V92, OpenSearch1}

// rank orders releases: "6.8" is 608. OpenSearch 1 is Elasticsearch 7.10 without X-Pack.
func rank(number string) int {
	if Version(number) == OpenSearch1 {
		return 710
	}
	var major, minor int
	_, _ = fmt.Sscanf(number, "%d.%d", &major, &minor) // a minor may be left out
	return major*100 + minor
}

// Since reports whether it is that release of Elasticsearch, as "7" or "6.3", or a later one.
func (v Version) Since(number string) bool { return rank(string(v)) >= rank(number) }

// A vocabulary lists names, with white space between. "name@6.3" came with that
// release, "name@..7" went with that one, and "name@6.5..8" did both. A "$" in
// front marks what OpenSearch lacks, and a "*" behind stands for any ending.
type vocabulary string

func (v Version) knows(words vocabulary, name string) bool {
	for word := range strings.FieldsSeq(string(words)) {
		word, elasticOnly := strings.CutPrefix(word, "$")
		word, span, _ := strings.Cut(word, "@")
		word, open := strings.CutSuffix(word, "*")
		first, gone, _ := strings.Cut(span, "..")
		if (name == word || open && strings.HasPrefix(name, word)) &&
			v.Since(first) && (gone == "" || !v.Since(gone)) && (!elasticOnly || v != OpenSearch1) {
			return true
		}
	}
	return false
}

// stranger returns the first name that the release doesn't know.
func stranger[T any](v Version, words vocabulary, given map[string]T) (name string, found bool) {
	for _, name := range names(given) {
		if !v.knows(words, name) {
			return name, true
		}
	}
	return "", false
}
