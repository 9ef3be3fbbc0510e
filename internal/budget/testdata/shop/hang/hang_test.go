package hang

import (
	"testing"
	"time"
)

func TestQuick(t *testing.T) { t.Parallel() }

func TestStuck(t *testing.T) { t.Parallel(); time.Sleep(time.Minute) }
