"""VARA learns to cross Gymnasium's frozen lake, when reaching the goal pays a heavy-tailed reward whose mean is 1."""

import random
import statistics

import gymnasium

import ballast

luck = random.Random(1)
lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
lake = gymnasium.wrappers.TransformReward(lake, lambda reward: float(reward) * 0.6 * luck.paretovariate(2.5))

with ballast.mdp.Agent(lake, steps=6, seed=1) as agent:
    for played in range(500, 4001, 500):
        crossed = statistics.fmean(total > 0 for total in agent.play(500))
        print(f"after {played} episodes: {crossed:.0%} of the last 500 reached the goal")
