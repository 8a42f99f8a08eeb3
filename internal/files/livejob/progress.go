package livejob

import (
	"context"
	"time"

	"syncpipe/internal/files"
)

const (
	// probePause is the least time between two probes, and dirsPerProbe how many directories one lists.
	probePause   = time.Second
	dirsPerProbe = 4
)

// A progressProbe finds out whether a temporary file grows in a target that has no feed.
type progressProbe struct {
	last time.Time
	// bytes is what each directory's temporary files held when it was last listed.
	bytes map[string]int64
}

// probeProgress takes large files whose records have not gone in yet, by their directories.
func (j *Job) probeProgress(ctx context.Context, waiting map[string]string) {
	p := &j.probe
	if len(waiting) == 0 || time.Since(p.last) < probePause {
		return
	}
	if p.bytes == nil || len(p.bytes) > mostTracked {
		p.bytes = map[string]int64{}
	}
	listed := 0
	for _, path := range waiting {
		dir := files.Parent(path)
		bytes := j.options.PartialBytes(ctx, dir)
		if bytes > 0 && bytes != p.bytes[dir] {
			j.sink.Postpone(entryItem(path), true)
		}
		p.bytes[dir] = bytes
		listed++
		if listed == dirsPerProbe {
			break
		}
	}
	p.last = time.Now()
}
