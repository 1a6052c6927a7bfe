title: Find the error
text: >
  Each statement below is a slip that is easily made in notes on MDPs. Say what is wrong with it, and
  mend it. Unless an exercise says otherwise, $0 \le \gamma < 1$.
exercises:
  - id: induced
    title: The chain of a policy
    text: |
      A policy $\pi$ turns an MDP into a Markov chain, with
      $$P_\pi(s' \mid s) = \sum_a \pi(a \mid s)\, r(s, a)$$
    proof: reward-for-probability.proof
    answer: >
      The reward stands where the transition probability belongs. The right side should be
      $\sum_a \pi(a \mid s)\, p(s' \mid s, a)$.
    points: 2
  - id: inverse
    title: Solving for the values
    text: The Bellman equation $v = r + \gamma P v$ has the solution $v = (1 - \gamma P)^{-1} r$.
    proof: one-for-identity.proof
    answer: A matrix cannot be taken from a number. The solution is $v = (I - \gamma P)^{-1} r$.
    points: 2
  - id: optimality
    title: The optimality equation
    text: |
      The optimal values satisfy
      $$v_*(s) = \left( \max_a r(s, a) \right) + \gamma \sum_{s'} p(s' \mid s, a)\, v_*(s')$$
    proof: outside-the-max.proof
    answer: >
      The action in the second term is bound by nothing. One action decides both the reward and the
      next state, so both terms belong inside the maximum.
    points: 2
  - id: undiscounted
    title: Any discount
    text: For every $0 \le \gamma \le 1$, the vector $v = (I - \gamma P)^{-1} r$ solves $(I - \gamma P)\, v = r$.
    proof: no-discount.proof
    answer: >
      Each row of $P$ sums to 1, so $I - P$ sends the vector of ones to 0 and has no inverse. The formula
      needs $\gamma < 1$.
    points: 2
  - id: unvisited
    title: A policy from its occupancy measure
    text: |
      Policies and occupancy measures are one to one, since
      $$\pi(a \mid s) = \frac{\rho_\pi(s, a)}{\sum_b \rho_\pi(s, b)}$$
    proof: unvisited-state.proof
    answer: >
      In a state that the policy never visits, the quotient is $0 / 0$. The occupancy measure fixes the
      policy in the visited states only.
    points: 2
