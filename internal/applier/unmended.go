package applier

import "syncpipe/internal/wire"

// maxUnmended bounds the failures that can be made good one by one.
const maxUnmended = 100000

// unmended has the failures of a stream with rounds that nothing has made good yet.
// A finder that follows prints a record again until it has gone in, so only these fail the run.
type unmended struct {
	// byItem counts the failures of each item.
	byItem map[Item]failures
	// others are those that name no item, or for which there was no room.
	others failures
}

// failures keeps restatements apart: that the finder has seen their items equal says nothing of them.
type failures struct{ plain, restated int64 }

func (u *unmended) add(rec wire.Record, items Identity) {
	if len(items) == 0 || len(u.byItem) >= maxUnmended {
		u.others = u.others.with(rec)
		return
	}
	if u.byItem == nil {
		u.byItem = map[Item]failures{}
	}
	u.byItem[items[0]] = u.byItem[items[0]].with(rec)
}

func (f failures) with(rec wire.Record) failures {
	if rec.Restated() {
		f.restated++
	} else {
		f.plain++
	}
	return f
}

// mend is for a record that has gone in, or had nothing to do. It returns how many failures that makes good.
func (u *unmended) mend(items Identity) (mended int64) {
	for _, item := range items {
		if failed, found := u.byItem[item]; found {
			mended += failed.plain + failed.restated
			delete(u.byItem, item)
		}
	}
	return mended
}

// confirm is for the finder's word that all it has reported is equal. It returns how many failures that makes good.
func (u *unmended) confirm() (mended int64) {
	mended, u.others.plain = u.others.plain, 0
	for item, failed := range u.byItem {
		mended += failed.plain
		u.byItem[item] = failures{restated: failed.restated}
	}
	return mended
}
