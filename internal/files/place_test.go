package files

import (
	"strings"
	"testing"
)

func TestAPasswordInAURLIsRefusedUnquoted(t *testing.T) {
	for operand, refused := range map[string]bool{
		"rsync://me:secret@nas/m": true, "RSYNC://me:123@[::1]:873/m": true, "rsync://me:secret/x@nas/m": true,
		"rsync://me@nas:873/m/a:b@c": false, "rsync://me@[::1]:873/m": false, "me@nas:a:b@c": false,
	} {
		err := ParsePlace(operand).check()
		if (err != nil) != refused || refused && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", operand, err)
		}
	}
}
