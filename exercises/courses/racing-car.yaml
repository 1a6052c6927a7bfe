# Racing car.
# From Berkeley CS188 online textbook, MDP chapter.
actions:
  cool:
    slow: {to: cool, reward: 1}
    fast: {to: {cool: 1/2, warm: 1/2}, reward: 2}
  warm:
    slow: {to: {cool: 1/2, warm: 1/2}, reward: 1}
    fast: {to: overheated, reward: -10}
terminal: [overheated]
discount: 1/2
