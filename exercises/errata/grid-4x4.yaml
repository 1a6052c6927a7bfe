# 4x4 episodic gridworld.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Example 4.1, Figure 4.1, Exercise 4.1.
grid:
  map: |
    T . . .
    . . . .
    . . . .
    . . . T
  cells:
    T: {terminal: true}
  step: -1
discount: 1
