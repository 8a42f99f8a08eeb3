package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"syncpipe/cmd/internal/stream"
	"syncpipe/internal/cli"
	"syncpipe/internal/files/compare"
	"syncpipe/internal/files/livejob"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/rsyncscan"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/finder"
)

// followerGarbage is in percent of the heap. Beside all else, a follower of files holds a backlog of events.
const followerGarbage = 5

// printsBarePaths is -0, unless that is only about the list of --recheck.
func (c *command) printsBarePaths() bool { return c.Null && (c.Recheck == "" || c.Format == "auto") }

// runLive is for --recheck, --follow and --until-quiet.
func (c *command) runLive(ctx context.Context, env *cli.Env, r *request, sink *finder.Sink) error {
	if err := r.options.CheckHardLinks(sink); err != nil {
		return err
	}
	options := livejob.Options{
		Scan: r.options, Far: c.farSettings(r), BarePaths: c.Null, PrintsBarePaths: c.printsBarePaths(),
		Report: func(report scan.Report) scan.Report { return c.wrapReport(r, report) },
	}
	if r.whyRsync == "" {
		walker := compare.NewEngine(r.options, options.Far)
		options.Engine, options.ReadRemote = walker, walker.ReadSource
	} else {
		if err := refusePipedRules(r.asked); err != nil {
			return err
		}
		engine, err := rsyncscan.NewEngine(r.options, r.settings)
		if err != nil {
			return err
		}
		engine.KeepConnections()
		if options.Scan.Rules, err = rsyncscan.AllRules(r.options.Rules, r.asked); err != nil {
			return err
		}
		options.Engine = engine
		if r.options.Job.Target.Remote() {
			options.PartialBytes = engine.PartialBytes
		}
		if follows := r.asked.Options.Only(rsyncopts.Follows); len(follows) > 0 {
			options.FollowsLinks[finder.Source] = "--" + follows[0].Name
		}
		if r.asked.Options.Has("keep-dirlinks") {
			options.FollowsLinks[finder.Target] = "--keep-dirlinks"
		}
	}
	defer options.Engine.Close()
	return c.RunLive(ctx, env, sink, stream.LiveJob{
		Job: livejob.New(options, sink), Timeout: r.settings.Timeout, List: stream.Framing(c.Null), Garbage: followerGarbage,
	})
}

// refusePipedRules is needed because each run of rsync reads its files of rules anew, and would find a pipe empty.
func refusePipedRules(asked *rsyncopts.Parsed) error {
	for _, rule := range asked.Rules {
		name := rule.Text
		if rule.Kind == rsyncopts.Filter {
			name = name[strings.IndexAny(name, " _")+1:]
		} else if rule.Kind != rsyncopts.ExcludeFrom && rule.Kind != rsyncopts.IncludeFrom {
			continue
		}
		if info, err := os.Stat(name); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			return fmt.Errorf("%s is a pipe, which rsync could read only once; give the rules before the --, or in a file", name)
		}
	}
	return nil
}
