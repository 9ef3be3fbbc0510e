package causes

// poolByService tests all the links of each service as one, and likewise all its operations. A fault in a service
// shows on all of them, though each may have too few calls to tell. Those that tell by themselves are left out.
func (m *meter) poolByService(moves map[unit]*move) {
	type part struct {
		service string
		isLinks bool
	}
	pools := map[part][]*move{}
	for _, u := range m.units {
		if v := moves[u]; v != nil && v.sure == 0 {
			from, to := m.names.operations.values[u.op].Service, m.calleeOf(u).Service
			pools[part{from, to != ""}] = append(pools[part{from, to != ""}], v)
			if to != "" && to != from {
				pools[part{to, true}] = append(pools[part{to, true}], v)
			}
		}
	}
	for _, pool := range pools {
		var all move
		var weights float64
		for _, v := range pool {
			weight := 1 / (v.noise + v.drift)
			weights, all.rise = weights+weight, all.rise+weight*v.rise
			all.freedom, all.drift = all.freedom+v.freedom, v.drift
			for side := range all.calls {
				all.calls[side] += v.calls[side]
				all.stalled[side] += v.stalled[side]
			}
		}
		// The parts of one service drift together, so their number does not lessen that.
		all.rise, all.noise = all.rise/weights, max(0, 1/weights-all.drift/float64(len(pool)))
		for _, v := range pool {
			if len(pool) > 1 && v.leans() {
				v.sure = max(v.sure, all.sureOf(v.factor, len(pools)))
			}
		}
	}
}

// leans reports whether a move is a sign of a fault that is known from elsewhere.
func (v *move) leans() bool { return v.z() > sign || v.stalled[slow] > 1 && v.stalls() > sign/2 }
