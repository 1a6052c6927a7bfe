# Two-state MDP.
# From Puterman, Markov Decision Processes (1994/2005), section 3.1, Examples 6.3.1 and 6.4.1, Table 6.3.1.
actions:
  s1:
    a11: {to: {s1: 1/2, s2: 1/2}, reward: 5}
    a12: {to: s2, reward: 10}
  s2:
    a21: {to: s2, reward: -1}
discount: 0.95
