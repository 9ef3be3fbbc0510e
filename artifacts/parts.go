package artifacts

// Part is what a sample times. One that is not Whole has its operation's Seq, and its step's Name.
type Part uint8

// The parts.
const (
	Whole        Part = iota
	Step              // one request of a flow; the first runs from the operation's due time
	FirstMessage      // from the start of a stream's step to its first message
	Gap               // from one message of a stream to the next
	Extra             // an operation of a rare request, sent after the measurement so that a comparison has enough of them
	Pause             // time that is no latency; it is kept only as a span
)

// EnoughSamples is how many of a request give a round its median. One that would have fewer has that many of the part Extra.
const EnoughSamples = 10

// PauseSpan is the name of a Pause among the spans of [GeneratorService].
const PauseSpan = "pause"

var partFiles = [...]string{SamplesFile, "steps.csv", "first_messages.csv", "gaps.csv", "extra.csv", ""}

// File is where such samples are stored. A run has it only if it had one.
func (p Part) File() string { return partFiles[p] }

// WriteParts appends each sample to the file of its part.
func (w *Writer) WriteParts(samples []Sample) (err error) {
	for part := Step; part < Pause && err == nil; part++ {
		w.rows = w.rows[:0]
		for i := range samples {
			if samples[i].Part == part {
				w.rows = appendSample(w.rows, &samples[i])
			}
		}
		if len(w.rows) > 0 {
			err = w.writePart(part)
		}
	}
	return err
}

func (w *Writer) writePart(part Part) (err error) {
	if w.parts[part] == nil {
		w.parts[part], err = w.dir.Create(part.File())
		if err != nil {
			return err
		}
		w.rows = append([]byte(samplesHeader), w.rows...)
	}
	_, err = w.parts[part].Write(w.rows)
	return err
}

// AddParts counts samples in PartCounts.
func (r *Run) AddParts(samples []Sample) {
	if r.PartCounts == nil {
		r.PartCounts = map[string]int{}
	}
	for i := range samples {
		if file := samples[i].Part.File(); file != "" {
			r.PartCounts[file]++
		}
	}
}
