# Two loops: left pays 1 now, right pays 2 a step later.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Exercise 3.22.
actions:
  top:
    left: {to: L, reward: 1}
    right: {to: R, reward: 0}
  L:
    back: {to: top, reward: 0}
  R:
    back: {to: top, reward: 2}
