package capture

// # Spans
//
// With trace, each operation sends a traceparent, and each process gets OTEL_SERVICE_NAME, a service.instance.id and
// OTEL_EXPORTER_OTLP_ENDPOINT. That loopback port takes OTLP over gRPC and over HTTP, as protobuf or JSON, with or without
// gzip. Further OTEL_* variables shorten the export delay to 200 ms, lengthen the queue, and turn metrics and logs off; a
// process's own env overrides any of them. The protocol is left to the SDK. If your environment names a proxy, processes and
// steps get loopback added to no_proxy.
//
// Each operation has a root span in the service perfcage, from its due time to its end, and a child named queue for the time
// before it was sent. Before it stops the processes, perfcage waits up to 6 s for the last trace, for each service that may
// still hold spans and for each span that an SLO names, and up to 30 s for a consumer that is still sending. Later rounds skip
// a wait that brought nothing. The file is limited to 2 GiB; what is refused is counted in a warning.
//
// # A Go program's own endpoint
//
// Where pprof is set it is used instead, in every run. The CPU profile covers the measurement, and allocs, mutex and block are
// differences over it. Mutex and block profiles are empty unless the program turns their sampling on. The endpoint wants whole
// seconds in advance, so for a load given as a count, profiles of 1 s are merged, and the report gives the overhang past the
// end. A busy profiler or a bad reply costs a warning, never the run. go tool pprof and go tool trace open the files.
