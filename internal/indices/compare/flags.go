package compare

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/cli"
	"syncpipe/internal/indices"
)

// Flags say what to read, and how hard to work. Those that a config file may
// fill have no default here.
type Flags struct {
	Pair               []string `narrows:"" group:"What to read:" placeholder:"SRC=DST" help:"Compare this index of the source with that of the target."`
	IndexPattern       []string `narrows:"" group:"What to read:" sep:"none" placeholder:"REGEX" help:"Take every index with a match in its name, and its namesake in the target."`
	DotIndices         bool     `group:"What to read:" help:"Let a pattern match names that start with a dot."`
	IDs                []string `narrows:"" group:"What to read:" name:"ids" placeholder:"ID" help:"Take only the documents with these ids."`
	Query              string   `narrows:"" group:"What to read:" placeholder:"JSON" help:"Take only the documents that match this query, or the one in @FILE."`
	IgnoreField        []string `group:"What to read:" placeholder:"PATH" help:"Copy this field, as in event.ingested, but don't compare it."`
	Definition         bool     `group:"What to read:" help:"In a dump, put each index's settings and mappings first."`
	NoRefresh          bool     `group:"What to read:" help:"Don't refresh first; the latest writes may then be missed."`
	AllowPartialSource bool     `group:"What to read:" help:"Go on with an index that keeps only some fields in _source."`

	Slices      cli.Count    `group:"How hard:" placeholder:"N" help:"Read an index in this many parts at once (default: one a shard)."`
	ScrollSize  cli.Count    `group:"How hard:" placeholder:"DOCS" help:"Documents in a page (default: about 3 MB of them, up to 5,000)."`
	ScrollTime  cli.Duration `group:"How hard:" placeholder:"TIME" help:"How long a server keeps our place between pages (default: 10m)."`
	Buffer      cli.Count    `group:"How hard:" placeholder:"DOCS" help:"Let this many documents a side wait for a worker (default: a page a slice)."`
	Jobs        cli.Count    `group:"How hard:" short:"j" placeholder:"JOBS" help:"Workers that compare, for each pair (default: 4)."`
	Parallelism cli.Count    `group:"How hard:" placeholder:"N" help:"Pairs of indices at a time (default: 2)."`
	Memory      cli.Size     `group:"How hard:" default:"32MiB" placeholder:"SIZE" help:"Past this, ids that wait for their match go to TMPDIR (default: ${default})."`
}

func (f *Flags) fillDefaults() {
	f.ScrollTime = cmp.Or(f.ScrollTime, cli.Duration(10*time.Minute))
	f.Jobs, f.Parallelism = cmp.Or(f.Jobs, 4), cmp.Or(f.Parallelism, 2)
}

// filter returns what --query and --ids make for a side, or "" for every document.
func (s *Scan) filter(x *side) string {
	switch {
	case len(s.IDs) == 0:
		return s.query
	case s.query == "":
		return x.idsQuery(s.IDs)
	}
	return `{"bool":{"filter":[` + s.query + "," + x.idsQuery(s.IDs) + "]}}"
}

// idsQuery has several clauses, since Elasticsearch 8 takes no more ids in one than a page may have.
func (s *side) idsQuery(ids []string) string {
	query := []byte(`{"bool":{"should":[`)
	for some := range slices.Chunk(ids, s.window()) {
		query = append(query, `{"ids":{"values":[`...)
		for _, id := range some {
			query = append(indices.Quote(query, id), ',')
		}
		query = append(query[:len(query)-1], "]}},"...)
	}
	return string(query[:len(query)-1]) + "]}}"
}

// ReadQuery takes a search body, or the clause that would be its "query".
func ReadQuery(text string) (string, error) {
	raw := []byte(text)
	if path, ok := strings.CutPrefix(text, "@"); ok {
		var err error
		if raw, err = indices.ReadFile(path); err != nil {
			return "", err
		}
	} else if text == "" {
		return "", nil
	}
	raw = bytes.TrimPrefix(raw, []byte("\ufeff"))
	var body map[string]jsontext.Value
	if err := json.Unmarshal(raw, &body); err != nil || body == nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return "", fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
		}
		return "", errors.New(`want a JSON object, as in {"term":{"level":"warn"}}`)
	}
	query, whole := body["query"]
	if !whole && len(body) > 0 {
		return string(raw), nil
	}
	for name := range body {
		if name != "query" && name != "sort" { // the order makes no difference
			return "", fmt.Errorf("%q would change what a page holds; give the query alone", name)
		}
	}
	return string(query), nil
}
