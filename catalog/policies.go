package catalog

// entries is the policy table. A row is all that the command line, the
// service and the conformance suite need to know of a policy.
var entries = []entry{
	defaultEntry,
	uniformEntry,
	epsilonGreedyEntry,
	linUCBEntry,
	linTSEntry,
	adaOFULEntry,
	ofulEntry,
	weightedOFULEntry,
	tofuEntry,
	heavyOFULEntry,
	hvtUCBEntry,
	catoniOFULEntry,
	catoniOFULCandidatesEntry,
	vacbEntry,
	vacbCandidatesEntry,
}
