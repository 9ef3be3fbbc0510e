package stats

// Interval is an estimate of a shift. Low and High are infinite when there are too few
// differences to bound it.
type Interval struct{ Estimate, Low, High float64 }

// FalseAlarms bounds the chance, over all the looks of one comparison, that the interval of
// identical versions lies wholly above zero; and the same for below.
const FalseAlarms = 0.01

// MostRounds ends a comparison that no budget has.
const MostRounds = 250

// LeastRounds is how many a default budget stretches to.
const LeastRounds = 7

// Direction is what an interval says against a tolerance.
type Direction int

// The directions.
const (
	Unclear Direction = iota
	Up                // the interval excludes zero, and the estimate passes the tolerance
	Down              // the mirror of that
	Within            // the interval lies inside the tolerance
)

// Direction reads the interval against a tolerance on the same scale.
func (i Interval) Direction(tolerance float64) Direction {
	switch {
	case i.Low > 0 && i.Estimate > tolerance:
		return Up
	case i.High < 0 && i.Estimate < -tolerance:
		return Down
	case i.Low >= -tolerance && i.High <= tolerance:
		return Within
	}
	return Unclear
}
