// Package copyside defines what the native copier asks of one side of a copy, and answers it on this machine.
//
// A request or an answer that has come from another machine is checked before it is used.
package copyside

import (
	"context"

	"syncpipe/internal/files"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/repair"
)

// A Side holds the sources, or the target, or both.
type Side interface {
	// Ask may be called from several goroutines. Trouble with one entry is in its outcome.
	Ask(ctx context.Context, request *Request) (*Answer, error)
}

// Terms say which operands a side holds, and how they are copied.
type Terms struct {
	Transfer files.Transfer
	Sources  []Operand
	// Target is empty for a side that has only sources.
	Target string
	// OwnsRoot says that some source stands for the target's top directory.
	OwnsRoot bool
}

// An Operand is a source, as in a files.Source.
type Operand struct {
	Base, Top string
}

// An Op is a kind of request. Most are named after the method of disk.Source or disk.Target that answers them.
type Op uint8

// These are asked of a source.
const (
	Describe   Op = iota + 1 // Paths; answered by Found
	Respell                  // Paths; by Names
	IsEmpty                  // by Yes
	SumFiles                 // Files; by Checksums
	ReadFiles                // Files; by Outcomes and the contents as Payload
	ReadRange                // Range and the hashes as Payload; by one outcome, Patch and its blocks as Payload
	NameOwners               // Owners; by Names, each empty if there is none

	MakeRoot      // Delivery.LoneFile. This and the rest are asked of the target.
	Look          // Paths; by Sightings
	ListsBoth     // two Paths; by Yes
	SumCopies     // Files and Delivery.LoneFile; by Checksums
	Remove        // Removals; by Outcomes
	SetDirs       // Delivery
	Put           // Delivery; by Outcomes. The content comes from the source if this side has it.
	PutInline     // Delivery and the contents as Payload; by Outcomes
	PutAssembled  // Delivery of one item, and Sum; by Outcomes
	BeginRanges   // Range; by one outcome and Basis
	HashRange     // Range; by one outcome and the hashes as Payload
	WriteRange    // Range, Patch and its blocks as Payload; by one outcome
	AbandonRanges // Range
	NumberOwners  // Owners and their Names; by IDs
)

// OfSource reports whether it is a source that answers.
func (op Op) OfSource() bool { return op < MakeRoot }

// MaxPayload is the most bytes of content in one request or answer.
const MaxPayload = disk.RangeSize

// A Request has the fields that its Op names.
type Request struct {
	Op   Op
	From int // the position of a source
	Also repair.Extras

	Paths    []string
	Files    []disk.File
	Removals []repair.Removal
	Delivery disk.Delivery
	Range    disk.Range
	Patch    disk.Patch
	Sum      disk.Sum
	Owners   []disk.Owner
	Names    []string
	Payload  []byte
}

// An Answer has the fields that the Op of its request names.
type Answer struct {
	Outcomes  []disk.Outcome
	Found     []disk.Found
	Sightings []disk.Sighting
	Checksums []disk.Checksum
	Names     []string
	IDs       []uint32
	Yes       bool
	Basis     disk.Basis
	Patch     disk.Patch
	Payload   []byte
}
