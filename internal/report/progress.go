package report

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// A Progress is what a status line shows.
type Progress struct {
	Text  string  // the counts, in words
	Items int64   // what the rate counts
	Done  float64 // the share of the work that is done, or 0 if unknown
}

// rateWindow is how far back the rate looks, so that it follows a change of pace.
const rateWindow = 5 * time.Second

type sample struct {
	at    time.Time
	items int64
}

// A Meter turns counts into a rate and a time left.
type Meter struct {
	start   time.Time
	samples []sample
}

// NewMeter is for work that starts now.
func NewMeter(now time.Time) *Meter { return &Meter{start: now, samples: []sample{{at: now}}} }

// Line returns the status line.
func (m *Meter) Line(now time.Time, p Progress) string {
	for len(m.samples) > 1 && now.Sub(m.samples[1].at) >= rateWindow {
		m.samples = m.samples[1:]
	}
	oldest := m.samples[0]
	m.samples = append(m.samples, sample{now, p.Items})
	rate := float64(p.Items-oldest.items) / now.Sub(oldest.at).Seconds()
	line := fmt.Sprintf("%s, %s/s", p.Text, humanize.Comma(int64(rate)))
	if p.Done > 0 && p.Done < 1 {
		left := time.Duration(float64(now.Sub(m.start)) * (1 - p.Done) / p.Done)
		line += fmt.Sprintf(", %d%%, ETA %s", int(p.Done*100), left.Round(time.Second))
	}
	return line
}
