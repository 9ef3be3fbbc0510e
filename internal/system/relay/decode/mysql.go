package decode

import (
	"bytes"
	"encoding/binary"

	"github.com/perfcage/perfcage/internal/system/relay/names"
)

// mysqlGreeting follows the low byte of the first packet's length: the rest of that, number 0, and version 10.
const mysqlGreeting = "\x00\x00\x00\x0a"

// Capabilities. MariaDB's own are the upper half, and are sent only by those that do not claim to be MySQL.
const (
	capMySQL            = 1 << 0
	capCompress         = 1<<5 | 1<<26
	capSSL              = 1 << 11
	capDeprecateEOF     = 1 << 24
	capOptionalMetadata = 1 << 25
	capQueryAttributes  = 1 << 27
	capCacheMetadata    = 1 << 36
)

// Commands, which are also the kinds of request.
const (
	comQuit            = 0x01
	comQuery           = 0x03
	comFieldList       = 0x04
	comChangeUser      = 0x11
	comBinlogDump      = 0x12
	comPrepare         = 0x16
	comExecute         = 0x17
	comSendLongData    = 0x18
	comClose           = 0x19
	comFetch           = 0x1c
	comBinlogDumpGTID  = 0x1e
	comResetConnection = 0x1f
	comBulkExecute     = 0xfa
)

const (
	maxPacket    = 1<<24 - 1 // a packet of this length is continued in the next
	lastPrepared = 1<<32 - 1 // MariaDB's number for a statement whose own has not yet been told
)

// mysql decodes the protocol of MySQL and MariaDB.
type mysql struct {
	*Conn
	capabilities uint64 // the server's, and then those that both have
	dialect      names.Dialect
	statements   prepared[uint32]
	preparing    []statement // one for each comPrepare in the queue
	last         statement
	uploading    bool // the caller is sending a file, whose packets' numbers wrap round to 0
}

// A packet is the start of a payload. Its methods consume it, and panic if it is too short.
type packet []byte

func (p *packet) next(n int) []byte {
	b := (*p)[:n:len(*p)]
	*p = (*p)[n:]
	return b
}

// integer reads a length-encoded one.
func (p *packet) integer() int {
	var value [8]byte
	switch first := p.next(1)[0]; first {
	case 0xfc, 0xfd:
		copy(value[:], p.next(int(first)-0xfa))
	case 0xfe:
		copy(value[:], p.next(8))
	default:
		value[0] = first
	}
	return int(binary.LittleEndian.Uint64(value[:]))
}

// readPacket reads a packet with those that continue it, and returns the length and number of the first.
func readPacket(s *stream, keep int) (p packet, length int, number byte) {
	s.begin()
	head := binary.LittleEndian.Uint32(s.read(4, 4))
	length, number = int(head&maxPacket), byte(head>>24)
	p = s.read(length, keep)
	for more := length; more == maxPacket; s.skip(more) {
		more = int(binary.LittleEndian.Uint32(s.read(4, 4)) & maxPacket)
	}
	return p, length, number
}

func (d *mysql) requests() {
	response, _, _ := readPacket(&d.in, 32)
	d.capabilities &= uint64(binary.LittleEndian.Uint32(response)) | uint64(binary.LittleEndian.Uint32(response[28:]))<<32
	if d.capabilities&capSSL != 0 {
		d.protocol = TLS
		d.endLogIn(d.in.now, false)
		return
	}
	for {
		switch p, length, number := readPacket(&d.in, maxStatement); {
		case number == 0 && !d.uploading:
			d.command(p[0], p[1:])
		case !d.loggingIn:
			d.uploading = d.uploading && length > 0
			if n := d.in.take(); len(d.queue) > 0 {
				d.queue[0].Sent += n
			}
		}
	}
}

func (d *mysql) command(command byte, p packet) {
	switch command {
	case comQuery:
		d.execute(d.query(p), command)
	case comPrepare:
		d.enqueue("", command)
		d.last = d.statement(p, d.dialect)
		d.preparing = append(d.preparing, d.last)
	case comExecute, comBulkExecute:
		if id := binary.LittleEndian.Uint32(p); id == lastPrepared {
			d.execute(d.last, comExecute)
		} else {
			d.execute(d.statements.get(id), comExecute)
		}
	case comSendLongData: // it has no reply, and its bytes count towards the execution
	case comClose:
		delete(d.statements, binary.LittleEndian.Uint32(p))
		d.in.take()
	case comQuit:
		d.in.take()
	case comResetConnection, comChangeUser:
		clear(d.statements)
		d.enqueue("", command)
	default:
		need(command != comBinlogDump && command != comBinlogDumpGTID)
		d.enqueue("", command)
	}
}

// mysqlSizes has the sizes of the types that have one. Any other value begins with its length.
var mysqlSizes = map[byte]int{0x01: 1, 0x02: 2, 0x03: 4, 0x04: 4, 0x05: 8, 0x06: 0, 0x08: 8, 0x09: 4, 0x0d: 2}

// query names the statement that follows any attributes.
func (d *mysql) query(p packet) statement {
	if d.capabilities&capQueryAttributes == 0 {
		return d.statement(p, d.dialect)
	}
	count, _ := p.integer(), p.integer()
	if count > 0 {
		nulls := p.next((count+7)/8 + 1) // and a byte that says that the types follow
		var types []byte
		for i := range count {
			if kind := p.next(2)[0]; nulls[i/8]>>(i%8)&1 == 0 {
				types = append(types, kind)
			}
			p.next(p.integer())
		}
		for _, kind := range types {
			size, fixed := mysqlSizes[kind]
			if !fixed {
				size = p.integer()
			}
			p.next(size)
		}
	}
	return d.statement(p, d.dialect)
}

func (d *mysql) readGreeting() {
	p, _, _ := readPacket(&d.out, 256)
	p.next(bytes.IndexByte(p, 0) + 1 + 4 + 8 + 1) // the versions, the connection's id, a salt and a filler
	d.capabilities = uint64(binary.LittleEndian.Uint16(p)) | uint64(binary.LittleEndian.Uint16(p[5:]))<<16
	if d.capabilities&capMySQL == 0 {
		d.capabilities |= uint64(binary.LittleEndian.Uint32(p[14:])) << 32
	}
}
