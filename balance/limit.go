package balance

// Seconds between trials of a limit.
const (
	shortestWait = 0.25
	newLimitWait = 1
	longestWait  = 45
)

// limit is the number of calls in flight past which a backend seems to fail.
// Any failure sets one. Single calls then try it, ever more seldom while they
// fail, and each success raises it twice as far as the last. So the limit that
// a chance failure sets is soon gone. The zero value is no limit.
type limit struct {
	calls     int
	since     float64 // when it last changed
	raise     int
	wait      float64
	nextTrial float64
}

func (l *limit) excludes(load int) bool { return l.calls > 0 && load >= l.calls }

// refuses reports whether a call at this load would be past the limit, and no
// trial is due.
func (l *limit) refuses(load int, now float64) bool {
	return l.excludes(load) && (now < l.nextTrial || load > l.calls)
}

func (l *limit) start(load int, now float64) {
	if l.excludes(load) {
		l.nextTrial = now + longestWait // or sooner, once the trial has ended
	}
}

func (l *limit) succeed(load int, started float64) {
	switch {
	case !l.excludes(load) || started < l.since:
	case l.raise >= l.calls:
		*l = limit{}
	default:
		l.calls, l.raise, l.wait, l.nextTrial = load+l.raise, 2*l.raise, l.wait/2, 0
	}
}

func (l *limit) fail(load int, now float64) {
	switch {
	case load == 0:
		return
	case l.excludes(load):
		l.wait = min(max(8*l.wait, newLimitWait), longestWait)
		l.nextTrial = now + l.wait
	default:
		l.calls, l.since, l.wait = load, now, min(max(2*l.wait, shortestWait), longestWait)
		l.nextTrial = now + min(l.wait, newLimitWait)
	}
	l.raise = 1
}
