package otlp

// bytesCodec passes encoded messages through, since the transcoder reads them itself.
type bytesCodec struct{}

// Name implements grpc's Codec.
func (bytesCodec) Name() string { return "proto" }

// Marshal takes a []byte.
func (bytesCodec) Marshal(v any) ([]byte, error) { return v.([]byte), nil }

// Unmarshal takes a *[]byte.
func (bytesCodec) Unmarshal(message []byte, v any) error {
	*v.(*[]byte) = message
	return nil
}
