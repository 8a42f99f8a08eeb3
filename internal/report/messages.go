package report

import (
	"slices"
	"unicode/utf8"

	"syncpipe/internal/wire"
)

const (
	// maxMessages is how many different warnings, and errors, a report lists for a stage.
	maxMessages = 100
	// maxText is the length in bytes at which a message is cut.
	maxText = 8 << 10
)

// A Message is a warning or an error, with the number of times that it came.
type Message struct {
	Program string     `json:"program"`
	Text    wire.Bytes `json:"text"`
	Count   int64      `json:"count"`
}

// AddWarning notes a warning, from which the secrets are gone.
func (d *Document) AddWarning(text string) { d.addMessage(&d.Warnings, &d.WarningsOmitted, text) }

// AddError notes an error, from which the secrets are gone.
func (d *Document) AddError(text string) { d.addMessage(&d.Errors, &d.ErrorsOmitted, text) }

func (d *Document) addMessage(list *[]Message, omitted *int64, text string) {
	if len(text) > maxText {
		end := maxText
		for end > maxText-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		text = text[:end] + "..."
	}
	if i := slices.IndexFunc(*list, func(m Message) bool { return string(m.Text) == text }); i >= 0 {
		(*list)[i].Count++
		return
	}
	// The last place goes to the latest, which for errors is the one that has ended the run.
	if len(*list) >= maxMessages {
		last := len(*list) - 1
		*omitted += (*list)[last].Count
		*list = (*list)[:last]
	}
	*list = append(*list, Message{Program: d.Program, Text: wire.Bytes(text), Count: 1})
}
