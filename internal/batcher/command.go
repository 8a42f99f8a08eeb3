package batcher

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"syncpipe/internal/child"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// A Command runs a program on each batch.
type Command struct {
	Args           []string
	Input          wire.Style
	Stdout, Stderr io.Writer

	printing sync.Mutex
}

// Run gives a batch to a new process. It gathers the process's output in
// temporary files, and prints it whole when the process has ended. failure says
// how the process failed; after an err, no more batches can be run.
func (c *Command) Run(ctx context.Context, batch *Batch) (failure, err error) {
	var input bytes.Buffer
	w := wire.NewWriter(&input, c.Input)
	_, err = w.Write(batch.Data)
	if err = cmp.Or(err, w.Close(nil)); err != nil {
		return nil, fmt.Errorf("cannot compress a batch: %w", err)
	}
	var output [2]*os.File
	for i := range output {
		if output[i], err = spill.TempFile(); err != nil {
			return nil, err
		}
		defer output[i].Close()
	}
	cmd := child.Command(ctx, c.Args[0], c.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &input, output[0], output[1]
	failure = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](failure); failure != nil && !exited {
		return nil, fmt.Errorf("cannot run %s: %w", c.Args[0], failure)
	}

	c.printing.Lock()
	defer c.printing.Unlock()
	for i, to := range []io.Writer{c.Stdout, c.Stderr} {
		if _, err := output[i].Seek(0, io.SeekStart); err != nil {
			return failure, err
		}
		if _, err := io.Copy(to, output[i]); err != nil {
			return failure, err
		}
	}
	return failure, nil
}
