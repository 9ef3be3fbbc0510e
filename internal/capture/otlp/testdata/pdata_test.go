package otlp

import "go.opentelemetry.io/collector/pdata/ptrace"

func init() { transcoders = append(transcoders, transcoder{"pdata", lineByPdata}) }

func lineByPdata(body []byte, isJSON bool) ([]byte, error) {
	var from ptrace.Unmarshaler = &ptrace.ProtoUnmarshaler{}
	if isJSON {
		from = &ptrace.JSONUnmarshaler{}
	}
	traces, err := from.UnmarshalTraces(body)
	if err != nil {
		return nil, err
	}
	return new(ptrace.JSONMarshaler).MarshalTraces(traces)
}
