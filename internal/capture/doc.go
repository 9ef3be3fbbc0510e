// Package capture records what a system does beside answering: its logs, profiles, use of the cap, and spans.
// Each kind of data has a [Recorder].
//
// # Spans
//
// With trace, each process gets OTEL_* variables that point it at a loopback receiver (package otlp), shorten
// its export delay, lengthen its queue, and turn metrics and logs off. Each operation gets a root span in the
// service perfcage, from its due time to its end, with a child named queue for the time before it was sent.
//
// Before the processes are stopped, the recorder waits up to 6 s for the last trace, for each service that
// may still hold spans and for each span that an SLO names, and up to 30 s for a consumer that is still
// sending (exporters.go). Later rounds skip a wait that brought nothing.
//
// # Profiles
//
// A process with a pprof endpoint is profiled through that, and any other by sampling. The CPU profile covers
// the measurement, and allocs, mutex and block are differences over it. The endpoint wants whole seconds in
// advance, so for a load given as a count, profiles of 1 s are merged, and the run keeps the overhang past
// the end. A busy profiler or a bad reply costs a warning, never the run.
package capture
