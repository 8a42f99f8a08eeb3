// Apply carries out records. It is the only stage that writes.
package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"syncpipe/cmd/internal/frontend"
	"syncpipe/internal/cli"
	"syncpipe/internal/files/copystream"
	"syncpipe/internal/files/remote"
)

type commands struct {
	Files filesCommand `cmd:"" help:"Copy and delete files."`
	MySQL mysqlCommand `cmd:"" name:"mysql" help:"Write and delete rows of MySQL or MariaDB tables."`
	ES    esCommand    `cmd:"" name:"es" help:"Write and delete documents of Elasticsearch or OpenSearch indices."`
	cli.Common
}

func (*commands) Examples() string {
	return `Examples:
  find-diff src/ nas:dst/ | batch -n 1000 | apply files src/ nas:dst/
  tblhash db1 db2 shop.orders | batch -n 1000 | apply mysql db2
  esdump http://old:9200/logs http://new:9200 | batch -n 1000 |
    apply es http://new:9200

Usage: apply files|mysql|es [flags] ...

Carry out the records on stdin. Those that fail come out on stdout, each with an
error field, ready to be fed back.`
}

func maxDeleteRule(env *cli.Env) cli.Rule {
	deletes := env.Given("delete") || env.Given("delete-after")
	return cli.Rule{Flags: "max-delete", When: !deletes, Why: "nothing is deleted without --delete"}
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == frontend.Arg {
		os.Exit(frontend.Main(os.Args[2:]))
	}
	if len(os.Args) < 2 || os.Args[1] != remote.FarSideArg {
		os.Exit(cli.Main("apply", &commands{}))
	}
	debug.SetGCPercent(25) // each payload is garbage at once
	if err := copystream.Serve(os.Args[2:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "apply:", err)
		os.Exit(2)
	}
}
