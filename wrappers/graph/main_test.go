package graph_test

import (
	"testing"

	"github.com/cudagen/cudagen/wrappers/internal/gputest"
)

func TestMain(m *testing.M) { gputest.Main(m) }
