package scan

import "syncpipe/internal/wire"

// Naming returns a Report that puts the names of rsync options into the "with" of each record that copies.
func Naming(options []string, report Report) Report {
	if len(options) == 0 {
		return report
	}
	return namingReport{report, options}
}

type namingReport struct {
	Report
	options []string
}

func (r namingReport) Found(d wire.Difference) error {
	if f, ok := d.(wire.File); ok && f.Op != wire.Delete {
		f.With = r.options
		d = f
	}
	return r.Report.Found(d)
}
