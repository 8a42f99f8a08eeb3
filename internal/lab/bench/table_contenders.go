package main

import (
	"fmt"
	"net"
	"slices"
	"strings"
)

func (w *workspace) tblhash(a access, l layout, options ...string) contender {
	return contender{name: "tblhash", pipeline: []command{
		slices.Concat(command{w.program("tblhash")}, a.flags(), options, command{a.source, a.target, l.name()}),
	}}
}

func (w *workspace) applyMySQL(a access, options ...string) command {
	return slices.Concat(command{w.program("apply"), "mysql"}, a.flags(), options, command{a.target})
}

func percona(a access, differing int, options ...string) contender {
	dsn := func(address string) string {
		host, port, _ := net.SplitHostPort(address)
		return fmt.Sprintf("F=%s,h=%s,P=%s,D=%s,t=%s", a.defaultsFile, host, port, database, integerKey.table)
	}
	peer := contender{
		name: strings.Join(append([]string{"pt-table-sync --print"}, options...), " "),
		pipeline: []command{
			slices.Concat(command{"pt-table-sync", "--print", "--no-version-check"}, options, command{dsn(a.source), dsn(a.target)}),
		},
		version: command{"pt-table-sync", "--no-version-check", "--version"},
	}
	if differing > 0 {
		peer.status = 2 // its word for rows to update
	}
	return peer
}
