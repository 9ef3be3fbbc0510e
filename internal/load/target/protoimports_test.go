package target

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCommonImportsNeedNoFiles(t *testing.T) {
	name := filepath.Join(t.TempDir(), "shop.proto")
	for imported, found := range map[string]bool{"google/api/field_behavior.proto": true, "protoc-gen-openapiv2/options/annotations.proto": true, "shop/own.proto": false} {
		source := `syntax = "proto3"; import "google/api/annotations.proto"; import "google/type/money.proto"; import "google/rpc/status.proto"; import "` + imported + `";
			service S { rpc Get(google.type.Money) returns (google.rpc.Status) { option (google.api.http) = {get: "/v1"}; } }`
		if err := os.WriteFile(name, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := compileProto(name, nil, func(string) {}); (err == nil) != found {
			t.Errorf("%s: %v", imported, err)
		}
	}
}
