package rsynccopier

import (
	"errors"
	"path"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/rsync"
)

// failureOf says why a run left the entry with these paths undone, going by rsync's messages.
func failureOf(paths []string, exit *rsync.ExitError) repair.Failure {
	message, found := messageAbout(paths, exit.Problems)
	if !found {
		// Another file may have ended the run before this one's turn.
		return repair.Failure{Err: exit}
	}
	return repair.Failure{
		Err:      errors.New(string(message)),
		Errno:    message.Errno(),
		InSource: message.Has("[sender]", "send_files", "link_stat"),
	}
}

// messageAbout finds the message that names one of the paths, or else the nearest directory above the first.
func messageAbout(paths []string, messages []rsync.Message) (rsync.Message, bool) {
	// Each candidate is the ways in which rsync may spell one path.
	var candidates [][]string
	for _, p := range paths {
		// rsync writes to ".name.XXXXXX" first.
		temporary := files.JoinPath(files.Parent(p), "."+strings.TrimPrefix(path.Base(p), ".")+".")
		candidates = append(candidates, []string{"/" + p + `"`, `"` + p + `"`, "(" + p + ")", "/" + temporary, `"` + temporary})
	}
	for dir := range files.Ancestors(paths[0]) {
		candidates = append(candidates, []string{"/" + dir + `"`, `"` + dir + `"`})
	}
	for _, spellings := range candidates {
		for _, message := range messages {
			if message.Has(spellings...) {
				return message, true
			}
		}
	}
	return "", false
}
