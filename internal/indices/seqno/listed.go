package seqno

import (
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/seqno/idlog"
)

// A document that comes and goes between two polls leaves no trace. That does no harm
// unless a comparison has seen it, and has taken the other side's copy to be matched.
// So a comparison may rely only on documents that are listed.

// Follows reports whether the feed names a unit's changes. A nil Feed names none.
func (f *Feed) Follows(unit string) bool {
	if f == nil {
		return false
	}
	_, listed := f.log.Progress(listedKey(unit))
	return listed
}

// Horizon returns the number up to which a shard is listed. The feed will name the later documents.
func (f *Feed) Horizon(unit string, index *indices.Index, shard int) (seqNo int64, limited bool) {
	if !f.Follows(unit) {
		return 0, false
	}
	progress, _ := f.log.Progress(idlog.Key{Unit: unit, Index: index.UUID(), Shard: shard})
	return progress.Listed, true
}

// Lists reports whether the going of a document, of an index or a data stream, would be noticed.
func (f *Feed) Lists(unit string, in *indices.Index, hit *indices.Hit) bool {
	entry := idlog.Entry{SeqNo: hit.SeqNo, ID: hit.ID, Routing: hit.Routing}
	for _, index := range in.Concrete() {
		if index.Name != hit.Index {
			continue
		}
		key := idlog.Key{Unit: unit, Index: index.UUID()}
		for key.Shard = range index.ShardCount() {
			if f.log.Has(key, entry) {
				return true
			}
		}
	}
	return false
}
