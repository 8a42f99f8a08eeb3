// With-servers runs a command beside two throwaway servers, for scripts/demo:
//
//	with-servers mariadb|opensearch|SOURCE,TARGET COMMAND...
//
// SOURCE and TARGET are versions, such as elasticsearch-7.17,opensearch-3.5.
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

// start returns a running server and its address.
func start(ctx context.Context, name string) (io.Closer, string, error) {
	if name == "mariadb" {
		server, err := mysqld.Start(ctx, mysqld.MariaDB, mysqld.Options{})
		if err != nil {
			return nil, "", err
		}
		return server, server.Addr, nil
	}
	server, err := opensearch.Start(ctx, opensearch.Version(name), opensearch.Options{})
	if err != nil {
		return nil, "", err
	}
	return server, server.URL, nil
}

// serverNames returns those of the source and the target.
func serverNames(pairing string) ([2]string, error) {
	switch pairing {
	case "mariadb":
		return [2]string{pairing, pairing}, nil
	case "opensearch":
		return [2]string{string(opensearch.V2), string(opensearch.V3)}, nil
	}
	source, target, err := opensearch.ParsePairing(pairing)
	return [2]string{string(source), string(target)}, err
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return errors.New("give mariadb, opensearch or two versions, and a command to run")
	}
	names, err := serverNames(args[0])
	if err != nil {
		return err
	}
	var (
		servers   [2]io.Closer
		addresses [2]string
		failures  [2]error
		starting  sync.WaitGroup
	)
	for side := range servers {
		starting.Go(func() { servers[side], addresses[side], failures[side] = start(ctx, names[side]) })
	}
	starting.Wait()
	err = errors.Join(failures[:]...)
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
