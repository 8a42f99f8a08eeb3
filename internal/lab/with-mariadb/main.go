// With-mariadb runs a command beside two throwaway MariaDB servers, for scripts/demo.
// The command finds their addresses in $SOURCE and $TARGET, and an account in
// $DB_USER and $DB_PASSWORD.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"syncpipe/internal/lab/mysqld"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "with-mariadb:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, argv []string) (err error) {
	if len(argv) == 0 {
		return errors.New("give a command to run")
	}
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Env = append(os.Environ(), "DB_USER="+mysqld.User, "DB_PASSWORD="+mysqld.Password())
	for _, side := range []string{"SOURCE", "TARGET"} {
		server, startErr := mysqld.Start(ctx, mysqld.MariaDB, mysqld.Options{})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		command.Env = append(command.Env, side+"="+server.Addr)
	}
	return command.Run()
}
