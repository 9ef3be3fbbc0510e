package profiles

import (
	"strings"
	"testing"
)

func TestTimeIsChargedToTheUsersFunctionOrNamedAsWhatItIs(t *testing.T) {
	// Each frame is a name, a file and a binary, outermost first.
	for want, frames := range map[string]string{
		"main.hash":           "net/http.serve|server.go|; main.hash|/app/main.go|; github.com/x/y.Sum|/go/pkg/mod/github.com/x/y@v1.2.0/y.go|; [kernel]||",
		"github.com/x/y.Sum":  "main.main|/app/main.go|; github.com/x/y.Sum|github.com/x/y@v1.2.0/y.go|; runtime.memmove|memmove.s|",
		"render":              "handle|/app/node_modules/express/index.js|; render|/app/index.js|; stringify|node:internal/util|; v8::internal::JsonStringify||/usr/bin/node",
		"parse (pg/index.js)": "parse|/app/node_modules/pg/index.js|; memcpy||/lib/x86_64-linux-gnu/libc.so.6",
		"view":                "<module>|/usr/bin/gunicorn|; run|/usr/lib/python3/dist-packages/gunicorn/app.py|; view|/app/views.py|; dumps|/usr/lib/python3.11/json/encoder.py|",
		"com.shop.Cart.total": "com.shop.Cart.total|com/shop/Cart.class|; org.hibernate.Query.list|org/hibernate/Query.class|; java.util.Arrays.sort|java/util/Arrays.class|; [Interpreter]||",
		"shop::price":         "main||/app/shop; shop::price||/app/shop; core::fmt::write||/app/shop; [libc.so.6]||/lib/libc.so.6",
		"numeric_fac":         "numeric_fac||/usr/lib/postgresql/bin/postgres; [postgres]||/usr/lib/postgresql/bin/postgres",
		Collection:            "render|/app/index.js|; v8::internal::Heap::CollectGarbage||/usr/bin/node; memset||/lib/libc.so.6",
		Compilation:           Compilation + "||; PhaseChaitin::Split||/usr/lib/jvm/lib/server/libjvm.so",
		Kernel:                "epoll_wait||/lib/libc.so.6; [kernel]||",
	} {
		p, stack := &Profile{sources: map[string]source{}}, Stack{Value: 1}
		for frame := range strings.SplitSeq(frames, "; ") {
			parts := strings.Split(frame, "|")
			stack.Functions = append(stack.Functions, p.learn(parts[0], parts[1], 1, parts[2]))
		}
		p.Stacks = []Stack{stack}
		if got := p.Owners(1)[0].Name; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAShortNameStillNamesItsPackage(t *testing.T) {
	for function, want := range map[string]string{
		"example.com/db/pool.(*Pool).Get":          "pool.(*Pool).Get",
		"github.com/redis/go-redis/v9.NewClient":   "go-redis/v9.NewClient",
		"gopkg.in/yaml%2ev3.Unmarshal":             "yaml.v3.Unmarshal",
		"math/rand/v2.N[example.com/units.Length]": "rand/v2.N[example.com/units.Length]",
		"v8.serialize": "v8.serialize",
	} {
		if got := ShortName(function); got != want {
			t.Errorf("%s is shortened to %s", function, got)
		}
	}
}
