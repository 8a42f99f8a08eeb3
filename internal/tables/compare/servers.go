package compare

import (
	"cmp"
	"context"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"syncpipe/internal/tables"
)

// Connect logs in to the two servers. Close is due even after an error.
func (s *Scan) Connect(ctx context.Context, from, to *mysql.Config) error {
	return atOnce(ctx, func(ctx context.Context) (err error) {
		s.Source, err = tables.Connect(ctx, "source", from, int(s.Jobs)+1)
		return err
	}, func(ctx context.Context) (err error) {
		s.Target, err = tables.Connect(ctx, "target", to, int(s.Jobs)+1)
		return err
	})
}

// Close ends the connections.
func (s *Scan) Close() {
	for _, server := range [...]*tables.Server{s.Source, s.Target} {
		if server != nil {
			_ = server.DB.Close() // nothing was written
		}
	}
}

// atOnce overlaps the round trips to the two servers. If both fail, the error is the source's, whichever was quicker.
func atOnce(ctx context.Context, onSource, onTarget func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var other errgroup.Group
	other.Go(func() error { return onTarget(ctx) })
	err := onSource(ctx)
	if err != nil {
		cancel()
	}
	return cmp.Or(err, other.Wait())
}
