package copystream

import (
	"bufio"
	"bytes"
	"errors"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/repair"
)

var bothSides = &copyside.Terms{Sources: []copyside.Operand{{Base: "src/", Top: "."}}, Target: "dst"}

func encode(t testing.TB, m *message) []byte {
	var stream bytes.Buffer
	if err := newFrameWriter(&stream, true).write(m); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

func reader(stream []byte) *frameReader {
	return newFrameReader(bufio.NewReader(bytes.NewReader(stream)))
}

func file(path string, size int64) disk.Item {
	return disk.Item{Paths: []string{path}, Entry: disk.Entry{Mode: unix.S_IFREG, Version: disk.Version{Size: size}}}
}

func put(op copyside.Op, item disk.Item) *copyside.Request {
	return &copyside.Request{Op: op, Delivery: disk.Delivery{Items: []disk.Item{item}}}
}

var large = disk.File{Path: "large", Version: disk.Version{Size: 3 << 20}}

func TestTheFarSideRefusesWhatLeavesItsOperandsOrDoesNotAddUp(t *testing.T) {
	for name, request := range map[string]*copyside.Request{
		"no kind":            {},
		"a parent":           {Op: copyside.Describe, Paths: []string{"../secret"}},
		"an absolute path":   put(copyside.Put, file("/etc/motd", 0)),
		"a file as the root": put(copyside.Put, file(".", 0)),
		"removing the root":  {Op: copyside.Remove, Removals: []repair.Removal{{Path: "."}}},
		"no such source":     {Op: copyside.IsEmpty, From: 1},
		"missing content":    put(copyside.PutInline, file("a", 5)),
		"a negative size":    put(copyside.Put, file("a", -1)),
		"too much to read":   {Op: copyside.ReadFiles, Files: []disk.File{large}},
		"past the end":       {Op: copyside.ReadRange, Range: disk.Range{File: large, Offset: 3 << 20}},
		"a short patch":      {Op: copyside.WriteRange, Range: disk.Range{File: large}},
	} {
		if _, err := readRequest(reader(encode(t, &message{Request: request})), bothSides); !errors.Is(err, duplex.ErrGarbled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheNearSideRefusesAnAnswerThatDoesNotFit(t *testing.T) {
	done := []disk.Outcome{{}}
	for name, c := range map[string]struct {
		request copyside.Request
		answer  copyside.Answer
	}{
		"another path":     {copyside.Request{Op: copyside.Respell, Paths: []string{"a"}}, copyside.Answer{Names: []string{"b"}}},
		"too few entries":  {copyside.Request{Op: copyside.Describe, Paths: []string{"a"}}, copyside.Answer{}},
		"no type":          {copyside.Request{Op: copyside.Describe, Paths: []string{"a"}}, copyside.Answer{Found: []disk.Found{{}}}},
		"too many bytes":   {copyside.Request{Op: copyside.ReadFiles, Files: []disk.File{{Path: "a"}}}, copyside.Answer{Outcomes: done, Payload: []byte("x")}},
		"a short patch":    {copyside.Request{Op: copyside.ReadRange, Range: disk.Range{File: large}}, copyside.Answer{Outcomes: done}},
		"a strange status": {*put(copyside.Put, file("a", 0)), copyside.Answer{Outcomes: []disk.Outcome{{Status: 99}}}},
	} {
		if c.answer.Check(&c.request) == nil {
			t.Errorf("%s: it was accepted", name)
		}
	}
}

// FuzzFrames reads a stream as each side does. Neither may panic, and no request that passes may name a path outside.
func FuzzFrames(f *testing.F) {
	f.Add(encode(f, &message{Request: put(copyside.PutInline, file("a/b", 500)), payload: make([]byte, 500)}))
	f.Add(encode(f, &message{Request: &copyside.Request{Op: copyside.ReadRange, Range: disk.Range{File: large}}}))
	f.Add(encode(f, &message{Answer: &copyside.Answer{Outcomes: []disk.Outcome{{}}, Patch: disk.Patch{Sent: make([]byte, 128)}}}))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if m, err := reader(stream).read(); err == nil && m.Answer != nil {
			m.Answer.Payload = m.payload
			for op := copyside.Describe; op <= copyside.NumberOwners; op++ {
				_ = m.Answer.Check(&copyside.Request{Op: op, Paths: []string{"a"}, Range: disk.Range{File: large}})
			}
		}
		m, err := readRequest(reader(stream), bothSides)
		if err != nil {
			return
		}
		if len(m.Request.Payload) > copyside.MaxPayload {
			t.Errorf("a payload of %d bytes", len(m.Request.Payload))
		}
		paths := m.Request.Paths
		for _, item := range m.Request.Delivery.Items {
			paths = append(paths, item.Paths...)
		}
		for _, path := range paths {
			if !filepath.IsLocal(path) {
				t.Errorf("the path %q passed", path)
			}
		}
	})
}
