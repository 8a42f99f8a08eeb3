// Package e2e holds the tests of the built commands, which run from outside, against real servers.
//
// To run one scenario, name its store's package, its folder in the top-level testdata, and the file.
// For tables and indices the pairing or direction comes between the two:
//
//	go test ./internal/e2e/files -v -run TestScenarios/apply/delete-gate
//	go test ./internal/e2e/tables -v -run TestScenarios/tblhash/mariadb-mariadb/basics
//	go test ./internal/e2e/indices -v -run TestScenarios/esdump/forward/basics
//	go test ./internal/e2e/general -v -run TestScenarios/batch/size
//
// Only the servers that the chosen tests need are started. `scripts/test files`,
// `tables` or `indices` installs them, and runs every test of that store.
//
// -short leaves out the slow tests. A test that lacks root, FUSE or a program
// is skipped, unless CI=true: then it fails.
//
// The tests are in files, tables, indices and general. The doc.go of each store
// lists the commands that only its scenarios have. They share:
//
//	scenario     runs scenarios; its doc.go lists the commands that all of them have
//	harness      runs the commands from a Go test
//	faults       breaks running pipelines
//	codeblocks   finds the examples in the manual
package e2e
