package spans

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	serviceKey     = "service.name"
	unknownService = "unknown_service"

	noAttr = ^AttrID(0)
)

// A resource is what produced a span.
type resource struct {
	service uint32 // into dictionary.names
	attrs   []AttrID
}

// A dictionary numbers the strings of one reading, for all its goroutines. The numbers depend on
// which goroutine came first, so finish renumbers whatever the store shows.
type dictionary struct {
	mu          sync.Mutex
	names       []string // of spans, services and Jaeger processes; 0 is "", 1 is unknownService
	nameIDs     map[string]uint32
	attrs       []Attribute
	keys        map[string]*keyValues
	tooManyKeys bool
	resources   []resource // 0 stands for none
	resourceIDs map[string]uint32
	textIDs     map[traceID]string
}

type keyValues struct {
	key    string
	values map[string]AttrID
	pinned map[string]AttrID // kept even if the key is id-like
	idLike bool
}

func newDictionary(pinned []Attribute) *dictionary {
	d := &dictionary{
		names:       []string{"", unknownService},
		nameIDs:     map[string]uint32{"": 0, unknownService: 1},
		keys:        map[string]*keyValues{},
		resources:   []resource{{service: 1}},
		resourceIDs: map[string]uint32{},
		textIDs:     map[traceID]string{},
	}
	for _, a := range pinned {
		id, _ := d.attr([]byte(a.Key), []byte(a.Value))
		if k := d.keys[Shorten(a.Key)]; id != noAttr {
			if k.pinned == nil {
				k.pinned = map[string]AttrID{}
			}
			k.pinned[Shorten(a.Value)] = id
		}
	}
	return d
}

// Shorten returns an attribute's key or value as a store keeps it.
func Shorten(s string) string {
	if len(s) > MaxValueLen {
		n := MaxValueLen
		for n > MaxValueLen-utf8.UTFMax && !utf8.RuneStart(s[n]) {
			n--
		}
		s = s[:n] + "…"
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// head returns as much of b as Shorten looks at.
func head(b []byte) []byte { return b[:min(len(b), MaxValueLen+1)] }

func (d *dictionary) name(b []byte) (uint32, error) {
	if len(b) > MaxName {
		return 0, errNameLength
	}
	s := strings.ToValidUTF8(string(b), "\uFFFD")
	d.mu.Lock()
	defer d.mu.Unlock()
	id, ok := d.nameIDs[s]
	if !ok {
		// Each operation brings at most a name and a service. finish counts exactly; this ends a
		// hopeless reading early.
		if len(d.names) > 2*MaxOperations+2 {
			return 0, errOperations
		}
		id = uint32(len(d.names))
		d.names = append(d.names, s)
		d.nameIDs[s] = id
	}
	return id, nil
}

// attr numbers a key and value, or returns noAttr. closed says that no value of this key will get
// a number any more.
func (d *dictionary) attr(rawKey, rawValue []byte) (id AttrID, closed bool) {
	key, value := Shorten(string(head(rawKey))), Shorten(string(head(rawValue)))
	d.mu.Lock()
	defer d.mu.Unlock()
	k := d.keys[key]
	if k == nil {
		if len(d.keys) >= MaxKeys {
			d.tooManyKeys = true
			return noAttr, true
		}
		k = &keyValues{key: key, values: map[string]AttrID{}}
		d.keys[key] = k
	}
	if id, ok := k.pinned[value]; ok {
		return id, false
	}
	if id, ok := k.values[value]; ok {
		return id, false
	}
	if len(k.values) >= MaxValues {
		k.idLike, k.values = true, nil
	}
	if k.idLike {
		return noAttr, k.pinned == nil
	}
	id = AttrID(len(d.attrs))
	d.attrs = append(d.attrs, Attribute{k.key, value})
	k.values[value] = id
	return id, false
}

func (d *dictionary) resource(key []byte, service uint32, attrs []AttrID) uint32 {
	d.mu.Lock()
	defer d.mu.Unlock()
	id, ok := d.resourceIDs[string(key)]
	if !ok {
		id = uint32(len(d.resources))
		d.resources = append(d.resources, resource{service, append([]AttrID(nil), attrs...)})
		d.resourceIDs[string(key)] = id
	}
	return id
}

func (d *dictionary) textID(id traceID, text []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, ok := d.textIDs[id]; !ok {
		d.textIDs[id] = Shorten(string(head(text)))
	}
}

// An interner is one goroutine's view of a dictionary: it remembers answers, so that the lock is
// taken only for what is new.
type interner struct {
	dict      *dictionary
	names     map[string]uint32
	attrs     map[string]AttrID
	closed    map[string]bool
	resources map[string]uint32
	key       []byte
	err       error // a limit that was passed
}

func newInterner(d *dictionary) *interner {
	return &interner{dict: d, names: map[string]uint32{}, attrs: map[string]AttrID{}, closed: map[string]bool{}, resources: map[string]uint32{}}
}

// remember adds to a cache, emptying it first if it has grown large.
func remember[V any](cache map[string]V, key []byte, v V) {
	if len(cache) >= 1<<16 {
		clear(cache)
	}
	cache[string(key)] = v
}

func (in *interner) name(b []byte) uint32 {
	id, ok := in.names[string(b)]
	if !ok {
		var err error
		if id, err = in.dict.name(b); err != nil {
			in.err = err
			return 0
		}
		remember(in.names, b, id)
	}
	return id
}

// attr appends the id of an attribute to list, unless it is one that is not kept.
func (in *interner) attr(list []AttrID, key, value []byte) []AttrID {
	key, value = head(key), head(value)
	in.key = append(append(append(in.key[:0], byte(len(key)), byte(len(key)>>8)), key...), value...)
	id, ok := in.attrs[string(in.key)]
	if !ok {
		if in.closed[string(key)] {
			return list
		}
		var closed bool
		if id, closed = in.dict.attr(key, value); closed {
			remember(in.closed, key, true)
		}
		if id == noAttr {
			return list
		}
		remember(in.attrs, in.key, id)
	}
	return append(list, id)
}

func (in *interner) resource(service []byte, attrs []AttrID) uint32 {
	name := uint32(1)
	if len(service) > 0 {
		name = in.name(service)
	}
	in.key = binary.LittleEndian.AppendUint32(in.key[:0], name)
	for _, a := range attrs {
		in.key = binary.LittleEndian.AppendUint32(in.key, uint32(a))
	}
	id, ok := in.resources[string(in.key)]
	if !ok {
		id = in.dict.resource(in.key, name, attrs)
		remember(in.resources, in.key, id)
	}
	return id
}
