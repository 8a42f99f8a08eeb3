package watch

import "golang.org/x/sys/unix"

const (
	// maxAuditedStamps has room for a whole audit, or each would report files again that have not changed.
	maxAuditedStamps = maxAudited + maxAudited/10
	// maxRecentStamps is how many other files are remembered at least, and half as many as at most.
	maxRecentStamps = 5000
)

// stamps has the ctime that each file had when it was last reported, so that an audit can tell what is news.
// To forget one costs a second report at most.
type stamps struct {
	// began is when the watching did. A ctime from before is no news either.
	began int64
	// audited has the files that audits come to: all under inotify, and under fanotify the few that are held open.
	audited map[inode]int64
	// recent has the others, in case the next audit finds one open. When it is full, it takes the place of older.
	recent, older map[inode]int64
}

func newStamps(began int64) *stamps {
	return &stamps{began: began, audited: map[inode]int64{}, recent: map[inode]int64{}, older: map[inode]int64{}}
}

// noteAudited takes a file that audits come to, and says whether it has changed since it was last reported.
func (s *stamps) noteAudited(file *unix.Stat_t) (isNews bool) {
	id, changed := inodeOf(file), file.Ctim.Nano()
	if changed < s.began || s.audited[id] == changed {
		return false
	}
	if len(s.audited) >= maxAuditedStamps {
		clear(s.audited)
	}
	s.audited[id] = changed
	return s.recent[id] != changed && s.older[id] != changed
}

// noteReported takes a file that an audit comes to only if it is held open.
func (s *stamps) noteReported(file *unix.Stat_t) {
	id, changed := inodeOf(file), file.Ctim.Nano()
	if _, isAudited := s.audited[id]; isAudited {
		s.audited[id] = changed
		return
	}
	if len(s.recent) >= maxRecentStamps {
		s.recent, s.older = s.older, s.recent
		clear(s.recent)
	}
	s.recent[id] = changed
}
