title: Exercises after lecture courses and tutorials
text: >
  Each model comes from the course or tutorial that its exercise names. The wording is our own, and so are
  many of the questions. A reward is earned on leaving a state, and the return is
  $G_t = R_{t+1} + \gamma R_{t+2} + \gamma^2 R_{t+3} + \cdots$.
models:
  day: student-mrp.yaml
  student: student-mdp.yaml
  car: racing-car.yaml
  five: five-states.yaml
  reducible: reducible.yaml
  die: knuth-yao.yaml

exercises:
  - id: day
    title: "Exercise 1: a student's day"
    text: |
      A student drifts between three classes, the pub and Facebook (FB), may pass the course, and in the
      end falls asleep. Use a computer for the linear systems.

      Model: David Silver, UCL RL course, lecture 2 (the student MRP).
    model: day
    show: [matrix, diagram]
    parts:
      - id: path
        text: At $\gamma = {{discount}}$, find the return of the day C1, C2, C3, Pass, Sleep.
        ask: discounted_return
        with: {rewards: [-2, -2, -2, 10], discount: 1/2}
        points: 1
        room: 3
      - id: discounted
        text: Find the value of each state at $\gamma = {{discount}}$.
        ask: value
        with: {discount: 0.9}
        decimals: 1
        steps: false
        published: {C1: -5.0, C2: 0.9, C3: 4.1, Pass: 10, Pub: 1.9, FB: -7.6, Sleep: 0}
        points: 2
      - id: total
        text: Find the values with no discount. Why are they finite?
        ask: value
        with: {discount: 1}
        published: {C1: -13., C2: 1.5, C3: 4.3, Pass: 10, Pub: 0.8, FB: -23., Sleep: 0}
        answer: Sleep can be reached from every state, so a day has a finite mean length.
        points: 3

  - id: day-chain
    title: "Exercise 2: where the day goes"
    text: |
      The student of Exercise 1 starts in C1.

      Model: David Silver, UCL RL course, lecture 2 (the student MRP).
    model: day
    parts:
      - id: pass
        text: What is the probability of passing?
        ask: hitting_probability
        with: {target: Pass}
        entry: C1
        points: 2
      - id: visits
        text: How many steps does the student spend in each waking state, on average?
        ask: fundamental_matrix
        entry: C1
        steps: false
        answer: Facebook takes most of the day, with about ${{answer.C1.FB:1}}$ steps.
        points: 3

  - id: student
    title: "Exercise 3: the student decides"
    text: |
      Now the student chooses between two actions in each state. There is no discount.

      Model: David Silver, UCL RL course, lecture 2 (the student MDP).
    model: student
    show: [table, diagram]
    parts:
      - id: coin
        text: Find the values if every choice is made by the toss of a fair coin.
        ask: value
        with: {policy: uniform}
        published: {FB: -2.3, C1: -1.3, C2: 2.7, C3: 7.4, Sleep: 0}
        points: 3
      - id: best
        text: Find the optimal values and an optimal policy.
        ask: optimal
        published: {FB: 6, C1: 6, C2: 8, C3: 10, Sleep: 0}
        answer: >
          Quit Facebook, and study in every class. The closest call is in C3, where the pub is worth
          ${{answer.q.C3.pub:1}}$ against ${{answer.C3}}$ for studying.
        points: 3

  - id: student-impatient
    title: "Exercise 4: an impatient student"
    text: |
      Give the student of Exercise 3 a discount $0 \le \gamma < 1$. How does the optimal policy depend on it?
      Decimals will do where an equation has a high degree.

      Model: David Silver, UCL RL course, lecture 2 (the student MDP).
    model: student
    ask: regions
    decimals: 3
    steps: false
    picture: true
    answer: >
      In C2, studying beats sleep from $\gamma = {{answer.breakpoints.1}}$ on. In C1 the reward is one step further
      off, and studying beats Facebook only from $\gamma \approx {{answer.breakpoints.2:4}}$ on.
    rubric:
      - {points: 2, for: The change in C2.}
      - {points: 3, for: The change in C1.}
    room: 12

  - id: car
    title: "Exercise 5: the racing car"
    text: |
      Driving fast pays double, but may warm the engine. Driving fast with a warm engine ends the race.

      Model: Berkeley CS188 online textbook, MDP chapter.
    model: car
    show: [table, diagram]
    parts:
      - id: sweeps
        text: Do {{steps}} sweeps of value iteration from 0.
        ask: value_iteration
        with: {steps: 2}
        published: {sweeps: {1: [2, 1, 0], 2: [2.75, 1.75, 0]}}
        points: 2
      - id: policies
        text: Run policy iteration from the policy that always drives slowly.
        ask: policy_iteration
        with: {initial: {cool: slow, warm: slow}}
        published: {rounds: {0: {value: [2, 2, 0]}}, policy: {cool: fast, warm: slow}}
        points: 3
        room: 12

  - id: car-exploring
    title: "Exercise 6: a driver who explores"
    text: |
      The driver of Exercise 5 must give each action a probability of at least $\varepsilon/2$ in both states,
      with $\varepsilon = {{epsilon}}$. Find the best such policy, and compare its values with $v_*$.

      Model: Berkeley CS188 online textbook, MDP chapter.
    model: car
    ask: best_soft_policy
    with: {epsilon: 1/5}
    answer: >
      Exploring lowers the value of a cool engine from ${{car.policies.cool:2}}$ to about ${{answer.cool:2}}$,
      and that of a warm one from ${{car.policies.warm:2}}$ to about ${{answer.warm:2}}$.
    points: 4
    room: 10

  - id: five
    title: "Exercise 7: from an MDP to a reward process"
    text: |
      In each state of this model, pick the two actions with equal probability.

      Model: Hands-on RL, chapter 3.
    model: five
    show: table
    parts:
      - id: induced
        text: Write down the transition matrix and the rewards of the process that results.
        ask: induced
        with: {policy: uniform}
        points: 2
      - id: values
        text: Find its values.
        ask: value
        with: {policy: uniform}
        published: [-1.22555411, -1.67666232, 0.51890482, 6.0756193, 0]
        points: 3

  - id: five-occupancy
    title: "Exercise 8: occupancy measures"
    text: |
      Start the model of Exercise 7 in s1, s2, s3 or s4, each with probability $1/4$. The occupancy measure
      of a policy is $\rho(s, a) = (1 - \gamma) \sum_t \gamma^t \Pr(S_t = s, A_t = a)$.

      Model: Hands-on RL, chapter 3.
    model: five
    parts:
      - id: even
        text: Find $\rho$ for the policy that picks the two actions with equal probability.
        ask: occupancy
        with: {policy: uniform, start: &spread {s1: 1/4, s2: 1/4, s3: 1/4, s4: 1/4}}
        picture: true
        answer: >
          For the action random in s4, the exact figure is ${{answer.s4.random}} \approx {{answer.s4.random:4}}$.
          The source estimates it by simulation, and gets about 0.113. It divides each step's count by the
          number of episodes that are still running, which biases the estimate upwards.
        points: 3
        room: 10
      - id: identity
        text: Find the expected return from $\rho$, and check it against the values of Exercise 7.
        ask: return_identity
        with: {policy: uniform, start: *spread}
        steps: false
        answer: >
          The return is $\langle \rho, r \rangle / (1 - \gamma)$. It is also the mean of the four values, and
          both ways give about ${{answer.by_values:4}}$.
        points: 2

  - id: five-compared
    title: "Exercise 9: comparing two policies by their occupancies"
    text: |
      Keep the start of Exercise 8, and call its policy the first. A second policy takes stay in s1 with
      probability 0.6, to_s1 in s2 with probability 0.3, to_s4 in s3 with probability 0.5, and random in s4
      with probability 0.9. Use a computer.

      Model: Hands-on RL, chapter 3.
    model: five
    parts:
      - id: ratio
        text: >
          Data gathered under the first policy is to be reweighted for the second. Find the weight of each
          state and action: the second occupancy over the first.
        ask: occupancy_ratio
        with:
          policy: &second
            s1: {stay: 0.6, to_s2: 0.4}
            s2: {to_s1: 0.3, to_s3: 0.7}
            s3: {to_s4: 0.5, to_s5: 0.5}
            s4: {to_s5: 0.1, random: 0.9}
          behaviour: uniform
          start: *spread
        decimals: 2
        steps: false
        answer: >
          The action random in s4 gets the greatest weight, about ${{answer.s4.random:2}}$. The second policy
          takes it more often, and is in s4 more often too.
        points: 3
      - id: distance
        text: >
          Find the total-variation distance between the two occupancy measures. Count the time in s5 as one
          more entry.
        ask: occupancy_distance
        with: {first: uniform, second: *second, start: *spread}
        entry: total_variation
        decimals: 3
        steps: false
        points: 2

  - id: car-shaped
    title: "Exercise 10: reshaping the rewards"
    text: |
      Give the racing car of Exercise 5 the potential $\Phi$, which is 4 for a cool engine, 2 for a warm one,
      and 0 for an overheated one. Add $\gamma \Phi(s') - \Phi(s)$ to the reward of each move from $s$ to $s'$.
      Find the new rewards. Does the optimal policy change?

      Model: Berkeley CS188 online textbook, MDP chapter.
    model: car
    ask: shaped
    with: {potential: {cool: 4, warm: 2}}
    answer: >
      No. Along any path the added terms telescope to $-\Phi(S_0)$, whatever the policy. So every policy's
      value in a state falls by the same amount, and their order stands.
    rubric:
      - {points: 2, for: The new rewards.}
      - {points: 2, for: The telescoping sum.}
    room: 10

  - id: reducible
    title: "Exercise 11: the structure of a chain"
    text: |
      Consider this chain on six states.

      Model: the QuantEcon notebook Finite Markov Chains: Examples, example 1 (Jarvis & Shier, Exercise 3).
    model: reducible
    show: [matrix, diagram]
    parts:
      - id: classes
        text: Find the communicating classes. Which are closed, and what are their periods?
        ask: classes
        published: {periods: {0: 1, 1: 1, 4: 1}}
        points: 2
      - id: laws
        text: Find all the stationary laws.
        ask: stationary_distributions
        published: [[1, 0, 0, 0, 0, 0], [0, 0.33333333, 0, 0, 0.66666667, 0]]
        points: 2
      - id: limit
        text: Find the limit of the law of the chain when it starts in state {{start}}.
        ask: limiting
        with: {start: 2}
        points: 2

  - id: die
    title: "Exercise 12: a die from a fair coin"
    text: |
      Start in s0, and at each step let the toss of a fair coin pick one of two arrows. Stop at one of the
      faces d1 to d6.

      Model: Knuth & Yao (1976), as modelled by PRISM and Storm. The published figures are from the tests
      of stormpy.
    model: die
    set: {p: 1/2, q: 1/2}
    show: diagram
    parts:
      - id: one
        text: From each state, find the probability of ending at d1.
        ask: hitting_probability
        with: {target: d1}
        published: {s0: 1/6, s1: 1/3, s2: 0, s3: 2/3}
        points: 2
      - id: tosses
        text: How many tosses does a roll take on average?
        ask: hitting_time
        with: {target: [d1, d2, d3, d4, d5, d6]}
        entry: s0
        published: 11/3
        points: 2

  - id: loaded-die
    title: "Exercise 13: a die from two biased coins"
    text: |
      Roll the die of Exercise 12 with two biased coins, as shown. Find the probability of each face.

      Model: Knuth & Yao (1976), as modelled by PRISM and Storm.
    model: die
    show: diagram
    ask: absorption_probabilities
    entry: s0
    steps: false
    answer: >
      Each face is reached by one path, after any number of turns round one loop. So its probability is that
      of the path, divided by 1 minus that of the loop. For d1 this gives ${{answer.s0.d1}}$.
    points: 4
    room: 10
