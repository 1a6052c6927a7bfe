# Knuth-Yao die with two biased coins.
# From Knuth & Yao (1976), as modelled by PRISM and Storm.
states: [s0, s1, s2, s3, s4, s5, s6, d1, d2, d3, d4, d5, d6]
transitions:
  - [s0, s1, p]
  - [s0, s2, 1 - p]
  - [s1, s3, q]
  - [s1, s4, 1 - q]
  - [s2, s5, q]
  - [s2, s6, 1 - q]
  - [s3, s1, p]
  - [s3, d1, 1 - p]
  - [s4, d2, p]
  - [s4, d3, 1 - p]
  - [s5, d4, p]
  - [s5, d5, 1 - p]
  - [s6, s2, p]
  - [s6, d6, 1 - p]
terminal: [d1, d2, d3, d4, d5, d6]
