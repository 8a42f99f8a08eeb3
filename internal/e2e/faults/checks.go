//go:build linux

package faults

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"syncpipe/internal/e2e/harness"
)

// lingering is how long a process may take to follow its parent. A forgotten
// ssh master would end by itself after a minute.
const lingering = 40 * time.Second

func (r *round) checkLitter() {
	if r.fault.uncaught {
		r.suite.site.sweep(r.t)
	}
	var left []string
	clean := func() bool {
		busy, err := r.suite.store.Busy()
		harness.Must(r.t, err)
		left = append(r.suite.site.litter(), busy...)
		for _, s := range []Side{Source, Target} {
			// The answer that names a new scroll may be lost to the fault, or to a short --timeout.
			if r.fault.uncaught || r.fault.network && r.early[s] || r.fault.silent && !r.struck {
				continue
			}
			litter, err := r.suite.store.Litter(s)
			harness.Must(r.t, err)
			if r.fault.inFile { // the rerun resumes from a part, and must leave none
				litter = slices.DeleteFunc(litter, func(name string) bool { return strings.HasSuffix(name, ".part") })
			}
			left = append(left, litter...)
		}
		return len(left) == 0
	}
	if !harness.Await(lingering, clean) {
		r.t.Fatalf("left behind:\n%s\nafter %s", strings.Join(left, "\n"), r.report)
	}
}

func (r *round) checkData(before [2]Items, live *writer) {
	after, listed := r.read(Target), r.listedDeletes()
	for key := range Keys + 1 {
		allAlong := before[Source][key] != Absent && !live.deleted[key]
		switch {
		case allAlong && listed[key]:
			r.t.Fatalf("the finder printed a delete for %s, which the source had all along; %s", ItemName(key), r.report)
		case allAlong && before[Target][key] != Absent && after[key] == Absent:
			r.t.Fatalf("%s was deleted, though the source had it all along; %s", ItemName(key), r.report)
		case after[key] == torn:
			r.t.Fatalf("%s is half written after %s", ItemName(key), r.report)
		}
	}
	undone := slices.DeleteFunc(differing(before[Source], after), func(key int) bool { return live.touched[key] })
	// But for SIGKILL in a plain stream, apply must know by itself, as in a shell without pipefail.
	told := !r.fault.uncaught || r.shape.compressed
	if len(undone) > 0 && (r.pipeline.succeeded() || told && r.pipeline.stages[apply].ProcessState.Success()) {
		r.t.Fatalf("exit 0 with the keys %v undone, after %s", undone, r.report)
	}
}

var deleteRecord = regexp.MustCompile(`"op":"delete".*["/]k(\d+)"`)

func (r *round) listedDeletes() map[int]bool {
	stream := r.pipeline.taps[0].passed.Bytes()
	if r.shape.compressed {
		reader, err := zstd.NewReader(bytes.NewReader(stream))
		harness.Must(r.t, err)
		defer reader.Close()
		stream, _ = io.ReadAll(reader) // as far as it goes
	}
	listed := map[int]bool{}
	for _, match := range deleteRecord.FindAllSubmatch(stream, -1) {
		key, _ := strconv.Atoi(string(match[1]))
		listed[key] = true
	}
	if r.moment == 0 && len(listed) == 0 {
		r.t.Fatalf("no delete was recognised in:\n%.1000s\nafter %s", stream, r.report)
	}
	return listed
}

func differing(a, b Items) (wrong []int) {
	for key := range Keys + 1 {
		if a[key] != b[key] {
			wrong = append(wrong, key)
		}
	}
	return wrong
}
