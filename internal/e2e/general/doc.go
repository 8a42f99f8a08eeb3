// Package general tests what belongs to no store: batch, arguments, installing, the manual.
package general
