# Short corridor with switched actions.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Example 13.1, Exercise 13.1.
actions:
  1:
    left: {to: 1, reward: -1}
    right: {to: 2, reward: -1}
  2:
    left: {to: 3, reward: -1}
    right: {to: 1, reward: -1}
  3:
    left: {to: 2, reward: -1}
    right: {to: G, reward: -1}
terminal: [G]
discount: 1
