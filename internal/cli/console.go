package cli

import (
	"cmp"
	"io"
	"os"
	"sync"

	"github.com/mattn/go-isatty"
)

const eraseLine = "\r\x1b[K"

func isTerminal(f *os.File) bool { return isatty.IsTerminal(f.Fd()) }

// A console is stderr, with a status line kept below the messages.
type console struct {
	file     *os.File
	terminal bool // and one that can erase a line

	mu      sync.Mutex
	status  string
	midLine bool // the last write ended inside a line, which erasing would lose
}

func newConsole(file *os.File) *console {
	return &console{file: file, terminal: isTerminal(file) && os.Getenv("TERM") != "dumb"}
}

// columns is asked anew for each line, since a window may be resized.
func (c *console) columns() int { return columnsOf(c.file) }

func (c *console) Write(p []byte) (int, error) { return c.writeAbove(c.file, p) }

// writeAbove writes to a file that shares the console's terminal. It erases
// the line even without a status of its own: another stage may have drawn one.
func (c *console) writeAbove(file *os.File, p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.terminal || len(p) == 0 {
		return file.Write(p)
	}
	defer awaitTurn()()
	if !prompting(c.file) {
		c.draw("")
	}
	n, err := file.Write(p)
	c.midLine = p[len(p)-1] != '\n'
	if c.status != "" && !prompting(c.file) {
		c.draw(c.status)
	}
	return n, err
}

// awaitTurn keeps a question for a password on the screen: another stage's
// makes us wait here, and ssh's is told by prompting.
func awaitTurn() (done func()) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return func() {}
	}
	takeTurn(tty)
	return func() { _ = tty.Close() }
}

func (c *console) setStatus(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if status == "" && c.status == "" {
		return
	}
	defer awaitTurn()()
	if prompting(c.file) {
		c.status = ""
		return
	}
	// A line that wraps can't be erased.
	status = shorten(status, cmp.Or(c.columns(), usualColumns)-1)
	c.status = status
	c.draw(status)
}

func (c *console) draw(status string) {
	if !c.midLine {
		_, _ = io.WriteString(c.file, eraseLine+status) // there is nowhere to report a failure
	}
}
