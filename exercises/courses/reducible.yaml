# Reducible chain with two recurrent classes.
# From QuantEcon notebook Finite Markov Chains: Examples, example 1 (Jarvis & Shier, Exercise 3).
states: [0, 1, 2, 3, 4, 5]
transitions:
  - [0, 0, 1]
  - [1, 4, 1]
  - [2, 2, 1/3]
  - [2, 3, 1/3]
  - [2, 4, 1/3]
  - [3, 0, 1/2]
  - [3, 5, 1/2]
  - [4, 1, 1/2]
  - [4, 4, 1/2]
  - [5, 0, 1/2]
  - [5, 3, 1/2]
