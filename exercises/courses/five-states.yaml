# Five-state MDP.
# From Hands-on RL (动手学强化学习), chapter 3.
actions:
  s1:
    stay: {to: s1, reward: -1}
    to_s2: {to: s2, reward: 0}
  s2:
    to_s1: {to: s1, reward: -1}
    to_s3: {to: s3, reward: -2}
  s3:
    to_s4: {to: s4, reward: -2}
    to_s5: {to: s5, reward: 0}
  s4:
    to_s5: {to: s5, reward: 10}
    random: {to: {s2: 0.2, s3: 0.4, s4: 0.4}, reward: 1}
terminal: [s5]
discount: 1/2
