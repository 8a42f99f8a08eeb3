package indices

// OnlyLooksLikeBacking reports whether the records of a plain index would be taken for those of a
// data stream, if they had this name. A backing index that is restored by itself has such a name.
func (x *Index) OnlyLooksLikeBacking(name string) bool {
	return !x.IsStream() && x.DataStream == "" && StreamOf(name) != ""
}
