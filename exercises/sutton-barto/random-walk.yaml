# Five-state random walk.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Example 6.2, Exercise 6.6.
states: [L, A, B, C, D, E, R]
transitions:
  - [A, L, 1/2, 0]
  - [A, B, 1/2, 0]
  - [B, A, 1/2, 0]
  - [B, C, 1/2, 0]
  - [C, B, 1/2, 0]
  - [C, D, 1/2, 0]
  - [D, C, 1/2, 0]
  - [D, E, 1/2, 0]
  - [E, D, 1/2, 0]
  - [E, R, 1/2, 1]
terminal: [L, R]
discount: 1
