# Toymaker.
# From Howard, Dynamic Programming and Markov Processes (1960), toymaker example.
actions:
  good:
    plain: {to: {good: 1/2, bad: 1/2}, reward: {good: 9, bad: 3}}
    invest: {to: {good: 0.8, bad: 0.2}, reward: 4}
  bad:
    plain: {to: {good: 0.4, bad: 0.6}, reward: {good: 3, bad: -7}}
    invest: {to: {good: 0.7, bad: 0.3}, reward: {good: 1, bad: -19}}
