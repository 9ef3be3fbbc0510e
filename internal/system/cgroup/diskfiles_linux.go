package cgroup

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"strconv"
	"strings"
	"syscall"
)

// A key is one figure of one disk, in a control file or a file of counters.
type key struct{ device, figure string }

// The figures of a cap, as v2 names them.
const (
	readBytes  = "rbps"
	writeBytes = "wbps"
	reads      = "riops"
	writes     = "wiops"
)

var v1RuleFiles = map[string]string{
	readBytes: "blkio.throttle.read_bps_device", writeBytes: "blkio.throttle.write_bps_device",
	reads: "blkio.throttle.read_iops_device", writes: "blkio.throttle.write_iops_device",
}

// rules is a disk cap as the kernel has it. What has no limit is absent.
type rules map[key]int64

func rulesOf(d Disk, devices []string) rules {
	r := rules{}
	for figure, rate := range map[string]int64{readBytes: d.Read, writeBytes: d.Write, reads: int64(d.IOPS), writes: int64(d.IOPS)} {
		for _, device := range devices {
			if rate > 0 {
				r[key{device, figure}] = rate
			}
		}
	}
	return r
}

func (r rules) tighten(by rules) {
	for k, rate := range by {
		if r[k] > rate {
			r[k] = rate
		}
	}
}

func (r rules) on(device string) rules {
	own := maps.Clone(r)
	maps.DeleteFunc(own, func(k key, _ int64) bool { return k.device != device })
	return own
}

// tightest is the lowest rate of each kind on any disk.
func (r rules) tightest() Disk {
	var read, write, iops bound[int64]
	bounds := map[string]*bound[int64]{readBytes: &read, writeBytes: &write, reads: &iops, writes: &iops}
	for k, rate := range r {
		bounds[k.figure].tighten(rate, "")
	}
	return Disk{Read: read.value, Write: write.value, IOPS: int(iops.value)}
}

// figures reads v2's "8:0 rbps=1 wbps=max", and leaves out what is no number.
func figures(content string) iter.Seq2[key, int64] {
	return func(yield func(key, int64) bool) {
		var device string
		for word := range strings.FieldsSeq(content) {
			figure, text, _ := strings.Cut(word, "=")
			if strings.Contains(figure, ":") {
				device = figure
			} else if n, err := strconv.ParseInt(text, 10, 64); err == nil && !yield(key{device, figure}, n) {
				return
			}
		}
	}
}

func (s Site) readRules(dir string) (rules, error) {
	if s.V2 {
		content, err := read(dir, "io.max")
		return maps.Collect(figures(content)), err
	}
	r := rules{}
	for figure, file := range v1RuleFiles {
		content, err := read(dir, file)
		if err != nil {
			return nil, err
		}
		maps.Insert(r, figures(strings.ReplaceAll(content, " ", " "+figure+"=")))
	}
	return r, nil
}

// writeRule takes a zero for no limit.
func (s Site) writeRule(dir string, k key, rate int64) error {
	switch {
	case !s.V2:
		return write(dir, v1RuleFiles[k.figure], fmt.Sprintf("%s %d", k.device, rate))
	case rate == 0:
		return write(dir, "io.max", fmt.Sprintf("%s %s=max", k.device, k.figure))
	}
	return write(dir, "io.max", fmt.Sprintf("%s %s=%d", k.device, k.figure, rate))
}

func (s Site) writeRules(r rules) error {
	for k, rate := range r {
		// A disk may have been unplugged. If it is still there, the reading back finds its rule missing.
		if err := s.writeRule(s.ioDir(), k, rate); err != nil && !errors.Is(err, syscall.ENODEV) {
			return fmt.Errorf("capping disk %s: %w", k.device, err)
		}
	}
	return nil
}

// liftRules does nothing in a group that has none, or no io controller.
func (s Site) liftRules(dir string) {
	r, _ := s.readRules(dir)
	for k := range r {
		_ = s.writeRule(dir, k, 0) // it only saves time
	}
}

// diskSources are the files that count what passes through the io controller.
func (s Site) diskSources() []source {
	total := busiest{last: map[key]int64{}, total: map[string]int64{}}
	parser := func(spelling ...string) func([]byte, *Counters) {
		asV2 := strings.NewReplacer(spelling...)
		return func(b []byte, c *Counters) {
			total.add(asV2.Replace(string(b)))
			c.Disk.Read, c.Disk.Written = total.total["rbytes"], total.total["wbytes"]
			c.Disk.Reads, c.Disk.Writes = total.total["rios"], total.total["wios"]
		}
	}
	if s.V2 {
		return []source{{dir: s.Unified, file: "io.stat", optional: true, parse: parser()}}
	}
	return []source{
		{dir: s.Blkio, file: "blkio.throttle.io_service_bytes", parse: parser("Read ", "rbytes=", "Write ", "wbytes=")},
		{dir: s.Blkio, file: "blkio.throttle.io_serviced", parse: parser("Read ", "rios=", "Write ", "wios=")},
	}
}

// busiest adds up the most that any one disk did between two readings. A sum over the
// disks would count a write twice, on a volume and on the disk beneath it.
type busiest struct {
	last  map[key]int64
	total map[string]int64
}

func (b busiest) add(content string) {
	most := map[string]int64{}
	for k, n := range figures(content) {
		most[k.figure] = max(most[k.figure], n-b.last[k])
		b.last[k] = n
	}
	for figure, n := range most {
		b.total[figure] += n
	}
}
