// Package catoni implements the four algorithms of Ye, Jin, Agarwal and Zhang,
// "Catoni Contextual Bandits are Robust to Heavy-tailed Rewards" (2025).
//
// Each takes a [Class] of candidates for the mean reward, keeps those that the
// rewards have not ruled out, and plays by what is left. Candidates are compared
// by Catoni's mean of their excess loss, so the cost of a rare huge reward grows
// only with its logarithm. [OFUL] weighs each reward by its variance, which it
// measures if none is given; [VACB] never needs one.
//
// A policy keeps every outcome. Equation numbers are the paper's.
// docs/research/papers.md lists the constants and every departure from it.
package catoni
