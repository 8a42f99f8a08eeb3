package batcher

import (
	"context"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

type ctrlC struct{ error }

func (ctrlC) Signal() os.Signal { return os.Interrupt }

// A finder gives its last round ten seconds, in which a slow server may let it print nothing.
func TestASignalWaitsForASilentFinderButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer w.Close()
		b := Start(scan(r), Limits{Records: 100, Timeout: time.Hour, Queue: 100})
		signalled, signal := context.WithCancelCause(t.Context())
		ctx, stop := b.WindDown(signalled)
		defer stop(nil)
		_, _ = io.WriteString(w, `{"kind":"round","number":1}`+"\n")
		if _, err := b.Next(ctx); err != nil {
			t.Fatal(err)
		}

		signal(ctrlC{context.Canceled})
		time.Sleep(9 * time.Second)
		if ctx.Err() != nil {
			t.Error("it has given up while the finder may still finish its round")
		}
		time.Sleep(2 * time.Second)
		if ctx.Err() == nil {
			t.Error("it still waits for a finder that has not got the signal")
		}
	})
}
