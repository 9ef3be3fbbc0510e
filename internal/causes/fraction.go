package causes

// fraction is how much of a whole a part accounts for, from 0 to 1. Parts and wholes are often
// estimated apart, or are differences, so either may be negative and the part may be the larger.
func fraction(part, whole float64) float64 {
	switch {
	case !(part > 0 && whole > 0):
		return 0
	case part >= whole:
		return 1
	}
	return part / whole
}
