# 4x3 world, reward on states.
# From Russell & Norvig, AIMA 2nd/3rd ed., Figures 17.2 and 17.3.
grid:
  map: |
    . . . G
    . # . P
    S . . .
  cells:
    G: {exit: true, leave: 1}
    P: {exit: true, leave: -1}
  step: r
  slip: 0.1
assume: r < 0
discount: 1
