// Package elastic is a strict stand-in for the releases of Elasticsearch, and
// for OpenSearch 1, that the tests can't run. It keeps documents in memory, in
// shards, and answers info, health, get and create index, settings, refresh,
// counts of writes, search, scroll, clear scroll, _mget and _bulk in each
// release's own shapes.
//
// It refuses what that release refuses. It also refuses what it doesn't model,
// such as filter_path, aliases and most queries, so that it can fail a good
// request but should not pass a bad one. The exceptions: values are not held
// to their fields' types, new fields are not added to a mapping, a field's
// parameters are checked by name and not by its type, and neither analysis
// settings, date formats nor dynamic templates are looked into.
//
// # What it was checked against
//
// In the Java sources of the server:
//
//   - The keys of a _bulk action: BulkRequest up to 6, where routing and parent
//     may both have an underscore, and BulkRequestParser later, where _type is
//     refused and neither _routing nor parent is known.
//   - The keys of an _mget entry: MultiGetRequest of 8, which refuses _type and
//     any "_source" object but includes and excludes. No copy from 9.2 was at
//     hand, so that is taken to hold there too. RestMultiGetAction and
//     FetchSourceContext show that the URL may carry _source_exclude_vectors.
//   - Mappings: MapperService (one type from 6), AllFieldMapper, StringFieldMapper,
//     RestCreateIndexAction (no type level), IndexRequest (a parent needs _parent).
//
// In Elastic's clients and their trackers, and the server's pull requests:
//
//   - URL parameters of 8 and 9: go-elasticsearch 8.19 and 9.5, which are
//     generated from the REST specification.
//   - allow_partial_search_results from 6.3, the type _doc from 6.2,
//     pipeline=_none from 6.5, vectors left out from 9.2.
//
// From other clients' references to the list of breaking changes in 7.0:
// hits.total as an object, and the end of _routing and _parent.
//
// A test holds the stand-in for 8 to a real cluster's answers where the two
// should agree: routings, shards, refreshes and the results of _bulk.
//
// From memory, and unchecked: the URL parameters before 8, the releases that
// brought each setting, field type and parameter, if_seq_no from 6.7, media
// types, the shape of _stats, and the wording of most errors.
package elastic
