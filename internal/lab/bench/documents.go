package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"time"
)

const documentBytes = 500

// Every field is indexed, but the message as a few common words, as in a log.
const indexDefinition = `{"settings":{"number_of_shards":2,"number_of_replicas":0},"mappings":{"dynamic":"strict","properties":{
	"n":{"type":"long"},"time":{"type":"date"},"level":{"type":"keyword"},"amount":{"type":"double"},"paid":{"type":"boolean"},
	"tags":{"type":"keyword"},"trace":{"type":"keyword"},"message":{"type":"text"},
	"user":{"properties":{"id":{"type":"long"},"email":{"type":"keyword"}}},
	"http":{"properties":{"status":{"type":"short"},"request":{"properties":{"method":{"type":"keyword"},"path":{"type":"keyword"}}}}}}}}`

var vocabulary = bytes.Fields([]byte(`order payment parcel invoice basket customer stock refund voucher address courier warehouse
	created checked packed shipped delayed cancelled retried accepted before after without during`))

func documentID(n int) string { return fmt.Sprintf("doc-%08d", n) }

// document spells its numbers as JavaScript does, so that a peer's dump holds the same bytes.
func document(n int) []byte {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	user, trace := random.IntN(50_000), sha256.Sum256(strconv.AppendInt(nil, int64(n), 10))
	text := fmt.Appendf(make([]byte, 0, 2*documentBytes),
		`{"n":%d,"time":%q,"level":%q,"amount":%d.25,"paid":%t,"tags":["shop-%d","zone-%d"],"trace":"%x",`+
			`"user":{"id":%d,"email":"user%[9]d@example.com"},"http":{"status":%d,"request":{"method":"GET","path":"/orders/%d"}},"message":"`,
		n, time.Unix(1_700_000_000+int64(n), 0).UTC().Format(time.RFC3339), [...]string{"info", "warn", "error"}[n%3], random.IntN(1000), n%2 == 0,
		random.IntN(40), random.IntN(8), trace[:16], user, 200+n%5, random.IntN(10_000))
	for len(text) < documentBytes {
		text = append(append(text, vocabulary[random.IntN(len(vocabulary))]...), ' ')
	}
	return append(text[:documentBytes-2], `"}`...)
}

func appendPut(body []byte, n int, source []byte) []byte {
	return fmt.Appendf(body, "{\"index\":{\"_id\":%q}}\n%s\n", documentID(n), source)
}

func appendDelete(body []byte, n int) []byte {
	return fmt.Appendf(body, "{\"delete\":{\"_id\":%q}}\n", documentID(n))
}

// bulkBodies yields the documents, in this order, as requests of about 5 MB.
func bulkBodies(numbers []int, document func(n int) []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var body []byte
		for i, n := range numbers {
			if body = appendPut(body, n, document(n)); len(body) >= 5*megabyte || i == len(numbers)-1 {
				if !yield(body) {
					return
				}
				body = nil
			}
		}
	}
}

// A tally checks that each document is seen once, and unchanged.
type tally struct {
	seen  []bool
	count int
}

// add takes text that holds a document's id and source.
func (t *tally) add(text []byte) error {
	_, rest, _ := bytes.Cut(text, []byte(`"doc-`))
	digits, _, _ := bytes.Cut(rest, []byte(`"`))
	n, err := strconv.Atoi(string(digits))
	if err != nil || n >= len(t.seen) || t.seen[n] || !bytes.Contains(text, document(n)) {
		return fmt.Errorf("a document is unknown, repeated or changed: %.700s", text)
	}
	t.seen[n] = true
	t.count++
	return nil
}

func (t *tally) complete() error {
	if t.count != len(t.seen) {
		return fmt.Errorf("there are %d documents of %d", t.count, len(t.seen))
	}
	return nil
}
