title: Exercises after Russell and Norvig
text: |
  These exercises are on the 4×3 world of Russell & Norvig, Artificial Intelligence: A Modern Approach
  (AIMA), 2nd/3rd ed. The wording is our own, and so are many of the questions. Most need a computer.

  A cell is (row, column), counted from 0 at the top left, so the book's (1, 1) is our (2, 0). That is the
  start, and (1, 1) is a wall. A move goes as intended with probability 0.8, and to each side with
  probability 0.1. If it meets the wall or an edge, the agent stays put. Every move pays $r < 0$. In the
  goal G, at (0, 3), and the pit P, at (1, 3), the only action is to exit, which pays $+1$ or $-1$ and ends
  the episode. There is no discount unless an exercise gives one.
models:
  world: four-by-three.yaml

exercises:
  - id: best
    title: "Exercise 1: the optimal policy"
    text: |
      For $r = {{r}}$, find the optimal values and actions. Explain the action in (2, 2).

      Model: Russell & Norvig, AIMA 2nd/3rd ed., Figures 17.2 and 17.3.
    model: world
    set: {r: -0.04}
    ask: optimal
    decimals: 3
    steps: false
    picture: true
    published:
      "(0, 0)": 0.812
      "(0, 1)": 0.868
      "(0, 2)": 0.918
      "(0, 3)": 1
      "(1, 0)": 0.762
      "(1, 2)": 0.660
      "(1, 3)": -1
      "(2, 0)": 0.705
      "(2, 1)": 0.655
      "(2, 2)": 0.611
      "(2, 3)": 0.388
      actions:
        "(0, 0)": right
        "(0, 1)": right
        "(0, 2)": right
        "(1, 0)": up
        "(1, 2)": up
        "(2, 0)": up
        "(2, 1)": left
        "(2, 2)": left
        "(2, 3)": left
    answer: >
      From (2, 2) the short way is up, past the pit, and it is worth about ${{answer.q.(2, 2).up:3}}$. Moves
      are cheap, so the long way round the wall is worth more: about ${{answer.q.(2, 2).left:3}}$.
    rubric:
      - {points: 2, for: The values to three decimal places.}
      - {points: 1, for: The actions.}
      - {points: 1, for: Weighing the cost of more moves against the risk of the pit.}

  - id: risk
    title: "Exercise 2: a careless agent"
    text: |
      An agent heads for column 2: it goes right in (2, 0) and (2, 1), and left in (2, 3). It goes
      up in (2, 2) and in the middle row, and right in the top row.

      Model: Russell & Norvig, AIMA 2nd/3rd ed., Figure 17.2.
    model: world
    show: false
    parts:
      - id: pit
        text: From the start, what is the probability that it falls into the pit?
        ask: hitting_probability
        with:
          target: "(1, 3)"
          policy: &careless
            "(0, 0)": right
            "(0, 1)": right
            "(0, 2)": right
            "(1, 0)": up
            "(1, 2)": up
            "(2, 0)": right
            "(2, 1)": right
            "(2, 2)": up
            "(2, 3)": left
        entry: "(2, 0)"
        decimals: 3
        steps: false
        points: 2
      - id: moves
        text: How many moves does it make on average before it reaches G or P?
        ask: hitting_time
        with: {target: ["(0, 3)", "(1, 3)"], policy: *careless}
        entry: "(2, 0)"
        decimals: 3
        steps: false
        points: 2
      - id: return
        text: Use these to find the expected return from the start, as a function of $r$.
        ask: expected_return
        with: {policy: *careless}
        steps: false
        answer: >
          The moves pay $r$ each, and the exit pays $+1$ unless it is from the pit. So
          $J = {{moves}} r + 1 - 2 \cdot {{pit}}$.
        points: 1

  - id: sweeps
    title: "Exercise 3: the first sweeps of value iteration"
    text: |
      For $r = {{r}}$, do three sweeps of value iteration by hand. Start from 0 in every cell, G and P
      included, and compute each sweep wholly from the one before. Which cells have a positive value?

      Model: Russell & Norvig, AIMA 2nd/3rd ed., Figures 17.2 and 17.3.
    model: world
    set: {r: -0.04}
    ask: value_iteration
    with: {steps: 3}
    steps: false
    picture: true
    answer: >
      News of the goal spreads by one cell in each sweep. After three, the only positive cells besides G are
      (0, 2) with ${{answer.(0, 2):4}}$, (0, 1) with ${{answer.(0, 1):4}}$, and (1, 2) with ${{answer.(1, 2):4}}$.
    points: 3
    room: 12

  - id: price
    title: "Exercise 4: the price of a move"
    text: |
      Find every $r < 0$ at which the optimal policy changes. Describe the behaviour at the two extremes.

      Model: Russell & Norvig, AIMA 2nd/3rd ed., Figure 17.2.
    model: world
    ask: regions
    with: {parameter: r}
    decimals: 4
    steps: false
    picture: true
    published: {breakpoints: {5: -0.0850, 8: -0.0221}}
    answer: >
      Below $r \approx {{answer.breakpoints.1:4}}$ moves cost so much that the agent in (1, 2) steps straight into the
      pit. Above $r \approx {{answer.breakpoints.8:4}}$ they cost so little that both neighbours of the pit
      head away from it, into the wall or the edge, and wait for a slip. The book's figure names four of these
      points. Two are compared below, and the other two are on the sheet of errata.
    points: 5

  - id: discounted
    title: "Exercise 5: the same world with a discount"
    text: |
      For $r = {{r}}$ and $\gamma = {{discount}}$, find the optimal values and policy. Where does the policy
      differ from that of Exercise 1, and why?

      Model: Russell & Norvig, AIMA 2nd/3rd ed., Figures 17.2 and 17.3.
    model: world
    set: {r: -0.04}
    ask: optimal
    with: {discount: 0.9}
    decimals: 3
    steps: false
    picture: true
    answer: >
      The agent now goes {{answer.actions.(2, 1)}} in (2, 1) and {{answer.actions.(2, 2)}} in (2, 2). Each
      extra move shrinks the reward of the goal, so the short way past the pit is worth its risk.
    points: 3
