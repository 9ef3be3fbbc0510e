package spans

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"sync/atomic"
)

const (
	maxWholeLen      = 16 << 10 // bytes of a value in a span that is read whole
	maxEventLen      = 64 << 10
	maxEventsPerSpan = 128
	detailOverhead   = 64 // bytes that numbering a detail takes
)

// Each of these has memory of its own, so that routine events cannot crowd out a failure's.
const (
	forMessages = iota
	forFailedEvents
	forEvents
	forWholeSpans
	forLinks
)

var detailBudgets = [...]int64{
	forMessages:     16 << 20,
	forFailedEvents: 8 << 20,
	forEvents:       8 << 20,
	forWholeSpans:   256 << 20,
	forLinks:        128 << 20,
}

// detailSet is a dictionary's details.
type detailSet struct {
	details   []string
	detailIDs map[string]AttrID
	dropped   atomic.Bool // a span had more than one may keep
	spent     [len(detailBudgets)]atomic.Int64

	wholeAll   bool
	wholeTrace string // as Options.Trace, in lower case
	wholeID    traceID
}

func (d *detailSet) full(budget int) bool { return d.spent[budget].Load() >= detailBudgets[budget] }

func (d *detailSet) keepsWhole() bool { return d.wholeAll || d.wholeTrace != "" }

// isWhole errs on the side of yes: a Jaeger span may learn its trace only later.
func (d *detailSet) isWhole(id traceID) bool {
	if d.wholeAll || d.wholeTrace == "" {
		return d.wholeAll
	}
	var raw [16]byte
	var digits [32]byte
	binary.BigEndian.PutUint64(raw[:], id.hi)
	binary.BigEndian.PutUint64(raw[8:], id.lo)
	hex.Encode(digits[:], raw[:])
	text := string(digits[:])
	return id == d.wholeID || id == traceID{} || id.hi == 0 && id.lo == d.wholeID.lo || id.lo == decimalID(d.wholeTrace) ||
		strings.HasPrefix(text, d.wholeTrace) || strings.HasSuffix(text, d.wholeTrace) ||
		strings.HasPrefix(strings.TrimLeft(text, "0"), d.wholeTrace)
}

// detail appends the number of a detail to list, unless its budget is spent.
func (in *interner) detail(list []AttrID, b []byte, budget int) []AttrID {
	d := in.dict
	if b[0] == eventDetail && d.full(budget) {
		return list
	}
	if id, ok := in.details.get(b, nil); ok {
		return append(list, AttrID(id))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	id, ok := d.detailIDs[string(b)]
	if ok {
		in.details.put(b, nil, uint32(id)) // only what repeats is worth remembering
		return append(list, id)
	}
	if d.full(budget) {
		return list
	}
	id, text := detailBit|AttrID(len(d.details)), string(b)
	d.details, d.detailIDs[text] = append(d.details, text), id
	d.spent[budget].Add(int64(len(b) + detailOverhead))
	return append(list, id)
}

// hold appends to list a detail whose worth is not known until its span has been read.
func (in *interner) hold(list []AttrID, kind byte, texts ...[]byte) []AttrID {
	b := in.begin(kind)
	for _, text := range texts {
		b = appendText(b, text, in.valueLimit())
	}
	return in.end(list, b)
}

// begin returns the buffer for the next detail, which end takes back.
func (in *interner) begin(kind byte) []byte {
	if len(in.held) < cap(in.held) {
		return append(in.held[:len(in.held)+1][len(in.held)][:0], kind)
	}
	return []byte{kind}
}

func (in *interner) end(list []AttrID, b []byte) []AttrID {
	if len(in.held) >= maxAttrsPerSpan {
		in.dict.dropped.Store(true)
		return list
	}
	in.held = append(in.held, b)
	return append(list, detailBit|AttrID(len(in.held)-1))
}

// release drops the held details after the first n.
func (in *interner) release(n int) { in.held = in.held[:min(n, len(in.held))] }

func (in *interner) valueLimit() int {
	if in.dict.keepsWhole() {
		return maxWholeLen
	}
	return MaxValueLen
}

// settle appends a span's list to out, with what is worth keeping of its held details last.
func (in *interner) settle(out, list []AttrID, r *row) []AttrID {
	for _, id := range list {
		if id&detailBit == 0 {
			out = append(out, id)
		}
	}
	failed := r.flags&Failed != 0
	whole := in.dict.isWhole(r.trace)
	budget := forEvents
	if whole {
		budget = forWholeSpans
	} else if failed {
		budget = forFailedEvents
	}
	var message []byte
	events := 0
	for _, id := range list {
		if id&detailBit == 0 {
			continue
		}
		switch b := in.held[id&^detailBit]; {
		case b[0] <= lastMessage:
			if failed && (message == nil || b[0] < message[0]) {
				message = b
			}
		case b[0] == eventDetail && (whole || events < maxEventsPerSpan):
			// As an offset, the time stays right when pauses are cut.
			if at := int64(binary.LittleEndian.Uint64(b[1:])); at != 0 {
				binary.LittleEndian.PutUint64(b[1:], uint64(at-r.start))
			}
			out, events = in.detail(out, b, budget), events+1
		case b[0] == eventDetail:
			in.dict.dropped.Store(true)
		case b[0] == linkDetail && follows(b, r):
			r.flags |= Detached
		case b[0] == linkDetail:
			out = in.detail(out, b, forLinks)
		case b[0] == wholeAttribute && whole:
			out = in.detail(out, b, budget)
		}
	}
	if message != nil && whole && !in.dict.full(budget) {
		return in.detail(out, message, budget)
	} else if message != nil {
		return in.detail(out, message, forMessages)
	}
	return out
}

func (p *parser) keepMessage(kind byte, text []byte) {
	if !p.flat && len(text) > 0 {
		p.attrs = p.in.hold(p.attrs, kind, text)
	}
}
