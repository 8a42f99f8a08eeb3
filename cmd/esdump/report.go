package main

import (
	"strings"

	"syncpipe/cmd/internal/esflags"
	"syncpipe/internal/cli"
	"syncpipe/internal/indices/compare"
)

// reportTask gives the report the clusters and the options as a config file has completed them.
func (c *command) reportTask(env *cli.Env, source, target esflags.Endpoint, options compare.Options) {
	operands := []string{source.Report(env, c.Source)}
	if target.Given() {
		operands = append(operands, target.Report(env, c.Target))
	}
	env.ReportOperands(operands...)
	env.ReportOption("pair", options.Indices.Pairs...)
	env.ReportOption("index-pattern", options.Indices.Patterns...)
	env.ReportOption("exclude", options.Indices.Excludes...)
	env.ReportOption("query", options.Query)
	env.ReportOption("ids", strings.Join(options.IDs, ","))
	env.ReportOption("ignore-comparison", options.IgnoreFields...)
}
