title: Exercises after Puterman and Howard
text: |
  The models come from Puterman, Markov Decision Processes (1994/2005); from Puterman & Chan, MDP and RL
  textbook (2025 draft); and from Howard, Dynamic Programming and Markov Processes (1960). The wording is
  our own, and so are many of the questions. The discount is $\gamma$, and $0 \le \gamma < 1$ unless an
  exercise says otherwise.

  The published figures for Puterman (1994/2005) were read in a QuantEcon notebook that follows the book.
models:
  two: two-state.yaml
  trap: greedy-trap.yaml
  equal: equal-gain.yaml
  limited: constrained.yaml
  toys: toymaker.yaml

exercises:
  - id: two-policies
    title: "Exercise 1: two states and two policies"
    text: |
      State s2 loses 1 at every step, and is never left. In s1 you may take 5 with an even chance of
      staying, or take 10 and leave at once. The discount given below is for later exercises; in this one,
      treat it as an unknown $\gamma$.

      Model: Puterman (1994/2005), section 3.1, Examples 6.3.1 and 6.4.1.
    model: two
    show: [table, diagram]
    parts:
      - id: linger
        text: Find the values of the policy that takes a11.
        ask: value
        with: {policy: {s1: a11}, discount: gamma}
        published: [(5 - 11 gamma/2)/((1 - gamma/2)(1 - gamma)), -1/(1 - gamma)]
        points: 2
      - id: leave
        text: Find the value of s1 under the policy that takes a12.
        ask: value
        with: {policy: {s1: a12}, discount: gamma}
        entry: s1
        published: (10 - 11 gamma)/(1 - gamma)
        points: 1
      - id: where
        text: For which $\gamma$ is each policy optimal?
        ask: regions
        published: 10/11
        picture: true
        answer: >
          Below $\gamma = {{answer}}$ take the larger reward, with a12. Above it take a11, which puts off
          the losses.
        points: 2

  - id: two-iterations
    title: "Exercise 2: policy iteration and value iteration"
    text: |
      Take the model of Exercise 1, with $\gamma = 0.95$.

      Model: Puterman (1994/2005), Examples 6.3.1 and 6.4.1, and Table 6.3.1.
    model: two
    parts:
      - id: policies
        text: Run policy iteration from the policy that takes a12.
        ask: policy_iteration
        with: {initial: {s1: a12}}
        published: [-8.57142857, -20]
        rubric:
          - {points: 1, for: The values of the first policy.}
          - {points: 1, for: "The change to {{answer.policy.s1}}, with the comparison that justifies it."}
          - {points: 2, for: "The values ${{answer}}$, and the test that stops the iteration."}
        room: 12
      - id: values
        text: With a computer, run {{steps}} sweeps of value iteration from 0. How near to $v_*$ do they come?
        ask: value_iteration
        with: {steps: 10}
        decimals: 2
        steps: false
        picture: true
        published: [3.402783, -8.025261]
        answer: >
          They are still far off: s2 has about ${{answer.s2:2}}$, and its value is ${{policies.s2}}$. Each
          sweep multiplies that error by $\gamma$, which is near 1.
        points: 2

  - id: two-program
    title: "Exercise 3: the same problem as a linear program"
    text: |
      Take the model of Exercise 1, with $\gamma = 0.95$, and start in either state with equal probability.
      Write the linear program over values and its dual over occupancies. Solve both, and read off an
      optimal policy.

      Model: Puterman (1994/2005), section 3.1.
    model: two
    ask: linear_program
    with: {start: {s1: 1/2, s2: 1/2}}
    picture: true
    rubric:
      - {points: 2, for: Both programs.}
      - {points: 2, for: "Their common optimum ${{answer}}$, or a stated multiple of it."}
      - {points: 1, for: The policy that takes the actions of positive occupancy.}
    room: 16

  - id: two-patient
    title: "Exercise 4: criteria for the patient"
    text: |
      Take the model of Exercise 1.

      Model: Puterman (1994/2005), section 3.1.
    model: two
    parts:
      - id: gain
        text: Which deterministic policies have the greatest average reward?
        ask: optimal_policies
        with: {criterion: gain}
        answer: Both end in s2, so the average reward cannot tell them apart.
        points: 1
      - id: blackwell
        text: Find a policy that is optimal for all $\gamma$ near enough to 1. From which $\gamma$ on is it?
        ask: blackwell
        points: 2

  - id: trap
    title: "Exercise 5: greedy actions with no discount"
    text: |
      In s1 you may wait, which pays nothing, or collect 1 and stop. There is no discount.

      Model: Puterman & Chan (2025 draft), Example 6.7.
    model: trap
    show: table
    parts:
      - id: greedy
        text: Find $v_*$, and every action that attains the maximum in the optimality equation.
        ask: optimal
        published: {s1: 1, s2: 0, actions: {s1: [a11, a12]}}
        points: 2
      - id: wait
        text: Is the policy that always takes a11 optimal?
        ask: is_optimal
        with: {policy: {s1: a11}}
        steps: false
        answer: >
          Waiting once loses nothing, but waiting for ever never collects the reward. With no discount, a
          policy that is greedy for $v_*$ need not be optimal.
        points: 2
      - id: other
        text: Do the values 2 for s1 and 0 for s2 solve the optimality equation?
        ask: satisfies_bellman
        with: {values: {s1: 2, s2: 0}}
        answer: >
          Any value of s1 from ${{greedy.s1}}$ up solves it, through the action a11. So the equation alone
          does not determine $v_*$.
        points: 1

  - id: equal
    title: "Exercise 6: gain and bias"
    text: |
      The gain $g$ is the long-run reward per step. The bias $h$ solves $g + h = r + Ph$, and has
      long-run mean 0.

      Model: Puterman & Chan (2025 draft), Example 7.11.
    model: equal
    show: table
    parts:
      - id: stay
        text: Find the gain and bias of the policy that takes a11.
        ask: average_reward
        with: {policy: {s1: a11}}
        published: {bias: [0, 2]}
        points: 2
      - id: move
        text: Find those of the policy that takes a12.
        ask: average_reward
        with: {policy: {s1: a12}}
        published: {bias: [-4/3, 2/3]}
        points: 2
      - id: best
        text: What is the optimal gain, and which policy should you prefer?
        ask: optimal_average
        steps: false
        published: {gain: [2, 2], policy: {s1: a11}}
        answer: >
          Both policies have the gain ${{answer.gain.s1}}$. Prefer {{answer.policy.s1}}, whose bias,
          ${{stay.bias}}$, is greater in each state than the other's, ${{move.bias}}$.
        points: 1

  - id: limited
    title: "Exercise 7: a limit on the time in one state"
    text: |
      Maximise the long-run average reward in this model.

      Model: Puterman & Chan (2025 draft), Examples 7.12, 7.13 and 7.16, with the reward of ${{r}}$ for a12
      that is used there.
    model: limited
    set: {r: -5}
    show: table
    parts:
      - id: free
        text: Find the optimal gain, and a policy that attains it.
        ask: optimal_average
        published: {gain: [2.6667, 2.6667]}
        points: 3
      - id: half
        text: Now at most half of all steps may be spent in s1. Find the best gain and policy.
        ask: constrained
        with: {criterion: average, constraints: [[&in-s1 {s1: {a11: 1, a12: 1}}, 1/2]]}
        picture: true
        published:
          value: 1.5
          occupancy: {s1: {a11: 0.375, a12: 0.125}, s2: {a21: 0, a22: 0.5}}
          policy: {s1: {a11: 0.75, a12: 0.25}, s2: {a21: 0, a22: 1}}
        answer: >
          The limit lowers the gain from ${{free.gain.s1}}$ to ${{answer}}$. The best policy randomises: in s1
          it takes a11 with probability ${{answer.policy.s1.a11}}$.
        points: 4
        room: 14
      - id: curve
        text: Draw the best gain as a function of the limit on the share of steps in s1.
        ask: trade_off
        with: {criterion: average, cost: *in-s1}
        picture: true
        points: 3

  - id: toys-horizon
    title: "Exercise 8: the toymaker's last weeks"
    text: |
      Each week a toymaker's product sells well (good) or badly (bad). The toymaker may carry on as usual
      (plain), or spend money to improve next week's chances (invest). The shop closes in {{horizon}} weeks,
      and nothing is discounted. Find the best plan and its expected earnings.

      Model: Howard (1960), the toymaker example.
    model: toys
    show: table
    ask: optimal
    with: {horizon: 4, discount: 1}
    answer: >
      Invest in both states until the last week, when there is no time left for it to pay. The plan earns
      ${{answer.good:3}}$ from a good week and ${{answer.bad:3}}$ from a bad one.
    points: 4
    room: 14

  - id: toys-discount
    title: "Exercise 9: the toymaker stays open"
    text: |
      The shop of Exercise 8 never closes.

      Model: Howard (1960), the toymaker example.
    model: toys
    parts:
      - id: best
        text: Find the optimal policy and values at $\gamma = {{discount}}$.
        ask: optimal
        with: {discount: 0.9}
        points: 3
      - id: where
        text: For which $\gamma$ does investing pay?
        ask: regions
        picture: true
        answer: >
          It pays above $\gamma = {{answer}} \approx {{answer:3}}$. Both states change their action at that
          same discount.
        points: 3

  - id: toys-average
    title: "Exercise 10: the toymaker's weekly average"
    text: |
      The shop of Exercise 8 never closes, and its owner wants the greatest long-run earnings per week.

      Model: Howard (1960), the toymaker example.
    model: toys
    parts:
      - id: plain
        text: Find the gain and bias of never investing.
        ask: average_reward
        with: {policy: {good: plain, bad: plain}}
        points: 2
      - id: best
        text: Find the best policy and its gain.
        ask: optimal_average
        answer: Investing in every week raises the gain from ${{plain.gain.good}}$ to ${{best.gain.good}}$.
        points: 3
