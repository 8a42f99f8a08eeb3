package indices

// A Side is the source or the target. It indexes arrays that hold something for each.
type Side uint8

// The two sides.
const (
	Source Side = iota
	Target
)

// Other returns the opposite side.
func (s Side) Other() Side { return Target - s }

func (s Side) String() string {
	if s == Source {
		return "source"
	}
	return "target"
}
