// Package indices tests esdump, apply es and ela from outside.
//
// The scenarios in testdata/esdump, apply-es, ela and *-indices run forward, from
// OpenSearch 2.19 to 3.5, and, except under -short, between two nodes of
// Elasticsearch 7.17. These lines in a scenario change where it runs:
//
//	both-directions   also backward, from OpenSearch 3.5 to 2.19
//	every-version     also on each of the migrations in pairings_test.go
//	needs TRAIT...    only where both servers have these
//
// The traits are data-streams, ingest, painless, join, analysis, reindex and
// mapper-extras; a release, as opensearch or elasticsearch-8; and such as
// since-7.8. source:TRAIT and target:TRAIT ask one side. Each is also a
// condition, as are [forward] and [backward]. To run one scenario:
//
//	go test ./internal/e2e/indices -run TestScenarios/esdump/forward/basics -v
//
// Nodes start when first needed and are shared. docs/internals-indices.md tells how
// to put other versions, or existing clusters, in the place of forward. Scenarios
// are written without types; es, fill and put add one for Elasticsearch 5 and 6.
//
// A scenario starts with:
//
//	$SOURCE, $TARGET   URLs without a slash at the end
//	$IX                "lab" and eight random characters. Indices whose names hold it
//	                   are removed at the end, as are data streams, templates and
//	                   pipelines whose names start with it.
//
// Below, SIDE is source, target or both, and an INDEX of logs is short for
// $IX-logs. es, put, fill and equal go past any proxy. es and proxy expand $IX
// even in quotes and files.
//
//	[!] es SIDE METHOD PATH [BODY... | -f FILE]
//		Send it. The answer is stdout. With "!" its status must be 300 or more.
//	fill SIDE INDEX N [shards=1] [from=1] [pad=0]
//		Create the index if it is missing, add {"n":7,"text":"doc 7"} under the
//		id 7 for each number up to N, and refresh. pad adds spaces to the text.
//	put SIDE INDEX ID[@ROUTING] JSON [ID[@ROUTING] JSON]...
//		Write these documents, and don't refresh.
//	docs ['OP INDEX ID [routing=R] [old_routing=R]'...]
//		The last stdout must be exactly these records, in any order, with "$IX-"
//		left out. The other kinds are 'index logs' and 'error'.
//	[!] equal INDEX[=TARGET-INDEX]...
//		Refresh and read both sides whole, with none of the product's code: they
//		must hold the same ids, routings and values, numbers by exact value.
//	repair INDEX[=TARGET-INDEX] [ESDUMP-FLAG...]
//		`esdump | batch -n 1000 | apply es --create --delete` must find a difference
//		and succeed, and esdump then find nothing.
//	proxy SIDE [VERB]
//		Put an HTTP proxy in front of the cluster, if there is none yet, and its
//		URL in $SOURCE or $TARGET. A SIDE of source2 makes another, in $SOURCE2.
//	aws SIDE start REGION SERVICE
//		Demand AWS signatures in front of $SOURCE or $TARGET, and so of its proxy.
//	aws SIDE key|expire ID SECRET [TOKEN]
//		Accept this key there, or call it expired.
//
// A proxy sees a request as one line, `METHOD URI BODY | Header: value | ...`,
// and counts a rule's matches from when it was made. Its verbs:
//
//	tls [mutual]             first only; writes ca.pem, client.pem and others to tls/
//	under /PATH              first only; show the cluster under that path
//	on WHICH PATTERN FAULT   for those matches: 2, 2-4, 2- or all
//	FAULT                    for every request
//	held, release            wait until the latest hold has caught one; end it
//	heal                     remove every rule
//	down, up                 drop and refuse connections; listen again
//	log                      print `STATUS LINE` for each request since the last log
//	cleared                  scrolls must have been opened, and all of them cleared
//
// The faults:
//
//	refuse STATUS            answer so; the cluster sees nothing
//	lose STATUS              pass it on, then answer so
//	drop, cut                pass it on, then hang up before or amid the answer
//	rewrite PATTERN TEXT     replace matches in the answer; ${1} is a group
//	lose-shard               one shard fewer is successful, and none has failed
//	lose-hit                 take the first hit out of the page
//	time-out                 set timed_out
//	reject-items STATUS IDS  fail the _bulk items whose ids match; pass on the rest
//	limit BYTES              answer 413 to a longer body
//	account USER PASSWORD    answer 401 without this account
//	header NAME VALUE        answer 401 without this header
//	hold, hold-answer        keep the request, or its answer, until release
//
// Go tests reach the same clusters through forEachDirection or forward.clusters,
// then clusterPair.newPrefix, clusterPair.firstDifference and useClusters.
package indices
