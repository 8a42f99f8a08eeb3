// Package harness lets a Go test run the built commands as a user would.
package harness
