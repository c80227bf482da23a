package cli

import (
	"context"
	"log/slog"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// limitMemory suits the garbage collector to a server, as far as GOGC and
// GOMEMLIMIT leave that open. It returns the limit on memory, or 0.
func limitMemory(ctx context.Context, log *slog.Logger) int64 {
	if os.Getenv("GOGC") == "" {
		paceCollector(ctx)
	}
	limit, err := memlimit.Set(memlimit.WithRatio(0.8)) // of the container's
	if err != nil {
		log.Debug("the container's memory limit is not known", "error", err)
	}
	if limit == math.MaxInt64 {
		return 0
	}
	log.Info("memory is limited", "MiB", limit>>20)
	return limit
}

// paceCollector lets garbage grow to 32 MiB or a quarter of the live heap, and
// looks again after each collection. Go's own rule would double a heap that a
// burst of large requests has filled, and collect a small one needlessly often.
func paceCollector(ctx context.Context) {
	if ctx.Err() != nil {
		debug.SetGCPercent(100)
		return
	}
	const slack, leastHeap = 32 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(25, int(100*slack/max(leastHeap, live[0].Value.Uint64()))))
	runtime.AddCleanup(new([32]byte), paceCollector, ctx)
}
