# Weather in the Land of Oz.
# From Grinstead & Snell, Introduction to Probability (free PDF edition), Examples 11.1-11.3, 11.26, 11.27.
states: [R, N, S]
matrix:
  - [1/2, 1/4, 1/4]
  - [1/2, 0, 1/2]
  - [1/4, 1/4, 1/2]
