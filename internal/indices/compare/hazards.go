package compare

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// readPrivileges learns what an account sees, and tells if that can't be known.
func (s *scan) readPrivileges(ctx context.Context, side indices.Side, cluster *indices.Cluster) {
	s.privileges[side] = cluster.Privileges(ctx)
	if why := s.privileges[side].Unknown; why != "" {
		s.sink.Warn(fmt.Sprintf("%s may hide indices, documents or fields from the account, and what is hidden counts as absent: %s", cluster.Label, why))
		s.sink.NotCompared("whatever the " + side.String() + " hides from the account")
		if side == indices.Source {
			// Whoever checks the dump later won't see this warning.
			s.sink.Partial("the cluster may have hidden documents from the account")
		}
	}
}

// checkPrivileges tells of documents and fields that a side's account doesn't see.
func (j *job) checkPrivileges(x *sideIndex) {
	tell := j.scan.caveats
	hidesDocuments, hidesFields := j.scan.privileges[x.side].Hides(x.index)
	if hidesDocuments {
		tell.Omit(caveats.HiddenDocuments, j.targetName)
	}
	if hidesFields {
		tell.Omit(caveats.HiddenFields, j.targetName)
		tell.WarnOnce("%s shows the account only some fields; a document that is copied or repaired lacks those that the source hides", x)
	}
	switch {
	case hidesDocuments && x.side == indices.Source:
		j.sourceHidesDocuments = true
		j.scan.sink.Partial("the account was shown only some documents")
		tell.WarnOnce("%s shows the account only some documents, so none is reported as extra", x)
	case hidesDocuments:
		tell.WarnOnce("%s shows the account only some documents, so the others are reported as missing", x)
	}
}

// warnOfAliasAsIndex is for a job whose index record would give an index the name of its alias.
func (j *job) warnOfAliasAsIndex() {
	printsDefinition := j.target == nil && (!j.scan.isDump() || j.scan.options.Definition)
	if printsDefinition && j.targetNameIsAlias() {
		j.scan.sink.Warn(fmt.Sprintf("%[1]s is an alias of %[2]s in the source, and apply --create would make a concrete index named %[1]s; --schema copies %[2]s with its aliases",
			j.targetName, j.source.index.Name))
	}
}

// warnOfEmptySource comes before the first delete of a job whose source has shown no document.
func (j *job) warnOfEmptySource() {
	switch {
	case len(j.scan.options.IDs) > 0:
		return // that a few ids are gone is no surprise
	case j.scan.query == "":
		j.scan.sink.Warn(fmt.Sprintf("%s is empty, so every document of %s in the target is extra; apply --delete would empty it", j.source, j.targetName))
	default:
		j.scan.sink.Warn(fmt.Sprintf("%s has no document that matches the query; apply --delete would remove all that match and are only in the target's %s", j.source, j.targetName))
	}
}

// checkNamesUnchanged fails if a name has stopped leading to the index that is
// read. The records would then tell of one index, and be applied to another.
func (j *job) checkNamesUnchanged(ctx context.Context) error {
	if j.target == nil {
		return nil
	}
	for _, x := range j.sides() {
		found, err := x.cluster.Resolve(ctx, x.name)
		if err != nil {
			return err
		}
		stillThere := slices.ContainsFunc(found, func(index *indices.Index) bool { return indices.SameIndex(index, x.index) })
		if !stillThere {
			return fmt.Errorf("%s: during the run, %s was deleted, made anew or pointed at another index; compare it again", x.cluster.Label, x.name)
		}
	}
	return nil
}

// warnOfWritesSince takes the source's count of writes from before the scrolls opened.
func (j *job) warnOfWritesSince(ctx context.Context, before int64) {
	after, known := j.source.cluster.Writes(ctx, j.source.index.Name)
	if !known || after == before {
		return
	}
	j.scan.caveats.Omit(caveats.LateWrites, j.source.index.Name)
	// A restart sets the counters back, and a backing index that expires takes its own along.
	if after < before {
		j.scan.caveats.WarnOnce("%s has been restarted or moved during the scan, so it is unknown whether it was written to; run again, with writes stopped for the last run", j.source)
		return
	}
	j.scan.caveats.WarnOnce("%s was written to during the scan, and those writes may be missed; run again, with writes stopped for the last run", j.source)
}

// warnOfExternalVersions looks at one document that is to be copied. An internal
// version counts the document's writes, and a sequence number those of its whole
// shard, from 0. So a version that is ahead of that count was set by the client.
func (j *job) warnOfExternalVersions(ctx context.Context) {
	ref := j.firstCopied.Load()
	if ref == nil || !j.source.cluster.Dialect.ChecksSeqNo() {
		return
	}
	// If the request fails, only the warning is lost.
	_ = j.source.cluster.Get(ctx, []indices.Ref{*ref}, indices.NoSource, func(_ int, hit *indices.Hit) error {
		hasSeqNo := hit.PrimaryTerm > 0 && hit.SeqNo >= 0
		if hasSeqNo && hit.Version > hit.SeqNo+1 {
			j.scan.caveats.WarnOnce("%s has external versions (document %q has %d), which are not copied; in the target, a writer's older version can replace a document", j.source, hit.ID, hit.Version)
		}
		return nil
	})
}

// warnOfLastingUpdates names the likely causes of changed documents that no repair would make equal.
func (j *job) warnOfLastingUpdates() {
	userKnows := len(j.scan.options.IgnoreFields) > 0
	if j.target == nil || j.tally.Counts().Update == 0 || userKnows {
		return
	}
	if pipeline := j.target.index.FinalPipeline(); pipeline != "" {
		j.scan.caveats.WarnOnce("%s has the final pipeline %s; the fields that it sets differ on every run, unless --ignore-comparison names them", j.target, pipeline)
	}
	for _, x := range j.sides() {
		if x.index.RebuildsVectors() {
			j.scan.caveats.WarnOnce("%s may give its vectors back with other digits than were sent; if they differ on every run, name them with --ignore-comparison", x)
		}
	}
}
