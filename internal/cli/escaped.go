package cli

import (
	"io"
	"strings"

	"syncpipe/internal/wire"
)

// EscapedOnTerminal takes a writer to stdout. If that is a terminal, it returns
// one that spells out the control characters in each line.
func (e *Env) EscapedOnTerminal(stdout io.Writer) io.Writer {
	if !isTerminal(e.stdout) {
		return stdout
	}
	return escapingWriter{stdout}
}

// An escapingWriter must be given whole characters.
type escapingWriter struct{ out io.Writer }

func (w escapingWriter) Write(text []byte) (int, error) {
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		lines[i] = wire.Escape(line)
	}
	_, err := io.WriteString(w.out, strings.Join(lines, "\n"))
	return len(text), err
}
