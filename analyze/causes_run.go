package analyze

// explain fills in why the run was slow.
func explain(_ *inquiry, r *Report) {
	if s := r.Spans; s != nil {
		r.Causes, r.Markers, r.Shift = append(r.Causes, s.Causes...), s.Markers, s.Shift
	}
}
