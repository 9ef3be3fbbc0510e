package schema

import (
	"context"
	"reflect"
	"testing"
)

func TestPlainLeavesNoPointerAndNoTypedNil(t *testing.T) {
	get := HTTP{URL: "http://shop.test/"}
	written := Mix{
		{Target: &get},
		{Target: &Flow{{Request: &get}, {Request: struct{ HTTP }{get}}, {Request: (*GRPC)(nil)}}},
		{Target: Func(nil)},
		{Target: Connect(nil)},
	}
	want := Mix{{Target: get}, {Target: Flow{{Request: get}, {Request: get}, {}}}, {}, {}}
	if got := Plain(written); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if written[0].Target != Target(&get) {
		t.Error("the caller's mix was changed")
	}
	if _, ok := Plain(Func(func(context.Context, Op) error { return nil })).(Connect); !ok {
		t.Error("a Func did not become a Connect")
	}
}

func TestAZeroSystemExpandsOnlyVariables(t *testing.T) {
	t.Setenv("SHOP", "shop.test")
	if got, err := new(System).Expand("http://${env.SHOP}/"); got != "http://shop.test/" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := new(System).Expand("${api.addr}"); err == nil {
		t.Error("an address was made up")
	}
}
