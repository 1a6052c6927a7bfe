# A greedy policy that is not optimal at discount 1.
# From Puterman & Chan, MDP and RL textbook (2025 draft), Example 6.7.
actions:
  s1:
    a11: {to: s1, reward: 0}
    a12: {to: s2, reward: 1}
terminal: [s2]
discount: 1
