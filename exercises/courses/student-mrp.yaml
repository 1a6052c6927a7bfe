# Student MRP.
# From David Silver, UCL RL course, lecture 2.
states: [C1, C2, C3, Pass, Pub, FB, Sleep]
transitions:
  - [C1, C2, 1/2, -2]
  - [C1, FB, 1/2, -2]
  - [C2, C3, 0.8, -2]
  - [C2, Sleep, 0.2, -2]
  - [C3, Pass, 0.6, -2]
  - [C3, Pub, 0.4, -2]
  - [Pass, Sleep, 1, 10]
  - [Pub, C1, 0.2, 1]
  - [Pub, C2, 0.4, 1]
  - [Pub, C3, 0.4, 1]
  - [FB, C1, 0.1, -1]
  - [FB, FB, 0.9, -1]
terminal: [Sleep]
