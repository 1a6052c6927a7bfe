start: A
actions:
  A:
    stay: {to: A, reward: 1}
    go: {to: B, reward: 0}
  B:
    stay: {to: B, reward: 2}
