package pay

import (
	"testing"
	"time"
)

func TestRound(*testing.T) { time.Sleep(100 * time.Millisecond) }

func TestSystemCharge(*testing.T) { time.Sleep(500 * time.Millisecond) }
