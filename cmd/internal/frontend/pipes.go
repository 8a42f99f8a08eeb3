package frontend

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"syncpipe/internal/files"
)

// largestPipe is the most that any stage reads of a file of rules or settings.
const largestPipe = 64 << 20

// pipeCopies saves what a pipe holds in a file. Else the first stage to read it would leave the other nothing.
type pipeCopies struct {
	// dir is private, and is removed after the run. It is empty under --explain, which can make no copies.
	dir       string
	readStdin bool
}

func namesStdin(name string) bool { return name == "-" || name == "/dev/stdin" || name == "/dev/fd/0" }

// replace changes name to that of a copy, if it names a pipe or is "-".
func (c *pipeCopies) replace(option string, name *string) error {
	isStdin := namesStdin(*name)
	if !isStdin {
		info, err := os.Stat(*name)
		// On macOS, all who open /dev/fd/N share one position, even in a plain file.
		if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 && !strings.HasPrefix(*name, "/dev/fd/") {
			return nil //nolint:nilerr // the stages know whether it may be missing
		}
	}
	switch {
	case c.dir == "":
		return fmt.Errorf("%s reads a pipe, which only one stage of a pasted pipeline would get; for --explain, name a file", option)
	case isStdin && c.readStdin:
		return fmt.Errorf("%s can't read stdin, since another argument does", option)
	}
	c.readStdin = c.readStdin || isStdin
	saved, err := c.save(*name, isStdin)
	if err != nil {
		return fmt.Errorf("%s: %s: %w", option, *name, files.Cause(err))
	}
	*name = saved
	return nil
}

func (c *pipeCopies) save(name string, isStdin bool) (string, error) {
	in := os.Stdin
	if !isStdin {
		var err error
		if in, err = os.Open(name); err != nil {
			return "", err
		}
		defer in.Close()
	}
	out, err := os.CreateTemp(c.dir, "piped-")
	if err != nil {
		return "", err
	}
	size, err := io.Copy(out, io.LimitReader(in, largestPipe+1))
	if size > largestPipe {
		err = errors.New("it holds more than 64 MiB")
	}
	return out.Name(), errors.Join(err, out.Close())
}
