package broken

import "testing"

func TestDoesNotCompile(*testing.T) { missing() }
