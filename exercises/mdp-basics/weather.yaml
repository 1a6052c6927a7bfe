states: [sunny, cloudy, rainy]
matrix:
  - [0.7, 0.2, 0.1]
  - [0.3, 0.4, 0.3]
  - [0.2, 0.4, 0.4]
rewards: {sunny: 2, cloudy: 0.5, rainy: -1}
