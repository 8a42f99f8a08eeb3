package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"

	"syncpipe/cmd/internal/esflags"
	"syncpipe/internal/cli"
	"syncpipe/internal/finder"
	"syncpipe/internal/indices/backup"
	"syncpipe/internal/indices/backup/dumpfile"
	"syncpipe/internal/indices/compare"
)

// isFile reports whether a SOURCE names a file, or stdin.
func isFile(source string) bool { return source != "" && !strings.Contains(source, "://") }

// scanFile prints the records of the SOURCE file, or those in which the target differs from it.
func (c *command) scanFile(ctx context.Context, env *cli.Env, target esflags.Endpoint, options compare.Options, sink *finder.Sink) error {
	file, err := c.openSource(env)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := env.Check(fileRules(options, target)...); err != nil {
		return err
	}
	if options.Query != "" {
		return errors.New("the task has a query, which only a server can run, and the SOURCE is a file")
	}
	if !target.Given() {
		return backup.Convert(ctx, file, options, sink)
	}
	cluster, err := target.Connect(ctx, env)
	if err != nil {
		return err
	}
	return backup.Check(ctx, file, cluster, options, sink)
}

func (c *command) openSource(env *cli.Env) (*dumpfile.File, error) {
	if c.Source == "-" {
		if isatty.IsTerminal(env.Stdin.Fd()) {
			return nil, errors.New("stdin is a terminal; pipe a dump in, or name its file")
		}
		return &dumpfile.File{Name: "stdin", In: env.Stdin, MaxLine: c.Input.Limit()}, nil
	}
	in, err := os.Open(c.Source)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		name := c.Source
		if strings.Contains(name, "@") { // it may be a URL without its scheme, and hold a password
			name = "it"
		}
		return nil, fmt.Errorf("the source: want a URL such as http://host:9200/index, or a file; cannot open %s: %w", name, failure.Err)
	}
	return &dumpfile.File{Name: c.Source, In: in, MaxLine: c.Input.Limit()}, err
}

func fileRules(options compare.Options, target esflags.Endpoint) []cli.Rule {
	const forCluster = "no-refresh allow-partial-source slices scroll-size scroll-time buffer jobs parallelism compress timeout"
	alone := !target.Given()
	choice := options.Indices
	choosesIndices := len(choice.Pairs)+len(choice.Patterns)+len(choice.Excludes) > 0
	return slices.Concat([]cli.Rule{
		{Flags: "query", When: true, Refuse: true, Why: "only a server can run a query, and the SOURCE is a file"},
		{Flags: liveFlags, When: true, Refuse: true, Why: "it needs two clusters, and the SOURCE is a file"},
		{Flags: "split part", When: true, Refuse: true, Why: "a file can only be read whole; choose indices with --index-pattern"},
		{Flags: "definition", When: true, Refuse: true, Why: "a file gives the index records that it has, and no others"},
		{Flags: esflags.AccessNames(""), When: true, Refuse: true, Why: "it is for the source, which is a file; the target's flags start with --target."},
		{Flags: "schema", When: !alone, Refuse: true, Why: "a file's documents are compared with a cluster, but not its objects; esdump --schema FILE prints those"},
		{Flags: "schema", When: choosesIndices, Refuse: true, Why: "a file's objects can't be chosen or renamed with its indices"},
		{Flags: esflags.AccessNames("target.") + " ignore-comparison " + forCluster, When: alone, Why: "there is no TARGET, so only the file is read"},
		{Flags: "dot-indices", When: choice.WholeCluster(), Why: "every index of a file is taken, unless a pattern chooses"},
	}, target.Rules("target."))
}
