# Equal gain, different bias.
# From Puterman & Chan, MDP and RL textbook (2025 draft), Example 7.11.
actions:
  s1:
    a11: {to: s1, reward: 2}
    a12: {to: s2, reward: 0}
  s2:
    a21: {to: {s1: 1/2, s2: 1/2}, reward: {s1: 6, s2: 0}}
