package profiles

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// folded builds a profile from "outer;inner" stacks and their counts of 10 ms samples.
func folded(kind string, stacks map[string]int64) *Profile {
	p := &Profile{Process: "api", Kind: kind, Period: 10e6}
	for stack, samples := range stacks {
		p.Stacks = append(p.Stacks, Stack{Functions: strings.Split(stack, ";"), Value: samples * p.Period})
		p.Total += samples * p.Period
	}
	return p
}

func TestTopChargesTheRightFunction(t *testing.T) {
	cpu := folded(CPU, map[string]int64{"main.walk;main.walk": 2, "main.walk;shop/auth.Hash;crypto/sha256.block": 5})
	lock := folded(Mutex, map[string]int64{"main.save;sync.(*Mutex).Unlock;internal/sync.(*Mutex).Unlock": 1})
	for name, c := range map[string]struct{ got, want []Function }{
		"leaves, with recursion counted once": {cpu.Top(5), []Function{{Name: "crypto/sha256.block", Flat: 50e6, Cum: 50e6}, {Name: "main.walk", Flat: 20e6, Cum: 70e6}}},
		"the standard library's caller":       {cpu.Owners(1), []Function{{Name: "shop/auth.Hash", Flat: 50e6, Cum: 50e6}}},
		"the lock's user":                     {lock.Top(1), []Function{{Name: "main.save", Flat: 10e6, Cum: 10e6}}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestFlameKeepsTheWidestFramesAndTheTotal(t *testing.T) {
	stacks := map[string]int64{"main.a;main.hot": 500}
	for i := range 500 {
		stacks[fmt.Sprintf("main.b;main.f%d", i)] = 1
	}
	root := folded(CPU, stacks).Flame(10)
	a, b := root.Children[0], root.Children[1]
	if root.Value != 10e9 || a.Children[0].Name != "main.hot" || b.Value != 5e9 || len(b.Children) != 6 {
		t.Errorf("root %+v, children %+v and %+v", root, a, b)
	}
}

func TestCompareIsPerOperationAndKnowsNoise(t *testing.T) {
	base := Set{[]*Profile{folded(CPU, map[string]int64{"main.same": 1000, "main.grew": 50})}, 2000}
	head := Set{[]*Profile{folded(CPU, map[string]int64{"main.same": 530, "main.grew": 100})}, 1000}
	d := Compare("api", base, head, 10, nil)
	want := []Growth{{Name: "main.grew", Base: 0.25e6, Head: 1e6, Clear: true, Likely: true}, {Name: "main.same", Base: 5e6, Head: 5.3e6, Clear: false, Likely: false}}
	if !reflect.DeepEqual(d.Functions, want) || d.Flame.Base != 5.25e6 || d.Flame.Value != 6.3e6 {
		t.Errorf("got %+v and %+v", d.Functions, d.Flame)
	}
}

func TestDamagedFileCostsAWarning(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "api.cpu.pb.gz"), []byte("\x1f\x8b\x08"), 0o600); err != nil {
		t.Fatal(err)
	}
	if read, warnings := ReadDir(dir); read != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "api.cpu.pb.gz") {
		t.Errorf("read %v, warnings %q", read, warnings)
	}
	if read, warnings := ReadDir(filepath.Join(dir, "absent")); read != nil || warnings != nil {
		t.Errorf("absent folder: read %v, warnings %q", read, warnings)
	}
}
