# General two-state chain.
# From Cambridge Part IB Markov Chains, lecture notes by Dexter Chua; also Grinstead & Snell Example 11.4.
states: [1, 2]
matrix:
  - [1 - a, a]
  - [b, 1 - b]
