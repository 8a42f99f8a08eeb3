// Package faults breaks running pipelines, and checks that the promises in
// README.md hold. One suite runs against every kind of store.
//
// By default it is a quick round with a fixed seed. SYNCPIPE_TEST_FAULTS=COUNT:SEED
// makes COUNT faults hit each kind of store:
//
//	SYNCPIPE_TEST_FAULTS=100:1 go test ./internal/e2e/tables -v -timeout 1h -run TestFaults
//
// RunLive, in TestLiveFaults, strikes the same faults at a pipeline that follows data in use.
//
// The seed fixes the data, the faults and their moments, but not how processes
// are scheduled. The suite needs Linux, and root to fill a disk.
package faults
