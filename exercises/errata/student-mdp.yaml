# Student MDP.
# From David Silver, UCL RL course, lecture 2.
actions:
  FB:
    facebook: {to: FB, reward: -1}
    quit: {to: C1, reward: 0}
  C1:
    facebook: {to: FB, reward: -1}
    study: {to: C2, reward: -2}
  C2:
    sleep: {to: Sleep, reward: 0}
    study: {to: C3, reward: -2}
  C3:
    study: {to: Sleep, reward: 10}
    pub: {to: {C1: 0.2, C2: 0.4, C3: 0.4}, reward: 1}
terminal: [Sleep]
discount: 1
