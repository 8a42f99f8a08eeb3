package disk

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"syncpipe/internal/files"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
)

type pair struct {
	t        *testing.T
	src, dst string
	source   *Source
	target   *Target
}

func newPair(t *testing.T) pair {
	p := pair{t: t, src: t.TempDir() + "/", dst: t.TempDir() + "/"}
	p.source = NewSource(p.src, files.Root, files.Archive())
	var err error
	p.target, err = NewTarget(p.dst, true, files.Archive())
	p.must(err)
	return p
}

func (p pair) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p pair) done(outcome Outcome) {
	p.t.Helper()
	if outcome.Status != repair.Done {
		p.t.Fatalf("got %+v", outcome)
	}
}

// item describes the source's one file.
func (p pair) item() Item {
	const path = "f"
	found, err := p.source.Describe(p.t.Context(), []string{path})
	p.must(err)
	p.done(found[0].Outcome)
	return Item{Paths: []string{path}, Entry: found[0].Entry}
}

func (p pair) put(item Item, content Content) Outcome {
	outcomes, err := p.target.Put(p.t.Context(), Delivery{Items: []Item{item}, Checksum: true}, content)
	p.must(err)
	return outcomes[0]
}

// sendRanges sends the ranges for which wanted is true.
func (p pair) sendRanges(item Item, wanted func() bool) (sum Sum) {
	r := Range{File: item.File()}
	var outcome Outcome
	r.Basis, outcome = p.target.BeginRanges(r)
	p.done(outcome)
	for ; r.Offset < item.Entry.Size; r.Offset += RangeSize {
		if !wanted() {
			continue
		}
		hashes, outcome := p.target.HashRange(r)
		p.done(outcome)
		patch, blocks, outcome := p.source.ReadRange(r, hashes)
		p.done(outcome)
		if !patch.Fits(&r, len(blocks)) {
			p.t.Fatal("the patch doesn't fit")
		}
		p.done(p.target.WriteRange(r, patch, blocks))
		sum.Add(patch.Sum)
	}
	return sum
}

func always() bool { return true }

func (p pair) wantOnly(content []byte) {
	p.t.Helper()
	got, err := os.ReadFile(p.dst + "f")
	p.must(err)
	entries, err := os.ReadDir(p.dst)
	p.must(err)
	if !bytes.Equal(got, content) || len(entries) != 1 {
		p.t.Fatalf("the target has %v, with %d bytes that should be %d others", entries, len(got), len(content))
	}
}

func TestRangesGiveTheSourceWhateverTheyStartFrom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Versions share most of their bytes, and have stretches of zeros.
	base := make([]byte, 4*RangeSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(base)
	version := func() []byte {
		data := bytes.Clone(base[:1+random.IntN(len(base))])
		start := random.IntN(len(data))
		clear(data[start:min(len(data), start+random.IntN(2*RangeSize))])
		data[random.IntN(len(data))]++
		return data
	}
	for trial := range 12 {
		p := newPair(t)
		if trial%2 == 0 {
			p.must(os.WriteFile(p.dst+"f", version(), 0o600))
		}
		if trial%3 != 0 { // a run that was interrupted, when the source was another
			p.must(os.WriteFile(p.src+"f", version(), 0o600))
			p.sendRanges(p.item(), func() bool { return random.IntN(2) == 0 })
		}
		want := version()
		p.must(os.WriteFile(p.src+"f", want, 0o600))
		sum := p.sendRanges(p.item(), always)
		p.done(p.put(p.item(), Content{Assembled: &sum}))
		p.wantOnly(want)
	}
}

func TestADamagedCopyNeverGetsItsName(t *testing.T) {
	p := newPair(t)
	p.must(os.WriteFile(p.src+"f", []byte("right"), 0o600))
	p.must(os.WriteFile(p.dst+"f", []byte("old"), 0o600))
	sum := p.sendRanges(p.item(), always)
	p.must(os.WriteFile(p.dst+node{name: "f"}.temporary().name, []byte("wrong"), 0o600))
	if outcome := p.put(p.item(), Content{Assembled: &sum}); !strings.Contains(outcome.Message, "checksum") {
		t.Errorf("got %+v", outcome)
	}
	p.wantOnly([]byte("old"))
}

func TestWhatAKillLeftIsClearedAwayAndNeverFollowed(t *testing.T) {
	for _, unnamed := range []bool{true, false} {
		for _, leave := range []func(oldname, newname string) error{os.Link, os.Symlink} {
			p := newPair(t)
			p.target.noUnnamedFiles.Store(!unnamed)
			outside := filepath.Join(t.TempDir(), "outside")
			p.must(os.WriteFile(outside, []byte("precious"), 0o600))
			p.must(os.WriteFile(p.src+"f", []byte("new"), 0o600))
			p.must(os.WriteFile(p.dst+"f", []byte("old"), 0o600))
			p.must(leave(outside, p.dst+node{name: "f"}.temporary().name))
			p.done(p.put(p.item(), Content{Local: &LocalContent{Source: p.source, Progress: func(int64) {}}}))
			p.wantOnly([]byte("new"))
			if got, _ := os.ReadFile(outside); string(got) != "precious" {
				t.Errorf("the file outside holds %q", got)
			}
		}
	}
}

func TestOwnersAreMappedInACLsToo(t *testing.T) {
	const header, rule = "\x02\x00\x00\x00", "\x02\x00\x04\x00"
	entry := Entry{UID: 1, GID: 1, Xattrs: map[string]string{tree.AccessACLName: header + rule + "\x01\x00\x00\x00" + rule + "\x02\x00\x00\x00"}}
	ids := map[Owner]uint32{{ID: 1}: 9, {ID: 2}: 8, {ID: 1, Group: true}: 7}
	entry.MapOwners(func(owner Owner) uint32 { return ids[owner] })
	if want := header + rule + "\x08\x00\x00\x00" + rule + "\x09\x00\x00\x00"; entry.UID != 9 || entry.GID != 7 || entry.Xattrs[tree.AccessACLName] != want {
		t.Errorf("got %+v", entry)
	}
}
