package copystream

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/remote/duplex"
)

// Serve is the far side of a stream, until its input ends or falls silent. args
// follow remote.FarSideArg. The process must then exit: Serve waits for none of
// its goroutines, since one may be stuck in a dead mount.
func Serve(args []string, in io.Reader, out io.Writer) error {
	// The greeting comes before anything can fail, so that a near side of another version can say so.
	if _, err := io.WriteString(out, greeting+version+"\n"); err != nil {
		return err
	}
	timeout, err := time.ParseDuration(strings.Join(args, " "))
	if err != nil {
		return fmt.Errorf("%s is for --remote-bin to use: %w", remote.FarSideArg, err)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	watchdog := &duplex.Watchdog{From: in}
	go func() { stop(watchdog.Watch(ctx, timeout)) }()
	go func() {
		frames := newFrameReader(bufio.NewReader(watchdog))
		terms, err := readTerms(frames)
		if err != nil {
			stop(err)
			return
		}
		answers := make(chan *message)
		go func() { stop(newFrameWriter(out, terms.Transfer.Compress).run(ctx, answers, timeout)) }()
		stop(answerAll(ctx, frames, &copyside.Local{Terms: *terms}, answers))
	}()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return fmt.Errorf("the near side: %w", err)
	}
	return nil
}

func readTerms(frames *frameReader) (*copyside.Terms, error) {
	m, err := frames.read()
	if err != nil {
		return nil, err
	}
	terms := m.Terms
	if terms == nil || (terms.Target == "") == (len(terms.Sources) == 0) {
		return nil, garbled(errors.New("terms that name no side, or both"))
	}
	if terms.Target != "" {
		terms.Target, err = remote.ExpandHome(terms.Target)
		return terms, err
	}
	for i, source := range terms.Sources {
		base, err := remote.ExpandHome(source.Base)
		if err != nil {
			return nil, err
		}
		terms.Sources[i].Base = files.Place{Path: base}.Dir().Path
	}
	return terms, nil
}

func readRequest(frames *frameReader, terms *copyside.Terms) (*message, error) {
	m, err := frames.read()
	if err != nil {
		return nil, err
	}
	if m.Request == nil {
		return nil, garbled(errors.New("a message that is no request"))
	}
	m.Request.Payload = m.payload
	if err := m.Request.Check(terms); err != nil {
		return nil, garbled(err)
	}
	return m, nil
}

func answerAll(ctx context.Context, frames *frameReader, side *copyside.Local, answers chan<- *message) error {
	open := make(chan struct{}, maxOpen)
	for {
		m, err := readRequest(frames, &side.Terms)
		if err != nil {
			return err
		}
		open <- struct{}{}
		go func() {
			reply := &message{ID: m.ID}
			if answer, err := side.Ask(ctx, m.Request); err != nil {
				reply.Error = err.Error()
			} else {
				reply.Answer, reply.payload = answer, answer.Payload
				answer.Payload = nil
			}
			disk.Recycle(m.payload)
			answers <- reply
			<-open
		}()
	}
}
