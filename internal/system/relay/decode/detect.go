package decode

func (c *Conn) readCaller() { c.in.begin() }
func (c *Conn) readCallee() { c.out.begin() }
