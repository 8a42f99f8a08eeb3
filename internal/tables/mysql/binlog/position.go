package binlog

import (
	"encoding/json"

	"syncpipe/internal/tables/mysql/replication"
)

// A bookmark is a position at which a feed can go on, with what proves that the log is still the same.
type bookmark struct {
	// Server is the server's id and UUID.
	Server string
	At     replication.LogPosition
	// Begun is when the file was begun. After a reset, another file has its name.
	Begun uint32
	// ProgramsAsOf is where the log ended when triggers, views and routines were last read to judge a statement.
	ProgramsAsOf replication.LogPosition `json:",omitzero"`
}

func (b bookmark) String() string {
	text, _ := json.Marshal(b) // it holds only strings and numbers
	return string(text)
}

func parseBookmark(text string) (b bookmark, ok bool) {
	err := json.Unmarshal([]byte(text), &b)
	return b, err == nil && b.At.File != ""
}

// advance moves a position to the end of an event. The event has only the low 32 bits of that, or 0 if it doesn't know.
func advance(position *replication.LogPosition, eventEnd uint32) {
	if step := eventEnd - uint32(position.Offset); eventEnd != 0 && step < 1<<31 {
		position.Offset += uint64(step)
	}
}
