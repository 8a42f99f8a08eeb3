package compare

import (
	"cmp"
	"context"
	"fmt"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// latest is the side's index, or its data stream with the backing indices that were last seen.
func (x *sideIndex) latest() *indices.Index { return cmp.Or(x.rolledOver.Load(), x.index) }

// catchUpWithStream comes before the scrolls open. A job may wait for hours
// after it was planned, and a data stream roll over meanwhile.
func (j *job) catchUpWithStream(ctx context.Context, x *sideIndex) error {
	current, err := x.cluster.Current(ctx, x.index)
	if err != nil || current == x.index {
		return err
	}
	x.index = current
	return j.scan.checkSourceMode(x)
}

// checkWholeStreams refuses to pair a part of one data stream with another. Each side rolls over
// in its own time, so what one backing index lacks is not absent. target is nil if it is missing.
func (j *job) checkWholeStreams(target *indices.Index) error {
	source := j.source.index
	// Under its own name, the copy of a backing index would end up in a stream too.
	intoStream := j.targetName == source.Name
	if target != nil {
		intoStream = target.IsStream() || target.DataStream != ""
	}
	switch {
	case source.DataStream != "" && intoStream:
		return backingIndexError(j.source.cluster, source)
	case source.IsStream() && target != nil && target.DataStream != "":
		return backingIndexError(j.scan.clusters.Target, target)
	}
	return nil
}

func backingIndexError(cluster *indices.Cluster, index *indices.Index) error {
	return fmt.Errorf("%s: %s is one backing index of the data stream %s, whose documents may be in any of them; name the stream, and narrow it with --query",
		cluster.Label, index.Name, index.DataStream)
}

// noteDifferentKinds tells of a name that is a data stream on one side, and a plain index on the other.
func (j *job) noteDifferentKinds(target *sideIndex) {
	if j.source.index.IsStream() == target.index.IsStream() || j.targetName != j.source.name {
		return
	}
	j.scan.sink.Warn(fmt.Sprintf("%s is compared with %s; no repair turns an index into a data stream, or back", j.source, target))
	j.scan.caveats.Omit(caveats.DifferentKinds, j.targetName)
}
