package compare

import (
	"math/bits"
	"sync"
	"time"
)

const (
	firstBlock = 1000
	maxBlock   = 50000
	// queryTime leaves room below the half second that a query should take at most.
	queryTime = 400 * time.Millisecond
	// A bucket is a part of a block with a checksum of its own.
	bucketRows = 200
	maxBuckets = 1 << 14
	// Past this share of rows that differ, nearly every bucket would.
	crowded = 0.04
)

// A pace learns from each block how large the next should be, and how finely to split it.
type pace struct {
	fixed        bool
	transferSize int

	mu      sync.Mutex
	size    int
	density float64 // the share of rows that differed lately
	clean   int     // the rows since the last that differed
	sparse  bool    // blocks cut by arithmetic came out too small
}

func newPace(blockSize, transferSize int) *pace {
	if blockSize > 0 {
		return &pace{fixed: true, size: blockSize, transferSize: transferSize}
	}
	return &pace{size: firstBlock, transferSize: transferSize}
}

func (p *pace) blockSize() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size
}

// buckets returns a power of two, or 0 where row hashes should be read at once.
func (p *pace) buckets(rows int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.density > crowded || rows <= p.transferSize {
		return 0
	}
	each := bucketRows
	if p.density*bucketRows > 0.15 {
		each = int(0.15 / p.density) // so that one in seven differs
	}
	wanted := min(max(rows/each*2, 16), rows/p.transferSize, maxBuckets)
	return 1 << (bits.Len(uint(wanted)) - 1)
}

// learn takes the figures of a block: its limit, its rows, how many of them
// differed, and how long the servers took to hash them.
func (p *pace) learn(limit, rows, differing int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sparse = 2*rows < limit
	if p.clean += rows; differing > 0 {
		p.clean = 0
	}
	if rows > 0 {
		p.density = (p.density + float64(differing)/float64(rows)) / 2
	}
	if p.fixed {
		return
	}
	fitting := int(min(float64(rows)*float64(queryTime)/float64(max(took, 1)), maxBlock))
	if took > queryTime {
		p.size = max(fitting, limit/16, 1)
	} else {
		p.size = max(p.size, min(fitting, 16*limit))
	}
}

// expectsSame reports whether a block of so many rows is unlikely to differ.
func (p *pace) expectsSame(rows int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.clean >= 2*rows
}

func (p *pace) isSparse() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sparse
}
