package compare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"syncpipe/internal/files"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/wire"
)

// A tally counts what a scan reports.
type tally struct{ scanned, other atomic.Int64 }

func (*tally) Wants(wire.Op) bool            { return true }
func (t *tally) Found(wire.Difference) error { t.other.Add(1); return nil }
func (t *tally) Scanned(n int64)             { t.scanned.Add(n) }
func (t *tally) Fault(error)                 { t.other.Add(1) }
func (t *tally) Warn(string)                 { t.other.Add(1) }
func (t *tally) NotCompared(string)          { t.other.Add(1) }

func BenchmarkWalkEqualTrees(b *testing.B) {
	const size, perDir = 10_000, 50
	source, target := b.TempDir()+"/", b.TempDir()+"/"
	for _, root := range []string{source, target} {
		for n := range size {
			path := fmt.Sprintf("%s%d/%d", root, n/perDir, n)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
				b.Fatal(err)
			}
		}
	}
	job, err := files.ParseJob([]string{source, target}, false)
	if err != nil {
		b.Fatal(err)
	}
	options := scan.Options{Job: job, Transfer: files.Archive(), Criteria: scan.Criteria{ModifyWindow: 3600}}
	for b.Loop() {
		var got tally
		if err := Run(b.Context(), options, remote.Settings{}, &got); err != nil || got.scanned.Load() < size || got.other.Load() > 0 {
			b.Fatalf("scanned %d, reported %d: %v", got.scanned.Load(), got.other.Load(), err)
		}
	}
}
