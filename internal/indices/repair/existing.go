package repair

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// maxRefs bounds the documents that one _mget asks for.
const maxRefs = 1000

// An existingDocs finds, for each change, the documents with its id on the shard that a routing picks.
type existingDocs struct {
	cluster   *indices.Cluster
	in        *destination
	routingOf func(*change) string
	found     map[*change][]*indices.Hit
}

// findExisting returns those documents. A change for which they can't be read gets its outcome here.
func findExisting(ctx context.Context, cluster *indices.Cluster, in *destination, changes []*change, routingOf func(*change) string) (map[*change][]*indices.Hit, error) {
	e := existingDocs{cluster: cluster, in: in, routingOf: routingOf, found: map[*change][]*indices.Hit{}}
	refsPerChange := max(len(in.readFrom), 1)
	err := e.getInChunks(ctx, changes, max(maxRefs/refsPerChange, 1))
	return e.found, err
}

func (e existingDocs) getInChunks(ctx context.Context, changes []*change, size int) error {
	for chunk := range slices.Chunk(changes, size) {
		err := e.get(ctx, chunk)
		if err == nil {
			continue
		}
		if err := e.handleFailure(ctx, chunk, err); err != nil {
			return err
		}
	}
	return nil
}

// handleFailure returns an error only if the whole batch has failed.
func (e existingDocs) handleFailure(ctx context.Context, chunk []*change, err error) error {
	if len(chunk) > 1 && mayBeOneDocumentsFault(err) {
		half := (len(chunk) + 1) / 2
		return e.getInChunks(ctx, chunk, half)
	}
	cause, hasCause := errors.AsType[*indices.Cause](err)
	backingIndexExpired := e.in.isStream && hasCause && cause.Type == "index_not_found_exception"
	if !backingIndexExpired {
		return failChangesOrBatch(chunk, err)
	}
	for _, c := range chunk {
		c.retry(err) // which has the stream looked up again
	}
	return nil
}

func (e existingDocs) get(ctx context.Context, changes []*change) error {
	refs := make([]indices.Ref, 0, len(changes)*len(e.in.readFrom))
	source := indices.NoSource
	for _, c := range changes {
		delete(e.found, c) // left by an answer that failed further on
		for _, index := range e.in.readFrom {
			refs = append(refs, indices.Ref{Index: index, ID: c.doc.ID, Routing: e.routingOf(c), Type: c.docType})
		}
		if c.mustNotOverwrite() || c.skipsIfSame {
			source = e.in.wholeSource // to be compared
		}
	}
	return e.cluster.Get(ctx, refs, source, func(i int, hit *indices.Hit) error {
		c := changes[i/len(e.in.readFrom)]
		e.found[c] = append(e.found[c], hit.Clone())
		return nil
	})
}

// mayBeOneDocumentsFault reports whether a request for fewer documents may succeed where this one has failed.
func mayBeOneDocumentsFault(err error) bool {
	cause, hasCause := errors.AsType[*indices.Cause](err)
	if !hasCause {
		status := indices.Status(err)
		return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge
	}
	for _, widerThanADocument := range []string{"index_", "security_", "cluster_"} {
		if strings.HasPrefix(cause.Type, widerThanADocument) {
			return false
		}
	}
	return !shardMayRecover(err)
}
