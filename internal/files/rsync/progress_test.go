package rsync

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestProgressIsTakenOutOfTheOutput(t *testing.T) {
	const output = "one\n\r         32,768   0%    0.00kB/s    0:00:00  \r      1.000.000  50%    1,00MB/s    0:00:01  " +
		"\r      2,000,000 100%    1.00MB/s    0:00:02 (xfr#1, to-chk=0/1)\n12 two\n\r      2,000,000 100%\n"
	for _, stdout := range []io.Reader{strings.NewReader(output), iotest.OneByteReader(strings.NewReader(output))} {
		var steps []int64
		rest, err := io.ReadAll(withoutProgress(stdout, func(bytes int64) { steps = append(steps, bytes) }))
		if err != nil || string(rest) != "one\n12 two\n" || !slices.Equal(steps, []int64{32_768, 967_232, 1_000_000}) {
			t.Errorf("got %q and the steps %v, error %v", rest, steps, err)
		}
	}
}
