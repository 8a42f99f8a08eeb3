// With-servers runs a command beside two throwaway servers, for scripts/demo:
//
//	with-servers mariadb|opensearch COMMAND...
//
// The command finds their addresses in $SOURCE and $TARGET, and MariaDB's
// account in $DB_USER and $DB_PASSWORD.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"

	"syncpipe/internal/lab/mysqld"
	"syncpipe/internal/lab/opensearch"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "with-servers:", err)
		os.Exit(2)
	}
}

// starters start the source as side 0, and the target as side 1.
var starters = map[string]func(ctx context.Context, side int) (server io.Closer, address string, err error){
	"mariadb": func(ctx context.Context, _ int) (io.Closer, string, error) {
		server, err := mysqld.Start(ctx, mysqld.MariaDB, mysqld.Options{})
		if err != nil {
			return nil, "", err
		}
		return server, server.Addr, nil
	},
	"opensearch": func(ctx context.Context, side int) (io.Closer, string, error) {
		server, err := opensearch.Start(ctx, [...]opensearch.Version{opensearch.V2, opensearch.V3}[side], opensearch.Options{})
		if err != nil {
			return nil, "", err
		}
		return server, server.URL, nil
	},
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 || starters[args[0]] == nil {
		return errors.New("give mariadb or opensearch, and a command to run")
	}
	var (
		servers   [2]io.Closer
		addresses [2]string
		failures  [2]error
		starting  sync.WaitGroup
	)
	for side := range servers {
		starting.Go(func() { servers[side], addresses[side], failures[side] = starters[args[0]](ctx, side) })
	}
	starting.Wait()
	err := errors.Join(failures[:]...)
	if err == nil {
		command := exec.CommandContext(ctx, args[1], args[2:]...)
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
		command.Env = append(os.Environ(), "SOURCE="+addresses[0], "TARGET="+addresses[1], "DB_USER="+mysqld.User, "DB_PASSWORD="+mysqld.Password())
		err = command.Run()
	}
	for _, server := range servers {
		if server != nil {
			err = errors.Join(err, server.Close())
		}
	}
	return err
}
