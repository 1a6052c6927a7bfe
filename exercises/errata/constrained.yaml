# Constrained average-reward MDP.
# From Puterman & Chan, MDP and RL textbook (2025 draft), Examples 7.12, 7.13, 7.16.
actions:
  s1:
    a11: {to: {s1: 0.8, s2: 0.2}, reward: {s1: 5, s2: -5}}
    a12: {to: s2, reward: r}
  s2:
    a21: {to: s2, reward: -5}
    a22: {to: {s1: 0.4, s2: 0.6}, reward: {s1: 20, s2: -10}}
assume: [-5 <= r <= 5]
