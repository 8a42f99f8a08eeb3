// Bench measures syncpipe's programs beside their peers and prints a Markdown table.
// scripts/bench builds and runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// rows is the whole table. Each kind of store keeps its rows in a file of its own.
var rows = slices.Concat(fileRows, remoteRows, tableRows, indexRows, liveRows)

// headline names the rows of --headline. Those that share servers stand together, and those that rewrite a table come last.
var headline = []string{
	"table-equal", "table-100", "table-slow-link", "table-text-key", "table-composite-key", "table-1pc", "table-many",
	"table-fill", "table-fill-schema", "index-dump", "index-1pc",
}

type flags struct {
	Rows     []string `arg:"" optional:"" help:"Rows to run, of: ${rows}. All by default."`
	Headline bool     `help:"Run only the main rows for tables and indices, beside their main peers. Long work gets at most 3 runs and no warm-up."`
	Runs     int      `default:"5" help:"Timed runs of each contender."`
	Scale    float64  `default:"1" help:"Multiply the size of the data. Targets are judged only from 1 up."`
	Beside   string   `type:"existingdir" placeholder:"DIR" help:"Measure beside another build of the programs, in place of the peers."`
	Bin      string   `required:"" type:"existingdir" hidden:"" help:"Directory of the built programs."`
	Check    bool     `hidden:"" help:"Only check the arguments."`
}

func main() {
	if len(os.Args) > 2 && os.Args[1] == meterArg {
		os.Exit(meter(os.Args[2:]))
	}
	if len(os.Args) > 2 && floors[os.Args[1]] != nil {
		exitOn(floors[os.Args[1]](context.Background(), os.Args[2:]))
		return
	}
	var f flags
	kong.Parse(&f, kong.Name("scripts/bench"), kong.Vars{"rows": rowNames()},
		kong.Description("Measure syncpipe beside its peers, on data made in TMPDIR. Keep the machine otherwise idle."),
		kong.Exit(func(status int) { os.Exit(min(status, 2)) }))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, f, os.Stdout, os.Stderr)
	stop()
	exitOn(err)
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

// run prints the rows that could be measured even when others fail.
func run(ctx context.Context, f flags, stdout, log io.Writer) (err error) {
	if f.Runs < 1 || f.Scale <= 0 {
		return errors.New("--runs and --scale must be above 0")
	}
	if f.Headline && len(f.Rows) > 0 {
		return errors.New("--headline chooses the rows, so name none")
	} else if f.Headline {
		f.Rows = headline
	}
	chosen, err := selectRows(f.Rows)
	if err != nil || f.Check {
		return err
	}
	_, _ = fmt.Fprintf(log, "on %s\n", processor())
	shared := &sharedServers{}
	defer func() { err = errors.Join(err, shared.close()) }()
	var results []result
	var failures []error
	for _, r := range chosen {
		measured, err := r.measure(ctx, f, shared, log)
		if results = append(results, measured...); ctx.Err() != nil {
			failures = append(failures, errors.New("interrupted"))
			break
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	if len(results) > 0 {
		_, err = io.WriteString(stdout, table(results, f.Scale >= 1)+conditions(results, f))
	}
	return errors.Join(append(failures, err)...)
}

func selectRows(names []string) ([]row, error) {
	if len(names) == 0 {
		return rows, nil
	}
	var chosen []row
	for _, name := range names {
		i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no row is named %q; there are: %s", name, rowNames())
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}

func rowNames() string {
	names := make([]string, len(rows))
	for i, r := range rows {
		names[i] = r.name
	}
	return strings.Join(names, ", ")
}
