package rsync

import "testing"

func TestAProtocolErrorIsTriedAgainOnlyIfTheSourceHasChanged(t *testing.T) {
	for message, want := range map[Message]bool{
		`rsync: [sender] send_files failed to open "/src/a/b": Not a directory (20)`:   true,
		`rsync: [sender] send_files failed to open "/src/a/b": Permission denied (13)`: false,
		"protocol version mismatch -- is your shell clean?":                            false,
	} {
		exit := &ExitError{Code: exitProtocol, Problems: []Message{message}}
		if exit.Transient() != want {
			t.Errorf("%s: transient is %t", message, !want)
		}
	}
}
