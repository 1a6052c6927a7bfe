title: Exercises after Grinstead and Snell
text: >
  The chains come from chapter 11 of Grinstead & Snell, Introduction to Probability (free PDF edition).
  The wording is our own, and so are many of the questions. In a transition matrix, the row is the
  present state and the column is the next.
models:
  oz: land-of-oz.yaml
  walk: drunkards-walk.yaml
  urn: ehrenfest.yaml
  two: two-state.yaml

exercises:
  - id: oz-forecast
    title: "Exercise 1: forecasts in the Land of Oz"
    text: |
      A day in Oz is rainy (R), nice (N) or snowy (S), and its weather depends only on the day before.

      Model: Grinstead & Snell, Examples 11.1–11.3, 11.26, 11.27.
    model: oz
    show: [matrix, diagram]
    parts:
      - id: path
        text: Today is nice. What is the probability that the next three days are snowy, snowy and rainy?
        ask: path_probability
        with: {path: [N, S, S, R]}
        points: 1
        room: 3
      - id: later
        text: On day 0 the three kinds of weather are equally likely. Find the law of day {{steps}}.
        ask: distribution
        with: {steps: 3, start: {R: 1/3, N: 1/3, S: 1/3}}
        published: [.401, .198, .401]
        points: 2
      - id: between
        text: It rained on day 0 and snowed on day 2. What is the probability that day 1 was nice?
        ask: probability
        with: {event: {1: N}, given: {0: R, 2: S}}
        points: 2

  - id: oz-long-run
    title: "Exercise 2: the climate of Oz"
    text: |
      Take the chain of Exercise 1.

      Model: Grinstead & Snell, Examples 11.1–11.3, 11.26, 11.27.
    model: oz
    parts:
      - id: regular
        text: Is there a power of $P$ with no zero entry?
        ask: is_regular
        points: 1
        room: 3
      - id: stationary
        text: In the long run, what share of the days has each kind of weather?
        ask: stationary
        published: [2/5, 1/5, 2/5]
        picture: true
        rubric:
          - {points: 1, for: The balance equations and the condition that the shares add up to 1.}
          - {points: 1, for: "The solution ${{answer}}$."}
      - id: speed
        text: Find the eigenvalues of $P$. What do they say about forecasts far ahead?
        ask: eigenvalues
        answer: >
          Apart from 1, the eigenvalues have the modulus ${{answer.values.2}}$. The distance of a forecast from
          the stationary law shrinks at that rate each day, so today's weather is soon forgotten.
        points: 2

  - id: oz-waiting
    title: "Exercise 3: waiting for the weather"
    text: |
      Take the chain of Exercise 1.

      Model: Grinstead & Snell, Examples 11.1–11.3, 11.26, 11.27.
    model: oz
    parts:
      - id: rain
        text: From each kind of day, how many days pass on average until it rains? From a rainy day, count 0.
        ask: hitting_time
        with: {target: R}
        published: [0, 8/3, 10/3]
        points: 2
      - id: z
        text: Find $Z = (I - P + W)^{-1}$, where every row of $W$ is the stationary law.
        ask: fundamental_matrix_z
        published: [[86/75, 1/25, -14/75], [2/25, 21/25, 2/25], [-14/75, 1/25, 86/75]]
        points: 3
      - id: passage
        text: Find the mean first passage time from each state to each other.
        ask: mean_first_passage
        published: [[0, 4, 10/3], [8/3, 0, 8/3], [10/3, 4, 0]]
        points: 2
      - id: kemeny
        text: Draw a target from the stationary law. Find the mean time to reach it, from each state.
        ask: kemeny_constant
        points: 1

  - id: oz-coarse
    title: "Exercise 4: a coarser weather report"
    text: |
      The weather of Exercise 1 is reported with two words only. For each way of doing so, decide whether
      the reports form a Markov chain whatever the law of the first day.

      Model: Grinstead & Snell, Examples 11.1–11.3, 11.26, 11.27.
    model: oz
    parts:
      - id: nice
        text: The report is fair for N, and foul for R or S. If that is a chain, give its matrix.
        ask: lumped_chain
        with: {observe: {R: foul, N: fair, S: foul}}
        points: 2
      - id: rain
        text: The report is wet for R, and dry for N or S.
        ask: is_lumpable
        with: {observe: {R: wet, N: dry, S: dry}}
        points: 2

  - id: fair-walk
    title: "Exercise 5: a drunkard's walk"
    text: |
      A street has the corners 0 to 5. From each inner corner, a walker goes one block up or down with
      equal probability. At 0 and at 5 the walk ends.

      Model: Grinstead & Snell, section 11.2 (the 5-block run of Example 11.13).
    model: walk
    set: {p: 1/2}
    show: diagram
    parts:
      - id: visits
        text: Find the mean number of visits to each inner corner from each. The start counts as a visit.
        ask: fundamental_matrix
        published:
          - [1.60, 1.20, .80, .40]
          - [1.20, 2.40, 1.60, .80]
          - [.80, 1.60, 2.40, 1.20]
          - [.40, .80, 1.20, 1.60]
        points: 3
        room: 10
      - id: time
        text: How many blocks does the walk last on average, from each corner?
        ask: hitting_time
        with: {target: [0, 5]}
        published: {1: 4.00, 2: 6.00, 3: 6.00, 4: 4.00}
        answer: For an inner corner, this is the sum of its row in part (a).
        points: 1
      - id: end
        text: From each corner, what is the probability that the walk ends at 5?
        ask: hitting_probability
        with: {target: 5}
        published: {1: .20, 2: .40, 3: .60, 4: .80}
        points: 2

  - id: walk-length
    title: "Exercise 6: the length of the walk"
    text: |
      The walker of Exercise 5 starts at corner 1.

      Model: Grinstead & Snell, section 11.2 (the 5-block run of Example 11.13).
    model: walk
    set: {p: 1/2}
    parts:
      - id: law
        text: What is the probability that the walk ends after exactly {{steps}} blocks?
        ask: hitting_time_law
        with: {target: [0, 5], steps: 5}
        entry: 1
        points: 2
      - id: variance
        text: Find the variance of the number of blocks.
        ask: hitting_time_variance
        with: {target: [0, 5]}
        entry: 1
        points: 3
      - id: lucky
        text: Given that the walk ends at 5, what is its mean length?
        ask: hitting_time
        with: {target: 5, given_arrival: true}
        entry: 1
        points: 3

  - id: ruin
    title: "Exercise 7: the gambler's ruin"
    text: |
      A gambler wins one coin with probability $p$, and otherwise loses one. Play stops at a fortune of
      0 or 5. For each starting fortune, find the probability of reaching 5. Give a form that also holds
      for a fair game.

      Model: Grinstead & Snell, section 11.2 and Exercise 11.2.24.
    model: walk
    show: matrix
    ask: hitting_probability
    with: {target: 5}
    published:
      1: (((1-p)/p)^1 - 1)/(((1-p)/p)^5 - 1)
      2: (((1-p)/p)^2 - 1)/(((1-p)/p)^5 - 1)
      3: (((1-p)/p)^3 - 1)/(((1-p)/p)^5 - 1)
      4: (((1-p)/p)^4 - 1)/(((1-p)/p)^5 - 1)
    answer: >
      The book's form, in powers of $(1 - p)/p$, is $0/0$ for a fair game. With the common factor
      cancelled it holds there too, and from a fortune of 1 it gives ${{fair-walk.end.1}}$, as in Exercise 5.
    rubric:
      - {points: 1, for: The equations of the first step with both boundary values.}
      - {points: 2, for: Their solution.}
      - {points: 1, for: A form that is defined for a fair game.}
    room: 12

  - id: urn
    title: "Exercise 8: the Ehrenfest urns"
    text: |
      Four balls lie in two urns. At each step one of the four is chosen at random, and moves to the other
      urn. The state is the number of balls in the first urn.

      Model: Grinstead & Snell, Examples 11.8, 11.23, section 11.5.
    model: urn
    parts:
      - id: classes
        text: Find the communicating classes and their periods.
        ask: classes
        points: 1
      - id: stationary
        text: Find the stationary law.
        ask: stationary
        published: [.0625, .2500, .3750, .2500, .0625]
        picture: true
        answer: This is the binomial law, as if each ball had picked its urn by the toss of a fair coin.
        points: 2
      - id: reversible
        text: Is the chain reversible?
        ask: is_reversible
        points: 1
      - id: distance
        text: >
          Start with the first urn empty. After {{steps}} steps, how far is the law from the stationary one,
          in total variation? Will more steps bring it closer?
        ask: total_variation
        with: {steps: 4, start: 0}
        answer: >
          No. At any one time the state has a known parity, and the states of the other parity hold half
          of the stationary law. So the distance never falls below ${{answer}}$.
        points: 2

  - id: urn-times
    title: "Exercise 9: emptying an urn"
    text: |
      Take the urns of Exercise 8.

      Model: Grinstead & Snell, Examples 11.8, 11.23, section 11.5.
    model: urn
    parts:
      - id: back
        text: Find the mean time to return to each state.
        ask: return_time
        published: [16.0000, 4.0000, 2.6667, 4.0000, 16.0000]
        points: 1
      - id: passage
        text: >
          Find the mean first passage time from each state to each other. Compare the time from 0 to 2
          with the time from 2 to 0.
        ask: mean_first_passage
        steps: false
        published:
          - [.0000, 1.0000, 2.6667, 6.3333, 21.3333]
          - [15.0000, .0000, 1.6667, 5.3333, 20.3333]
          - [18.6667, 3.6667, .0000, 3.6667, 18.6667]
          - [20.3333, 5.3333, 1.6667, .0000, 15.0000]
          - [21.3333, 6.3333, 2.6667, 1.0000, .0000]
        answer: >
          From an empty urn, an even split takes ${{answer.0.2}}$ steps on average. The way back takes
          ${{answer.2.0}}$, since the chain is always drawn towards the middle.
        points: 4
        room: 12

  - id: two-state
    title: "Exercise 10: every chain with two states"
    text: |
      A chain leaves state 1 with probability $a$, and state 2 with probability $b$. Both lie strictly
      between 0 and 1.

      Model: Cambridge Part IB Markov Chains, lecture notes by Dexter Chua; also Grinstead & Snell,
      Example 11.4.
    model: two
    show: [matrix, diagram]
    parts:
      - id: stationary
        text: Find the stationary law.
        ask: stationary
        published: [b/(a + b), a/(a + b)]
        points: 2
      - id: power
        text: Find $P^n$ in closed form.
        ask: matrix_power
        with: {steps: n}
        published:
          - [(b + a(1-a-b)^n)/(a + b), (a - a(1-a-b)^n)/(a + b)]
          - [(b - b(1-a-b)^n)/(a + b), (a + b(1-a-b)^n)/(a + b)]
        answer: Since $|1 - a - b| < 1$, both rows tend to the stationary law.
        points: 3
      - id: back
        text: Find the mean time to return to each state.
        ask: return_time
        points: 1

  - id: two-state-mixing
    title: "Exercise 11: how fast two states mix"
    text: |
      In the chain of Exercise 10, let $a = {{a}}$ and $b = {{b}}$.

      Model: Cambridge Part IB Markov Chains, lecture notes by Dexter Chua; also Grinstead & Snell,
      Example 11.4.
    model: two
    set: {a: 1/10, b: 1/5}
    parts:
      - id: gap
        text: Find the spectral gap.
        ask: spectral_gap
        points: 1
      - id: mixing
        text: >
          After how many steps is the law first within ${{epsilon}}$ of the stationary one in total
          variation, from both starts?
        ask: mixing_time
        with: {epsilon: 1/10}
        points: 2
      - id: entropy
        text: Find the entropy rate, in bits.
        ask: entropy_rate
        points: 2
