package routing

import "testing"

func TestBalanceBeatsPeakEWMA(t *testing.T) {
	for _, s := range Scenarios() {
		if s.Clients > 1 {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			s.Seconds = 200
			if s.Heals {
				s.Seconds = troubleEnd + 80
			}
			ours, rival := play(t, s, 0), play(t, s, 1)
			if ours.Mean >= rival.Mean {
				t.Errorf("the mean is %.0f ms, against %.0f", ours.Mean, rival.Mean)
			}
			if ours.Failures > rival.Failures && s.Name != "flaky" { // whose failures no router can change
				t.Errorf("%v calls fail, against %v", ours.Failures, rival.Failures)
			}
			if s.Heals && *ours.Recovery > 60 {
				t.Errorf("the healed backend is back after %v s", *ours.Recovery)
			}
		})
	}
}

func TestAFleetDoesNotHerd(t *testing.T) {
	for _, s := range Scenarios() {
		if s.Clients == 1 {
			continue
		}
		s.Seconds = s.joins + 40
		ours, best := play(t, s, 0).Mean, min(play(t, s, 1).Mean, play(t, s, 4).Mean)
		if ours > 1.1*best {
			t.Errorf("%s: the mean is %.0f ms, against %.0f for the better of peak-EWMA and random choice", s.Name, ours, best)
		}
	}
}

func TestAQuietClientTakesABackendBackToo(t *testing.T) {
	for _, s := range Scenarios() {
		s.Rate = 5
		if s.Heals {
			if seconds := *play(t, s, 0).Recovery; seconds > 60 {
				t.Errorf("%s: the healed backend is back after %v s", s.Name, seconds)
			}
		}
	}
}

func TestRoundRobinMeetsTheMeanOfTheMeans(t *testing.T) {
	if r := play(t, Scenarios()[0], 3); r.Mean < 870 || r.Mean > 890 || r.Failures > 0 || r.Recovery != nil {
		t.Errorf("got %+v, want 880 ms", r)
	}
	// A fifth of the calls of two minutes.
	if r := play(t, Scenarios()[1], 3); r.Failures < 1150 || r.Failures > 1250 || *r.Recovery != 5 {
		t.Errorf("got %+v, want 1,200 failures", r)
	}
}

func play(t *testing.T, s Scenario, router int) Result {
	t.Helper()
	result, err := s.Play(t.Context(), Routers()[router], 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
