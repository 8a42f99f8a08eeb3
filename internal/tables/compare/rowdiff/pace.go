package rowdiff

import (
	"sync"
	"time"

	"syncpipe/internal/tables"
)

// The size of a block, in rows.
const (
	firstBlock = 1000
	maxBlock   = 50000
	// A block is at most this many times larger or smaller than the one that it learns from.
	maxResize = 16
	// queryTime leaves room below the half second that a query should take at most.
	queryTime = 400 * time.Millisecond
)

// The buckets of a block.
const (
	// noBuckets asks for the hashes of the rows straight away.
	noBuckets  = 0
	minBuckets = 16
	maxBuckets = 1 << 14
	// A bucket has about bucketRows rows, or fewer if it would then hold more than
	// differencesPerBucket on average. At that figure, one bucket in seven differs.
	bucketRows           = 200
	differencesPerBucket = 0.15
	// Past this share of rows that differ, nearly every bucket would.
	maxShareForBuckets = 0.04
)

// The pieces of a block whose keys are not dense integers.
const (
	// pieceRows is their average size. Smaller ones cost more in SELECTs than they save in rows listed.
	pieceRows = 512
	// A piece ends at a key picked by chance. It spans several such, which evens out the sizes.
	samplesPerPiece = 4
	minPieces       = 8
	// Past this share of rows that differ, listing their pieces costs more than another pass over the block.
	maxShareForPieces = 0.2 / pieceRows
)

// A pace learns from each block how large the next should be, and how finely to split it.
type pace struct {
	// sizeIsFixed says that the user has chosen the size of a block.
	sizeIsFixed  bool
	transferSize int

	mu   sync.Mutex
	size int
	// differingShare is a moving average of the share of a block's rows that differ.
	differingShare float64
	// equalRows counts the rows since the last block with a difference.
	equalRows int
	// sparse says that the last block was less than half full.
	sparse bool
}

func newPace(blockSize, transferSize int) *pace {
	if blockSize > 0 {
		return &pace{sizeIsFixed: true, size: blockSize, transferSize: transferSize}
	}
	return &pace{size: firstBlock, transferSize: transferSize}
}

func (p *pace) blockSize() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size
}

// probeSize is the most rows of a table that is compared in one query.
func (p *pace) probeSize() int { return min(p.blockSize(), firstBlock) }

// buckets returns how many a block of so many rows should have, or noBuckets.
func (p *pace) buckets(rows int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.differingShare > maxShareForBuckets || rows <= p.transferSize {
		return noBuckets
	}
	rowsPerBucket := bucketRows
	if p.differingShare*bucketRows > differencesPerBucket {
		rowsPerBucket = int(differencesPerBucket / p.differingShare)
	}
	// Doubled, since rounding to a power of two may halve it.
	wanted := max(rows/rowsPerBucket*2, minBuckets)
	allowed := min(rows/p.transferSize, maxBuckets)
	return min(wanted, allowed)
}

// pieces returns how many a block of so many rows should have, or 0 if it is better compared in another way.
func (p *pace) pieces(rows int) int {
	count := min(rows/pieceRows, tables.MaxPieces)
	if count < minPieces || p.sizeIsFixed || p.transferSize > pieceRows || p.expectsSame(rows) {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.differingShare > maxShareForPieces {
		return 0
	}
	return count
}

// learn takes the figures of a block: its limit, its rows, how many of them
// differed, and how long the servers took to hash them.
func (p *pace) learn(limit, rows, differing int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sparse = 2*rows < limit
	if differing > 0 {
		p.equalRows = 0
	} else {
		p.equalRows += rows
	}
	if rows > 0 {
		p.differingShare = (p.differingShare + float64(differing)/float64(rows)) / 2
	}
	if p.sizeIsFixed {
		return
	}
	rowsInQueryTime := int(min(float64(rows)*float64(queryTime)/float64(max(took, 1)), maxBlock))
	if took > queryTime {
		p.size = max(rowsInQueryTime, limit/maxResize, 1)
	} else {
		p.size = max(p.size, min(rowsInQueryTime, maxResize*limit))
	}
}

// expectsSame reports whether a block of so many rows is unlikely to differ.
func (p *pace) expectsSame(rows int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.equalRows >= 2*rows
}

func (p *pace) lastBlockWasSparse() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sparse
}
