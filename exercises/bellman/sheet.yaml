title: The Bellman equation
text: >
  A Markov reward process has transition matrix $P$, expected rewards $r$ and a discount
  $0 \le \gamma < 1$. The return is $G_t = \sum_{k \ge 0} \gamma^k R_{t+k+1}$, and the value of a state is
  $v(s) = \mathbb{E}[G_t \mid S_t = s]$.
exercises:
  - id: derive
    title: From the definition
    text: |
      Show that
      $$v(s) = r(s) + \gamma \sum_{s'} P(s' \mid s)\, v(s')$$
      Say where you use the tower rule, and where the Markov property.
    proof: bellman.proof
    points: 5
    room: 16
  - id: solve
    title: In matrix form
    text: Deduce that $v = (I - \gamma P)^{-1} r$.
    proof: closed-form.proof
    points: 3
