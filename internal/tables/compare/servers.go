package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/reader"
)

// Servers are the two ends of a comparison.
type Servers struct {
	Source, Target *mysql.Server
}

// Connect logs in to both servers, for so many jobs at a time.
func Connect(ctx context.Context, source, target mysql.Config, jobs int) (Servers, error) {
	connections := jobs + 1 // one more finds the bounds of the blocks
	var s Servers
	err := atOnce(ctx, func(ctx context.Context) (err error) {
		s.Source, err = mysql.Connect(ctx, "source", source, connections)
		return err
	}, func(ctx context.Context) (err error) {
		s.Target, err = mysql.Connect(ctx, "target", target, connections)
		return err
	})
	if err != nil {
		s.Close()
		return Servers{}, err
	}
	for _, server := range s.both() {
		server.LimitStatements(connections)
	}
	return s, nil
}

// Close ends the connections.
func (s Servers) Close() {
	for _, server := range s.both() {
		if server != nil {
			server.Close()
		}
	}
}

func (s Servers) both() [2]*mysql.Server { return [2]*mysql.Server{s.Source, s.Target} }

func (s Servers) answer(ctx context.Context) bool {
	return s.Source.Answers(ctx) && s.Target.Answers(ctx)
}

// checkDistinct refuses to compare a table with itself, which would always find it the same.
func (s Servers) checkDistinct(ctx context.Context, routes []route) error {
	keepsItsName := func(r route) bool { return s.Source.Fold(r.from) == s.Source.Fold(r.to) }
	i := slices.IndexFunc(routes, keepsItsName)
	if i < 0 {
		return nil
	}
	same, err := mysql.SameServer(ctx, s.Source, s.Target)
	if same {
		return fmt.Errorf("source and target are the same table: %s and %s are one server, and both name %s", s.Source.Label, s.Target.Label, routes[i].from)
	}
	return err
}

func (s Servers) checkHash(ctx context.Context, hash tables.Hash) error {
	return atOnce(ctx,
		func(ctx context.Context) error { return reader.CheckHash(ctx, s.Source, hash) },
		func(ctx context.Context) error { return reader.CheckHash(ctx, s.Target, hash) })
}

// atOnce overlaps the round trips to the two servers. If both fail, the error is the source's, whichever was quicker.
func atOnce(ctx context.Context, onSource, onTarget func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var background errgroup.Group
	background.Go(func() error { return onTarget(ctx) })
	err := onSource(ctx)
	if err != nil {
		cancel()
	}
	return cmp.Or(err, background.Wait())
}
