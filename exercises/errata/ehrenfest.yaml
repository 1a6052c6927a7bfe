# Ehrenfest urn with 4 balls.
# From Grinstead & Snell, Introduction to Probability (free PDF edition), Examples 11.8, 11.23, section 11.5.
build:
  ehrenfest: {balls: 4}
