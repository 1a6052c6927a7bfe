# Recycling robot.
# From Sutton & Barto, Reinforcement Learning, 2nd ed., Example 3.3 (numbers from a course notebook).
actions:
  high:
    search: {to: {high: alpha, low: 1 - alpha}, reward: r_search}
    wait: {to: high, reward: r_wait}
  low:
    search: {to: {high: 1 - beta, low: beta}, reward: {high: -3, low: r_search}}
    wait: {to: low, reward: r_wait}
    recharge: {to: high, reward: 0}
assume: [r_search > r_wait, r_wait >= 0]
