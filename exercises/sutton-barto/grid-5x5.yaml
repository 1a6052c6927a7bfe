# 5x5 gridworld with jumps A and B.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Figures 3.2 and 3.5, Exercise 3.24.
grid:
  map: |
    . A . B .
    . . . . .
    . . . b .
    . . . . .
    . a . . .
  cells:
    A: {jump: a, leave: 10}
    B: {jump: b, leave: 5}
  bump: -1
discount: 0.9
