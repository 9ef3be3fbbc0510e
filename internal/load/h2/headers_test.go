package h2

import (
	"bytes"
	"slices"
	"testing"

	"golang.org/x/net/http2/hpack"
	"pgregory.net/rapid"
)

var anyField = rapid.Custom(func(t *rapid.T) Field {
	return Field{
		Name:      rapid.SampledFrom([]string{":status", "date", "x-a", "x-b", "set-cookie"}).Draw(t, "name"),
		Value:     rapid.OneOf(rapid.SampledFrom([]string{"", "200", "same"}), rapid.StringN(0, 400, -1)).Draw(t, "value"),
		Sensitive: rapid.Bool().Draw(t, "sensitive"),
	}
})

func sameText(a, b Field) bool { return a.Name == b.Name && a.Value == b.Value }

func TestBlocksSurviveOurEncoderAndDecoderAsTheyDoHpacks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var e encoder
		var d decoder
		e.init()
		d.init()
		theirs := hpack.NewDecoder(tableSize, nil)
		for _, fields := range rapid.SliceOfN(rapid.SliceOfN(anyField, 1, 6), 1, 20).Draw(t, "blocks") {
			if rapid.IntRange(0, 9).Draw(t, "resize") == 9 {
				e.limit(rapid.Uint32Range(0, 8000).Draw(t, "size"))
			}
			for range 3 { // the third is the remembered block
				block := e.encode(fields)
				ours, err := d.decode(nil, block)
				want, wantErr := theirs.DecodeFull(block)
				if err != nil || wantErr != nil || !slices.EqualFunc(ours, fields, sameText) || !slices.EqualFunc(want, fields, sameText) {
					t.Fatalf("sent %v; we read %v, %v; hpack read %v, %v", fields, ours, err, want, wantErr)
				}
			}
		}
	})
}

func FuzzDecoderAgreesWithHpack(f *testing.F) {
	f.Add(nginxReply())
	f.Add([]byte{0xff, 0xff, 0xff})
	f.Add([]byte{0x40, 0x01})
	f.Add([]byte{0xbe})
	f.Fuzz(func(t *testing.T, block []byte) {
		var d decoder
		d.init()
		ours, err := d.decode(nil, block)
		want, wantErr := hpack.NewDecoder(tableSize, nil).DecodeFull(block)
		if err == nil && wantErr == nil && !slices.EqualFunc(ours, want, sameText) || err != nil && wantErr == nil && len(block) < 1000 {
			t.Errorf("we read %v, %v; hpack read %v, %v", ours, err, want, wantErr)
		}
	})
}

// nginxReply spells each field out, as nginx does every time.
func nginxReply() []byte {
	var block bytes.Buffer
	e := hpack.NewEncoder(&block)
	for _, f := range [][2]string{{":status", "200"}, {"server", "nginx/1.22.1"}, {"date", "Tue, 29 Dec 2026 10:00:00 GMT"}, {"content-type", "text/plain"}, {"content-length", "2"}} {
		_ = e.WriteField(Field{Name: f[0], Value: f[1]})
	}
	return block.Bytes()
}

func BenchmarkDecode(b *testing.B) {
	block := nginxReply()
	b.Run("ours", func(b *testing.B) {
		var d decoder
		var fields []Field
		d.init()
		for b.Loop() {
			fields, _ = d.decode(fields[:0], block)
		}
	})
	b.Run("hpack", func(b *testing.B) {
		d := hpack.NewDecoder(tableSize, func(Field) {})
		for b.Loop() {
			_, _ = d.Write(block)
			_ = d.Close()
		}
	})
}
