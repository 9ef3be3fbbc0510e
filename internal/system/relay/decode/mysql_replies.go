package decode

import (
	"encoding/binary"

	"github.com/perfcage/perfcage/internal/system/relay/names"
)

// The first bytes of replies.
const (
	replyOK    = 0x00
	replyFile  = 0xfb
	replyEOF   = 0xfe
	replyError = 0xff
)

// The flags of a session's status.
const (
	statusMoreResults        = 1 << 3
	statusCursorExists       = 1 << 6
	statusNoBackslashEscapes = 1 << 9
	statusANSIQuotes         = 1 << 15 // MariaDB's
)

func (d *mysql) replies() {
	d.dialect = names.Dialect{MySQL: true, Backslashes: true, DoubleQuotes: true}
	d.readGreeting()
	ok := d.authenticate()
	d.endLogIn(d.out.now, !ok)
	for d.capabilities&capCompress == 0 {
		d.out.begin()
		r := d.queue[0]
		switch r.kind {
		case comQuery, comExecute:
			ok = d.results()
		case comPrepare:
			d.prepare()
		case comFetch, comFieldList:
			d.rows()
		case comChangeUser:
			d.authenticate()
		default:
			d.packet()
		}
		r.Failed = !ok
		d.finish(d.dequeue())
	}
}

// packet reads the next, passing over MariaDB's reports of progress. An empty one, or a row long enough to begin as
// an EOF does, is returned as a row that begins otherwise.
func (d *mysql) packet() packet {
	for {
		p, length, _ := readPacket(&d.out, 32)
		if length == 0 || length == maxPacket {
			return packet{1}
		}
		if p[0] != replyError || p[1] != 0xff || p[2] != 0xff {
			return p
		}
	}
}

func (d *mysql) authenticate() (ok bool) {
	for {
		switch p := d.packet(); p[0] {
		case replyOK:
			d.status(p)
			return true
		case replyError:
			return false
		}
	}
}

// status reads that of an OK or EOF packet, and notes how the session now quotes.
func (d *mysql) status(p packet) uint16 {
	if p.next(1)[0] == replyEOF && d.capabilities&capDeprecateEOF == 0 {
		p.next(2)
	} else {
		p.integer()
		p.integer()
	}
	status := binary.LittleEndian.Uint16(p)
	d.dialect.Backslashes, d.dialect.DoubleQuotes = status&statusNoBackslashEscapes == 0, status&statusANSIQuotes == 0
	return status
}

func (d *mysql) results() (ok bool) {
	for {
		status := uint16(statusMoreResults)
		switch p := d.packet(); p[0] {
		case replyError:
			return false
		case replyFile:
			d.uploading = true
		case replyOK:
			status = d.status(p)
		default:
			if status, ok = d.resultSet(p); !ok {
				return false
			}
		}
		if status&statusMoreResults == 0 {
			return true
		}
	}
}

func (d *mysql) resultSet(p packet) (status uint16, ok bool) {
	columns := p.integer()
	if d.capabilities&(capCacheMetadata|capOptionalMetadata) != 0 && len(p) > 0 && p[0] == 0 {
		columns = 0
	}
	if status = d.definitions(columns); status&statusCursorExists != 0 {
		return status, true
	}
	return d.rows()
}

// definitions passes over those of columns or parameters, and returns the status after them, if there is one.
func (d *mysql) definitions(n int) uint16 {
	for range n {
		d.packet()
	}
	if d.capabilities&capDeprecateEOF != 0 {
		return 0
	}
	p := d.packet()
	need(p[0] == replyEOF)
	return d.status(p)
}

func (d *mysql) rows() (status uint16, ok bool) {
	for {
		switch p := d.packet(); p[0] {
		case replyEOF:
			return d.status(p), true
		case replyError:
			return 0, false
		}
	}
}

func (d *mysql) prepare() {
	s, p := d.preparing[0], d.packet()
	if d.preparing = d.preparing[1:]; p[0] != replyOK {
		return
	}
	d.statements.put(binary.LittleEndian.Uint32(p[1:]), s)
	if d.capabilities&capOptionalMetadata != 0 && len(p) > 12 && p[12] == 0 {
		return
	}
	for _, n := range [...]uint16{binary.LittleEndian.Uint16(p[7:]), binary.LittleEndian.Uint16(p[5:])} {
		if n > 0 {
			d.definitions(int(n))
		}
	}
}
