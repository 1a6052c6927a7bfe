# Cliff walking.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Example 6.6; figures from Hands-on RL ch. 4.
grid:
  map: |
    . . . . . . . . . . . .
    . . . . . . . . . . . .
    . . . . . . . . . . . .
    S C C C C C C C C C C G
  cells:
    C: {send: S, enter: -100}
    G: {terminal: true}
  step: -1
discount: 1
