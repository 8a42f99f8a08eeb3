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
	// Copied and Left are the bytes of the files whose records have been read. If there
	// are any, they give the time left, and Done is the share of the records that have been read.
	Copied, Left int64
	// SizesUnknown says that Left means nothing.
	SizesUnknown bool
}

// rateWindow is how far back the rate looks, so that it follows a change of pace.
const rateWindow = 5 * time.Second

type sample struct {
	at            time.Time
	items, copied int64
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
	m.samples = append(m.samples, sample{now, p.Items, p.Copied})
	window := now.Sub(oldest.at)
	line := fmt.Sprintf("%s, %s/s", p.Text, humanize.Comma(perSecond(p.Items-oldest.items, window)))
	byteRate := perSecond(p.Copied-oldest.copied, window)
	if p.SizesUnknown {
		line += fmt.Sprintf("; %s, %s/s", size(p.Copied), size(byteRate))
	} else if p.Copied+p.Left > 0 {
		return line + bytesText(p, byteRate)
	}
	if p.Done > 0 && p.Done < 1 {
		line += estimate(p.Done, time.Duration(float64(now.Sub(m.start))*(1-p.Done)/p.Done))
	}
	return line
}

// bytesText takes the records that are still unread to be like those that have been read.
func bytesText(p Progress, rate int64) string {
	if p.Done == 0 {
		return fmt.Sprintf("; %s of at least %s, %s/s", size(p.Copied), size(p.Copied+p.Left), size(rate))
	}
	total := float64(p.Copied+p.Left) / min(p.Done, 1)
	about := ""
	if p.Done < 1 {
		about = "about "
	}
	text := fmt.Sprintf("; %s of %s%s, %s/s", size(p.Copied), about, size(int64(total)), size(rate))
	if left := total - float64(p.Copied); rate > 0 && left > 0 {
		seconds := min(left/float64(rate), longestEstimate.Seconds())
		text += estimate(float64(p.Copied)/total, time.Duration(seconds*float64(time.Second)))
	}
	return text
}

// longestEstimate keeps a trickle from overflowing a Duration.
const longestEstimate = 9999 * time.Hour

func estimate(done float64, left time.Duration) string {
	return fmt.Sprintf(", %d%%, ETA %s", int(done*100), left.Round(time.Second))
}
