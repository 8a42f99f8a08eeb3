package batcher

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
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
	// Told returns the mark by which a process knows that an error record's cause has been told.
	Told func(processGroup int, stderr *os.File) string
	// OnTerminal says that a person reads both Stdout and Stderr.
	OnTerminal bool

	printing sync.Mutex
}

// Run gives a batch to a new process. It gathers the process's output in
// temporary files, and prints it whole when the process has ended. told says that
// the batch has an error record, whose cause the stage sees told. failure says
// how the process failed; after an err, no more batches can be run.
func (c *Command) Run(ctx context.Context, batch *Batch, told bool) (failure, err error) {
	stdout, err := spill.TempFile()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	stderr, err := spill.TempFile()
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	cmd := child.Command(ctx, c.Args[0], c.Args[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	failure = c.feed(cmd, func() []byte {
		if !told {
			return batch.Data
		}
		return wire.MarkTold(batch.Data, c.Told(cmd.Process.Pid, stderr)) // it leads a process group of its own
	})
	if _, exited := errors.AsType[*exec.ExitError](failure); failure != nil && !exited {
		return nil, fmt.Errorf("cannot run %s: %w", c.Args[0], failure)
	}

	c.printing.Lock()
	defer c.printing.Unlock()
	if err := printOutput(c.Stdout, stdout, told && c.OnTerminal); err != nil {
		return failure, err
	}
	said, err := io.Copy(c.Stderr, fromStart(stderr))
	if onlyEchoesError := told && batch.Count == 1 && said == 0 && cmd.ProcessState.Exited(); onlyEchoesError {
		return nil, err // the record fails the stage by itself
	}
	return failure, err
}

// feed runs a process to its end. It asks for the input once the process has started.
func (c *Command) feed(cmd *exec.Cmd, input func() []byte) error {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var feeding sync.WaitGroup
	defer feeding.Wait() // cmd.Wait closes the pipe, which ends a write that is stuck
	feeding.Go(func() {
		// A process need not read its batch, so a failed write is no fault.
		w := wire.NewWriter(stdin, c.Input)
		_, _ = w.Write(input())
		_ = w.Close(nil)
		_ = stdin.Close()
	})
	return cmd.Wait()
}

func fromStart(file *os.File) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

// printOutput copies what a process has written, if need be without its first error record.
func printOutput(to io.Writer, file *os.File, hideError bool) error {
	from := bufio.NewReaderSize(fromStart(file), 32<<10)
	for hideError {
		line, err := from.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) == 0 || wire.AsIncomplete(line) != nil {
			break
		}
		if _, err := to.Write(line); err != nil {
			return err
		}
	}
	_, err := io.Copy(to, from)
	return err
}
