// Package analyze turns a stored run, or span files, into a report: a verdict for each SLO, and
// why one was missed.
//
// [Check] judges a run directory. A live run ends by calling it, so live and offline verdicts
// are the same code over the same files. [Spans] analyses span files from any source.
package analyze

//go:generate go run ../scripts/aliases
