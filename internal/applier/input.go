package applier

import (
	"context"
	"errors"
	"fmt"
	"io"

	"syncpipe/internal/batcher"
	"syncpipe/internal/wire"
)

// An input cuts a stream's batches into rounds. A round ends at its round record or,
// where a filter has dropped that, before a record with another number.
type input struct {
	batches *batcher.Batcher
	// ahead is the first batch of the next round, if that has been read.
	ahead *batcher.Batch
	// number is that of the round under way, or 0 in an ordinary stream.
	number int64
	// end is the record that has closed it.
	end *wire.RoundEnd
	// closesRounds says that the stream has its round records.
	closesRounds bool
	// incomplete is the first error record. Nothing after it is whole.
	incomplete error
}

// errRoundEnds follows the last batch of a round.
var errRoundEnds = errors.New("the round ends")

// awaitRound waits for the first batch of the next round. It returns io.EOF if there is none.
func (in *input) awaitRound(ctx context.Context) (err error) {
	in.number, in.end = 0, nil
	if in.ahead == nil {
		in.ahead, err = in.batches.Next(ctx)
	}
	return err
}

// next returns the next batch of the round, errRoundEnds, or what has ended the input.
func (in *input) next(ctx context.Context) (batch *batcher.Batch, err error) {
	if in.end != nil {
		return nil, errRoundEnds
	}
	batch, in.ahead = in.ahead, nil
	if batch == nil {
		batch, err = in.batches.Next(ctx)
	}
	if errors.Is(err, io.EOF) && in.closesRounds && in.number != 0 {
		return nil, fmt.Errorf("the input is cut short: round %d has no end", in.number)
	} else if err != nil {
		return nil, err
	}
	if in.number != 0 && batch.Round != 0 && batch.Round != in.number {
		in.ahead = batch
		return nil, errRoundEnds
	}
	in.number, in.end = max(in.number, batch.Round), batch.End
	in.closesRounds = in.closesRounds || batch.End != nil
	if batch.Incomplete != nil && in.incomplete == nil {
		in.incomplete = batch.Incomplete
	}
	return batch, nil
}

// lacksRecords reports whether the finder has said that the round under way is not whole.
func (in *input) lacksRecords() bool {
	return in.incomplete != nil || in.end != nil && in.end.Incomplete
}
