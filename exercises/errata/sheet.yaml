title: Checking published figures
text: >
  Each exercise quotes a figure from a book, a lecture or a set of solutions. Work it out afresh, and say
  whether it holds. A cell of a grid is (row, column), counted from 0 at the top left.
# The models are copies of those beside the other sheets, so that this folder works when copied out alone.
models:
  world: four-by-three.yaml
  student: student-mdp.yaml
  limited: constrained.yaml
  urn: ehrenfest.yaml
  corridor: short-corridor.yaml
  corners: grid-4x4.yaml

exercises:
  - id: pit
    title: "Exercise 1: into the pit of the 4×3 world"
    text: |
      A move goes as intended with probability 0.8, and to each side with probability 0.1. If it meets the
      wall at (1, 1) or an edge, the agent stays put. Every move pays $r < 0$, with no discount. In the goal
      G, at (0, 3), and the pit P, at (1, 3), the only action is to exit, which pays $+1$ or $-1$.

      The book draws a policy for $r < -1.6284$, in which the agent in (1, 2) goes right, into the pit. Check
      this with a computer.

      Source: Russell & Norvig, AIMA 2nd/3rd ed., Figure 17.2.
    model: world
    parts:
      - id: point
        text: Find the lowest $r$ at which the optimal policy changes.
        ask: regions
        with: {parameter: r}
        entry: [breakpoints, 1]
        decimals: 4
        steps: false
        published: -1.6284
        erratum: true
        answer: >
          The policy changes at $r \approx {{answer:4}}$, so the printed range is too wide. The 4th edition
          prints the right figure.
        points: 3
      - id: witness
        text: Find the best action in (1, 2) at $r = {{r}}$, which is inside the printed range.
        set: {r: -1.64}
        ask: optimal
        entry: [actions, "(1, 2)"]
        steps: false
        published: right
        erratum: true
        answer: >
          Going up is worth about ${{answer.q.(1, 2).up:4}}$, and going right only about
          ${{answer.q.(1, 2).right:4}}$.
        points: 2

  - id: shortcut
    title: "Exercise 2: the short way through the 4×3 world"
    text: |
      In the world of Exercise 1, the book draws this policy for $-0.4278 < r < -0.0850$: go right in the top
      row and in (2, 1), left in (2, 3), and up everywhere else. Check the lower end with a computer.

      Source: Russell & Norvig, AIMA 2nd/3rd ed., Figure 17.2.
    model: world
    parts:
      - id: point
        text: Find the lowest $r$ at which this policy is optimal.
        ask: regions
        with: {parameter: r}
        entry: [breakpoints, 4]
        decimals: 4
        steps: false
        published: -0.4278
        erratum: true
        answer: >
          The policy is optimal from $r \approx {{answer:4}}$ to $r \approx {{answer.breakpoints.5:4}}$. So it does
          hold throughout the printed range, but nothing changes at the printed lower end. The 4th edition
          prints the right figure.
        points: 3
      - id: witness
        text: Is the policy optimal at $r = {{r}}$, which is outside the printed range?
        set: {r: -0.44}
        ask: is_optimal
        with:
          policy:
            "(0, 0)": right
            "(0, 1)": right
            "(0, 2)": right
            "(1, 0)": up
            "(1, 2)": up
            "(2, 0)": up
            "(2, 1)": right
            "(2, 2)": up
            "(2, 3)": left
        steps: false
        points: 2

  - id: pub
    title: "Exercise 3: the student's visit to the pub"
    text: |
      For this model, the slides give 8.4 as the optimal value of the action pub in C3. Check it.

      Source: David Silver, UCL RL course, lecture 2 (the student MDP).
    model: student
    show: table
    ask: optimal
    entry: [q, C3, pub]
    steps: false
    published: 8.4
    erratum: true
    answer: |
      The optimal values of C1, C2 and C3 are ${{answer.C1}}$, ${{answer.C2}}$ and ${{answer.C3}}$. So the pub is worth
      $$1 + 0.2 \cdot {{answer.C1}} + 0.4 \cdot {{answer.C2}} + 0.4 \cdot {{answer.C3}} = {{answer:1}}$$
      The printed figure is this sum without its first term, the reward of the action itself. Studying is
      still better, so the optimal policy stands.
    rubric:
      - {points: 2, for: The optimal values of the three classes.}
      - {points: 1, for: "The value ${{answer:1}}$, and the term that was left out."}

  - id: limited
    title: "Exercise 4: a limit on the time in one state"
    text: |
      Maximise the long-run average reward, with at most half of all steps spent in s1. The book's optimum
      is 1.5. It says that the model is that of its section 2.5, where a12 pays $r = 5$.

      Source: Puterman & Chan, MDP and RL textbook (2025 draft), Examples 7.12, 7.13 and 7.16.
    model: limited
    show: table
    parts:
      - id: stated
        text: Solve the problem for $r = {{r}}$.
        set: {r: 5}
        ask: constrained
        with: &half {criterion: average, constraints: [[{s1: {a11: 1, a12: 1}}, 1/2]]}
        steps: false
        published: 1.5
        erratum: true
        points: 3
      - id: used
        text: Solve it for $r = {{r}}$.
        set: {r: -5}
        ask: constrained
        with: *half
        steps: false
        published: 1.5
        points: 3
    answer: >
      The book's figure is right for the model that Example 7.12 uses, but that model has the opposite sign
      of $r$ from the one that it names. For the model of section 2.5 the optimum is ${{stated}}$, as in
      Example 7.5. Only ${{stated.costs}}$ of the steps are then spent in s1, so the limit does not bind.

  - id: urn
    title: "Exercise 5: one ball in an Ehrenfest urn"
    text: |
      Four balls lie in two urns. At each step one of the four is chosen at random, and moves to the other
      urn. The book's prose gives .375 as the long-run share of time with one ball in the first urn. Check it.

      Source: Grinstead & Snell, Introduction to Probability (free PDF edition), p. 442.
    model: urn
    ask: stationary
    entry: 1
    published: .375
    erratum: true
    answer: >
      The share is ${{answer:3}}$ for one ball, and ${{answer.2:3}}$ for two. The book's stationary vector is
      right, and its prose reads off the wrong entry.
    points: 2

  - id: corridor
    title: "Exercise 6: the value of the short corridor"
    text: |
      In each cell, an agent picks right with probability $p$, where $0 < p < 1$. A set of solutions gives
      $(p^2 - 2p + 2)/(p(1 - p))$ as the value of cell 1. Check it.

      Source: the solution of Exercise 13.1 of Sutton & Barto, 2nd ed., in
      brynhayder/reinforcement_learning_an_introduction on GitHub.
    model: corridor
    show: table
    ask: value
    with:
      policy: {1: &coin {right: p, left: 1 - p}, 2: *coin, 3: *coin}
    entry: 1
    published: (p^2 - 2p + 2)/(p(1 - p))
    erratum: true
    answer: >
      Every reward is negative, and the printed formula is positive, so it cannot be right. The value is
      ${{answer}}$. This slip is in the solutions, not in the book.
    points: 3

  - id: corners
    title: "Exercise 7: the last move on a grid"
    text: |
      An episode ends in the top left or the bottom right corner. Every move pays $-1$, a move into the edge
      stays put, and there is no discount. For the policy that picks each move with equal probability, a set of
      solutions gives 0 as the value of the action down in (2, 3), the book's state 11. Check it.

      Source: the solution of Exercise 4.1 of Sutton & Barto, 2nd ed., in KimMatt/RLbook2020-exercises on GitHub.
    model: corners
    ask: action_value
    with: {policy: uniform}
    entry: ["(2, 3)", down]
    steps: false
    published: 0
    erratum: true
    answer: >
      The corner is worth nothing, but the move into it is paid for like any other. So the action is worth
      ${{answer}}$. This slip is in the solutions, not in the book.
    points: 1
