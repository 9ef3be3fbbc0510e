package sampler

import (
	"debug/elf"
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestAnAddressIsNamedForTheCodeThatLayThereAtTheTime(t *testing.T) {
	const first = "1000 100 JS:~old /app/a b.js:3:14\n"
	m := parseMap([]byte(first + "cut\n1080 100 JS:*get size file:///app/new.mjs:7:1\n2000 10 LazyCompile:* node:fs:9\n" +
		"0x3000 0x10 int com.shop.Cart$Line.total(int, long)\n0x4000 0x10 void a.B$$Lambda$12/0x0007f.run()\n0x5000 0x10 Interpreter\n"))
	for _, c := range []struct {
		address uint64
		upTo    int
		want    function
	}{
		{0x1090, len(first), function{"old", "/app/a b.js", 3}},
		{0x1090, math.MaxInt, function{"get size", "/app/new.mjs", 7}},
		{0x1170, len(first), function{"get size", "/app/new.mjs", 7}},
		{0x1180, math.MaxInt, function{}},
		{0x2000, math.MaxInt, function{"(anonymous in node:fs)", "node:fs", 9}},
		{0x3000, math.MaxInt, function{"com.shop.Cart$Line.total", "com/shop/Cart.class", 0}},
		{0x4000, math.MaxInt, function{"a.B$$Lambda.run", "a/B.class", 0}},
		{0x5000, math.MaxInt, function{name: "[Interpreter]"}},
	} {
		if got := m.name(c.address, int64(c.upTo)); got != c.want {
			t.Errorf("%#x: got %+v, want %+v", c.address, got, c.want)
		}
	}
}

func TestSymbolsAreDemangled(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZN4shop4Cart5totalEil": "shop::Cart::total", "_ZN4shop5price17h0123456789abcdefE": "shop::price", "_RNvCs1234_4shop5price": "shop::price", "hash.constprop.0": "hash",
		"clock_nanosleep@@GLIBC_2.17": "clock_nanosleep", "_ZN4shop5priceEv@SHOP_1": "shop::price",
	} {
		b := &binaryFile{segments: []elf.ProgHeader{{Vaddr: 0x1000, Filesz: 0x100}}, symbols: []elf.Symbol{{Name: symbol, Value: 0x1010, Size: 0x10}}, named: map[uint64]function{}}
		if inside, past := b.name(0x18), b.name(0x20); inside.name != want || past.name != "" {
			t.Errorf("%s: got %q, and past its end %q", symbol, inside.name, past.name)
		}
	}
}

func TestPySpysStacksLoseTheCommandLine(t *testing.T) {
	got := fmt.Sprint(parseSpied(`process 1:"python -c a;b --token secret";<module> (/app/a.py:1);view (/app/my (old) b.py:12) 7` + "\n" + `process 1:"python" 3` + "\n"))
	if got != "[{1 [{view /app/my (old) b.py 12} {<module> /app/a.py 1}] 7}]" || strings.Contains(got, "secret") {
		t.Error(got)
	}
}
