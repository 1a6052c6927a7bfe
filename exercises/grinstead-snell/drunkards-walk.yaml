# Drunkard's walk on 5 blocks (gambler's ruin).
# From Grinstead & Snell, Introduction to Probability (free PDF edition), section 11.2 (5-block run of Example 11.13), Exercise 11.2.24.
build:
  gamblers_ruin: {goal: 5, p: p}
