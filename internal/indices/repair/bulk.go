package repair

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
)

// An entry is one action of a _bulk request, and then its result.
type entry struct {
	*change
	verb           verb
	index, routing string
	// seqNo and term, unless term is 0, are those that the document must still have.
	seqNo, term int64

	status int
	err    error
}

// size is about how much the entry adds to a request.
func (e *entry) size() int {
	const punctuation = 64
	return punctuation + len(e.index) + len(e.ID) + len(e.routing) + len(e.docType) + len(e.parent) + len(e.Source)
}

func (e *entry) appendAction(dst []byte, d indices.Dialect) []byte {
	dst = append(append(append(dst, `{"`...), e.verb...), `":{`...)
	dst = d.AppendRef(dst, indices.Ref{Index: e.index, ID: e.ID, Routing: e.routing, Type: e.docType})
	if e.parent != "" && e.verb != verbDelete {
		dst = indices.Quote(append(dst, `,"parent":`...), e.parent)
	}
	if e.term > 0 {
		dst = strconv.AppendInt(append(dst, `,"if_seq_no":`...), e.seqNo, 10)
		dst = strconv.AppendInt(append(dst, `,"if_primary_term":`...), e.term, 10)
	}
	return append(dst, "}}\n"...)
}

// A sender makes _bulk requests, or in a dry run prints them.
type sender struct {
	cluster  *indices.Cluster
	script   io.Writer
	pipeline string
	// limit shrinks when the server finds a request too large.
	limit atomic.Int64
}

func newSender(cluster *indices.Cluster, limit int64, script io.Writer) *sender {
	s := &sender{cluster: cluster, script: script}
	if s.limit.Store(limit); cluster.SkipsPipeline() {
		s.pipeline = "_none" // the documents have been through the source's pipeline already
	}
	return s
}

// send gives each entry its result. After an error, any of them may have been carried out.
func (s *sender) send(ctx context.Context, entries []entry) error {
	for len(entries) > 0 {
		count, size, limit := 1, entries[0].size(), int(s.limit.Load())
		for ; count < len(entries) && size+entries[count].size() <= limit; count++ {
			size += entries[count].size()
		}
		if err := s.request(ctx, entries[:count], size); err != nil {
			return err
		}
		entries = entries[count:]
	}
	return nil
}

// request halves a refused request until the entry that is to blame stands alone.
func (s *sender) request(ctx context.Context, entries []entry, size int) error {
	if s.script != nil {
		return s.print(entries)
	}
	body := make([]byte, 0, size)
	for i := range entries {
		e := &entries[i]
		if body = e.appendAction(body, s.cluster.Dialect); e.verb != verbDelete {
			body = append(append(body, e.Source...), '\n')
		}
	}
	answer, err := s.cluster.Send(ctx, func() esapi.Request { return esapi.BulkRequest{Body: bytes.NewReader(body), Pipeline: s.pipeline} })
	if err == nil {
		defer answer.Close()
		return s.cluster.Malformed(readResults(answer.Open(), entries))
	}
	status := indices.Status(err)
	switch {
	case status == 0 || transient(err):
		return err
	case status == http.StatusForbidden: // a request is for one index, and the account may write others
		for i := range entries {
			entries[i].status, entries[i].err = status, err
		}
		return nil
	case status != http.StatusBadRequest && status != http.StatusRequestEntityTooLarge:
		return applier.Permanent(err)
	case len(entries) == 1:
		entries[0].status, entries[0].err = status, err
		return nil
	case status == http.StatusRequestEntityTooLarge:
		s.limit.Store(min(s.limit.Load(), int64(size/2)))
	}
	if err := s.send(ctx, entries[:len(entries)/2]); err != nil {
		return err
	}
	return s.send(ctx, entries[len(entries)/2:])
}

func (s *sender) print(entries []entry) error {
	text := []byte("POST /_bulk\n")
	if s.pipeline != "" {
		text = fmt.Appendf(nil, "POST /_bulk?pipeline=%s\n", s.pipeline)
	}
	for i := range entries {
		e := &entries[i]
		if text = e.appendAction(text, s.cluster.Dialect); e.verb != verbDelete {
			source, err := plain(e.Source) // a comment may hold control characters
			if err != nil {
				return applier.Permanent(err)
			}
			text = append(append(text, source...), '\n')
		}
	}
	if _, err := s.script.Write(escapeControls(text)); err != nil {
		return applier.Permanent(err)
	}
	return nil
}
