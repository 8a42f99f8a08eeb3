package indices

import (
	"fmt"
	"strings"
)

// A Dialect is a server's kind and version. All that differs between them is told here.
type Dialect struct {
	OpenSearch   bool
	Major, Minor int
	number       string
}

// These follow a version that is not the server's exact one.
const (
	orLaterSuffix       = "-or-later"
	compatibilitySuffix = "-compatible"
	serverlessSuffix    = "-serverless" // which calls itself 8.11, and runs the newest code
)

// ParseDialect reads what String writes, as "opensearch 2.19.1".
func ParseDialect(text string) (Dialect, error) {
	kind, number, _ := strings.Cut(text, " ")
	d := Dialect{OpenSearch: kind == "opensearch", number: number}
	if _, err := fmt.Sscanf(number, "%d.%d", &d.Major, &d.Minor); err != nil {
		return d, fmt.Errorf("cannot read the version %q", text)
	}
	if !d.since(5, 0) {
		return d, fmt.Errorf("%s is too old: Elasticsearch 5 or later is needed", d)
	}
	return d, nil
}

func (d Dialect) String() string {
	if d.OpenSearch {
		return "opensearch " + d.number
	}
	return "elasticsearch " + d.number
}

// since compares with a version of Elasticsearch. OpenSearch counts as 7.10, from which it was forked.
func (d Dialect) since(major, minor int) bool {
	if d.Serverless() {
		return true
	}
	if d.OpenSearch {
		d.Major, d.Minor = 7, 10
	}
	return d.Major > major || (d.Major == major && d.Minor >= minor)
}

// Serverless reports whether it is Elastic's serverless service.
func (d Dialect) Serverless() bool { return strings.HasSuffix(d.number, serverlessSuffix) }

// Typed reports whether documents and mappings stand under a type's name.
func (d Dialect) Typed() bool { return !d.since(7, 0) }

// ManyTypes reports whether a new index may have several types, and so one id several times.
func (d Dialect) ManyTypes() bool { return !d.since(6, 0) }

// DefaultType is the type for a document that has none. Before 6.2 no name could start with '_'.
func (d Dialect) DefaultType() string {
	if d.since(6, 2) {
		return "_doc"
	}
	return "doc"
}

// RoutingKey names the routing in an entry of _bulk or _mget.
func (d Dialect) RoutingKey() string {
	if d.since(6, 0) {
		return "routing"
	}
	return "_routing"
}

// RefusesPartial reports whether a search takes allow_partial_search_results.
func (d Dialect) RefusesPartial() bool { return d.since(6, 3) }

// HidesVectors reports whether _source comes without vectors unless they are asked for.
func (d Dialect) HidesVectors() bool { return d.since(9, 2) }

// mayRepeatNames reports whether a document may have one name twice.
// Elasticsearch 5 accepted such documents, and 6 can still open its indices.
func (d Dialect) mayRepeatNames() bool { return !d.since(7, 0) }

// SkipsPipeline reports whether _bulk takes pipeline=_none, which came with default pipelines.
func (d Dialect) SkipsPipeline() bool { return d.since(6, 5) }

// ChecksSeqNo reports whether an entry of _bulk takes if_seq_no and if_primary_term.
func (d Dialect) ChecksSeqNo() bool { return d.since(6, 7) }

// searchesPrimaries reports whether it is an OpenSearch that takes preference=_primary.
func (d Dialect) searchesPrimaries() bool {
	return d.OpenSearch && (d.Major > 2 || d.Major == 2 && d.Minor >= 8)
}

// privilegesPaths are where a security plugin of this server may tell an account about itself.
func (d Dialect) privilegesPaths() []string {
	switch {
	case d.OpenSearch:
		return []string{"/_plugins/_security/authinfo"}
	case d.since(8, 0):
		return []string{"/_security/user/_privileges"}
	case d.since(7, 0): // which is also what OpenSearch may call itself
		return []string{"/_opendistro/_security/authinfo", "/_security/user/_privileges"}
	case d.since(6, 5):
		return []string{"/_opendistro/_security/authinfo", "/_xpack/security/user/_privileges"}
	}
	return []string{"/_xpack/security/_authenticate"} // which names only the roles
}

// JavaTime reports whether date formats are read by java.time, and not by Joda-Time.
func (d Dialect) JavaTime() bool { return d.since(7, 0) }

// StrictAnalysis reports whether a new index must raise max_ngram_diff or max_shingle_diff
// for a wide range of n-grams or shingles, and can't have the token filter "standard".
func (d Dialect) StrictAnalysis() bool { return d.since(7, 0) }

// TakesInMapping reports whether a new index may have this key at the root of
// its mapping or in a field. Of a key that is not listed, only the server can tell.
func (d Dialect) TakesInMapping(key string) bool {
	switch key {
	case "_all", "include_in_all", "_parent":
		return !d.since(6, 0)
	case "_default_":
		return !d.since(7, 0)
	case "_field_names", "boost":
		return !d.since(8, 0)
	case "runtime":
		return d.since(7, 11)
	case "derived":
		return d.OpenSearch
	case "_timestamp", "_ttl", "_data_stream_timestamp":
		return false
	}
	return true
}
