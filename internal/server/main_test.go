package server

import (
	"testing"

	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }
