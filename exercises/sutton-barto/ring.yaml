# Three-state ring, reward on entering A.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Exercise 10.7 (numbered 10.6 in the solution set seen).
states: [A, B, C]
transitions:
  - [A, B, 1, 0]
  - [B, C, 1, 0]
  - [C, A, 1, 1]
