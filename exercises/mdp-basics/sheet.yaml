title:
  en: Markov decision processes
  zh: 马尔可夫决策过程
text:
  en: >
    Two worked examples and seven exercises. Throughout, a reward is earned on leaving a state, and the
    return is $G_t = R_{t+1} + \gamma R_{t+2} + \gamma^2 R_{t+3} + \cdots$, with $0 \le \gamma < 1$.
  zh: 本文包括两道例题和七道习题。全文约定：奖励在离开状态时获得，回报为 $G_t = R_{t+1} + \gamma R_{t+2} + \gamma^2 R_{t+3} + \cdots$，其中 $0 \le \gamma < 1$。
names:
  zh: {sunny: 晴, cloudy: 多云, rainy: 雨, stay: 停留, go: 前往, N: 北, E: 东, S: 南, W: 西}
models:
  weather: weather.yaml
  two: two-state.yaml
  clock: clock.yaml

exercises:
  - id: weather
    title:
      en: "Example 1: the weather"
      zh: 例 1：天气
    text:
      en: Each day's weather depends only on that of the day before, and each kind of day has its reward.
      zh: 每天的天气只取决于前一天的天气，每种天气各有一个奖励。
    model: weather
    show: [matrix, diagram]
    parts:
      - id: stationary
        title:
          en: The long run
          zh: 长期行为
        text:
          en: What share of all days is sunny, cloudy and rainy?
          zh: 长期来看，晴天、多云和雨天各占多大比例？
        ask: stationary
        published: [0.462, 0.308, 0.231]
        simulate: true
      - id: values
        title:
          en: The values
          zh: 状态价值
        text:
          en: Find the value of each state at $\gamma = 0.9$.
          zh: 求 $\gamma = 0.9$ 时各状态的价值。
        ask: value
        with: {discount: 0.9}
        published: [10.463, 7.575, 5.641]
        simulate: true
      - id: any-discount
        title:
          en: Any discount
          zh: 任意折扣因子
        text:
          en: Give the value of a sunny day as a function of $\gamma$.
          zh: 把晴天的价值表示为 $\gamma$ 的函数。
        ask: value
        entry: sunny

  - id: two-state
    title:
      en: "Example 2: stay or go"
      zh: 例 2：停留还是前往
    text:
      en: >
        In A you may stay, for a reward of 1, or go to B, for nothing. B pays 2 at every step and is
        never left. For each policy below, find the occupancy measure $\rho$ at $\gamma = 0.9$, and the
        return $J = \langle \rho, r \rangle / (1 - \gamma)$. Then find the value of A for any $\gamma$.
      zh: 在状态 A 可以停留，得到奖励 1；也可以前往 B，没有奖励。进入 B 后不再离开，每步得到奖励 2。对下列各策略，求 $\gamma = 0.9$ 时的占用度量 $\rho$ 和回报 $J = \langle \rho, r \rangle / (1 - \gamma)$，再对任意 $\gamma$ 求 A 的价值。
    model: two
    show: [table, diagram]
    parts:
      - id: stay
        title:
          en: Always stay
          zh: 总是停留
        ask: occupancy
        with: {policy: {A: stay}, discount: 0.9}
        published: {A: {stay: 1, go: 0}, B: {stay: 0}, J: 10}
      - id: stay-value
        title:
          en: Always stay, for any discount
          zh: 总是停留，折扣因子任意
        ask: value
        with: {policy: {A: stay}}
      - id: go
        title:
          en: Always go
          zh: 总是前往
        ask: occupancy
        with: {policy: {A: go}, discount: 0.9}
        published: {A: {stay: 0, go: 0.1}, B: {stay: 0.9}, J: 18}
      - id: go-value
        title:
          en: Always go, for any discount
          zh: 总是前往，折扣因子任意
        ask: value
        with: {policy: {A: go}}
      - id: half
        title:
          en: Half and half
          zh: 各取一半
        ask: occupancy
        with: {policy: {A: {stay: 1/2, go: 1/2}}, discount: 0.9}
        published: {A: {stay: 1/11, go: 1/11}, B: {stay: 9/11}, J: 17.273}
        picture: true
      - id: half-value
        title:
          en: Half and half, for any discount
          zh: 各取一半，折扣因子任意
        ask: value
        with: {policy: {A: {stay: 1/2, go: 1/2}}}
      - id: mixed
        title:
          en: Any mixture
          zh: 任意混合
        text:
          en: Now go with probability $p$. Find the value of A, and its derivative in $p$.
          zh: 现在以概率 $p$ 选择前往。求 A 的价值及其对 $p$ 的导数。
        ask: value_derivative
        with: {policy: {A: {stay: 1 - p, go: p}}, parameter: p}
        answer:
          en: >
            The derivative at A is ${{mixed.A}}$, whose sign does not depend on $p$. So mixing never
            beats the better of the two pure policies.
          zh: A 的价值的导数为 ${{mixed.A}}$，其符号与 $p$ 无关。因此，混合策略不会优于两个确定性策略中较好的那一个。
    answer:
      en: >
        At $\gamma = 0.9$ the three returns are ${{stay.J}}$, ${{go.J}}$ and
        ${{half.J}} \approx {{half.J:3}}$, so going at once is best. Each is what the formula for the
        value of A gives at that discount.
      zh: 当 $\gamma = 0.9$ 时，三个策略的回报依次为 ${{stay.J}}$、${{go.J}}$ 和 ${{half.J}} \approx {{half.J:3}}$，所以立即前往最好。把这个折扣因子代入 A 的价值公式，得到的正是这三个数。

  - id: tie
    title:
      en: "Exercise 1: a lower discount"
      zh: 习题 1：较小的折扣因子
    text:
      en: Take the model of Example 2.
      zh: 沿用例 2 的模型。
    model: two
    parts:
      - id: half
        title:
          en: Is going still optimal at $\gamma = 0.5$?
          zh: 当 $\gamma = 0.5$ 时，前往是否仍然最优？
        ask: optimal
        with: {discount: 0.5}
        points: 2
        answer:
          en: >
            Yes, but no longer alone: the optimal actions in A are {{half.actions.A}}, each worth
            ${{half.A}}$. At this discount every policy is optimal.
          zh: 仍然最优，但不再是唯一的最优动作：A 处的最优动作为 {{half.actions.A}}，价值都是 ${{half.A}}$。在这个折扣因子下，所有策略都是最优的。
      - id: where
        title:
          en: Where do the two strategies tie?
          zh: 两个策略何时不分优劣？
        ask: tie
        with: {first: {A: stay}, second: {A: go}}
        picture: true
        points: 2
        answer:
          en: >
            They tie at $\gamma = {{where}}$. Staying wins below that, where the first reward counts
            most, and going wins above it.
          zh: 当 $\gamma = {{where}}$ 时两者回报相等。折扣因子小于此值时，第一步的奖励起主要作用，停留更好；大于此值时，前往更好。

  - id: v-from-q
    title:
      en: "Exercise 2: state values from action values"
      zh: 习题 2：由动作价值求状态价值
    text:
      en: Prove that $v_\pi(s) = \sum_a \pi(a \mid s)\, q_\pi(s, a)$.
      zh: 证明 $v_\pi(s) = \sum_a \pi(a \mid s)\, q_\pi(s, a)$。
    proof: v-from-q.proof
    points: 3
    room: 10

  - id: not-markov
    title:
      en: "Exercise 3: a state that is not Markov"
      zh: 习题 3：不具有马尔可夫性的状态
    text:
      en: Give a representation of a state that is not Markov, and repair it.
      zh: 举出一种不具有马尔可夫性的状态表示，并加以修正。
    parts:
      - id: fails
        title:
          en: The representation
          zh: 状态表示
        text:
          en: >
            Take a hand that turns a quarter at each step, from a random position. It is seen only
            through a lamp, which shows 0 at N and E, and 1 at S and W. Is the lamp a Markov state?
          zh: 一根指针从随机位置出发，每步转过四分之一圈。我们只能通过一盏灯来观察它：指针指向北或东时灯显示 0，指向南或西时显示 1。以灯的读数为状态，是否具有马尔可夫性？
        model: clock
        ask: is_markov
        with: {observe: &lamp {N: 0, E: 0, S: 1, W: 1}}
        points: 2
      - id: repair
        title:
          en: The repair
          zh: 修正
        text:
          en: Are the last two observations together a Markov state?
          zh: 把最近两次观测合起来作为状态，是否具有马尔可夫性？
        model: clock
        ask: is_markov
        with: {observe: *lamp, order: 2}
        points: 2
    answer:
      en: >
        The lamp runs through 0, 0, 1, 1 for ever, so a 0 alone does not say whether it is the first or
        the second. The last two observations give the position of the hand, and so they are Markov.
      zh: 灯的读数按 0、0、1、1 不断循环，所以只看到一个 0，无法判断它是前一个还是后一个。最近两次观测则能确定指针的位置，因而具有马尔可夫性。

  - id: range
    title:
      en: "Exercise 4: the range of the return"
      zh: 习题 4：回报的取值范围
    text:
      en: If $|R| \le 1$ at every step and $\gamma = 0.99$, what values can the return take?
      zh: 若每一步都有 $|R| \le 1$，且 $\gamma = 0.99$，回报可以取哪些值？
    ask: return_range
    with: {bound: 1, discount: 0.99}
    proof: return-bound.proof
    points: 2

  - id: history
    title:
      en: "Exercise 5: policies without memory"
      zh: 习题 5：无记忆策略
    text:
      en: Why is it enough to consider policies that ignore the history?
      zh: 为什么只需考虑不依赖历史的策略？
    proof: history.proof
    answer:
      en: >
        Given the present state and action, the past changes neither the law of the next state nor the
        reward. So no use of the history gains anything on $v_*$ in one step, and the steps add up. A
        greedy policy attains $v_*$, and it looks only at the present state.
      zh: 给定当前的状态和动作，历史既不影响下一状态的分布，也不影响奖励。因此无论怎样利用历史，每一步都不会比 $v_*$ 更好，逐步累加后亦然。贪心策略达到 $v_*$，而且只依赖当前状态。
    rubric:
      - points: 2
        for: {en: No step gains on $v_*$., zh: 每一步都不会优于 $v_*$。}
      - points: 1
        for: {en: The steps add up to a bound on the return., zh: 逐步累加，得到回报的上界。}
      - points: 2
        for: {en: A greedy policy attains the bound., zh: 贪心策略达到这个上界。}
    room: 14

  - id: myopic
    title:
      en: "Exercise 6: no future"
      zh: 习题 6：不计未来
    text:
      en: Find the values of the weather at $\gamma = 0$, and explain why $v = r$.
      zh: 求 $\gamma = 0$ 时天气模型中各状态的价值，并解释为什么 $v = r$。
    model: weather
    ask: value
    with: {discount: 0}
    points: 2
    answer:
      en: >
        With $\gamma = 0$ every later reward has weight 0, so $G_t = R_{t+1}$. Its mean from $s$ is
        $r(s)$, and so $v = r = {{myopic}}$.
      zh: 当 $\gamma = 0$ 时，此后各步奖励的权重都是 0，所以 $G_t = R_{t+1}$。从 $s$ 出发，它的期望为 $r(s)$，因此 $v = r = {{myopic}}$。

  - id: flow
    title:
      en: "Exercise 7: the flow equations"
      zh: 习题 7：流量方程
    text:
      en: |
        Prove the flow equations
        $$\sum_a \rho(s', a) = (1 - \gamma)\, \mu_0(s') + \gamma \sum_{s, a} p(s' \mid s, a)\, \rho(s, a)$$
        and derive $J = \langle \rho, r \rangle / (1 - \gamma)$ from them.
      zh: |
        证明流量方程
        $$\sum_a \rho(s', a) = (1 - \gamma)\, \mu_0(s') + \gamma \sum_{s, a} p(s' \mid s, a)\, \rho(s, a)$$
        并由此推出 $J = \langle \rho, r \rangle / (1 - \gamma)$。
    proof: flow.proof
    points: 6
    room: 16
