// What each thread did over time. Dragging over it chooses a period.

const LANE_HEIGHT = 22;
const MOST_LANES = 100;
const NARROWEST_BAR = 3; // in pixels; a thinner one would show the noise of sampling
const TICK_SPACING = 70;
const TICK_LABEL_WIDTH = 44;
const LEAST_DRAG = 4;

/** The metrics into which a thread's time divides, in the order in which they are stacked. */
const THREAD_STATES = [
  { name: "cpu_time", label: "running", colour: "--running" },
  { name: "queue_time", label: "ready, without a CPU", colour: "--ready" },
  { name: "wait_time", label: "blocked", colour: "--blocked" },
];

/** @typedef {{metric: number, label: string, colour: string}} Layer */

/**
 * @typedef {object} Lane
 * @property {number} thread -1 for the sum of all
 * @property {Float64Array[]} layers by layer and step
 */

class Timeline {
  /**
   * @param {Profile} profile
   * @param {Page} page
   */
  constructor(profile, page) {
    this.profile = profile;
    this.page = page;
    /** @type {Layer[]} */
    this.layers = [];
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {View | null} */
    this.view = null;
    this.repaint = oncePerFrame(() => this.paint());
    /** @type {(...whatIsPainted: unknown[]) => void} */
    this.repaintFor = remembered(this.repaint);
    this.showLanes = remembered(this.fillLanes.bind(this));

    this.canvas = make("canvas", "");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", "Timeline. The fields From and To choose a period.");
    this.axis = make("div", "axis");
    this.names = make("div", "lane-names");
    this.window = make("div", "period");
    this.plot = make("div", "lanes", this.canvas, this.window);
    this.status = make("span", "status");
    this.legend = make("p", "legend");
    this.bounds = [this.makeBound("from", "From"), this.makeBound("to", "To")];
    const fields = this.bounds.map(({ element }) => element);
    const bar = make("div", "bar", make("h2", "", "Timeline"), this.status, ...fields);
    const grid = make("div", "grid", make("div", "axis"), this.axis, this.names, this.plot);
    this.element = make("section", "timeline", bar, grid, this.legend);
    this.listen();
  }

  /**
   * @param {string} key
   * @param {string} label
   */
  makeBound(key, label) {
    const input = make("input", "");
    Object.assign(input, { id: key, type: "number", min: 0, step: "any", autocomplete: "off" });
    input.placeholder = formatNumber(
      key === "from" ? this.profile.period.from : this.profile.period.to,
    );
    input.addEventListener("change", () => this.page.address.change({ [key]: input.value }));
    return { key, input, element: make("label", "", label, input, "s") };
  }

  /** @param {View} view */
  show(view) {
    const { address } = this.page;
    const { choice } = view.part;
    this.view = view;
    this.showLanes(view.metric, choice.process, choice.rank);
    this.element.hidden = !this.layers.length;
    for (const { key, input } of this.bounds) input.value = address.text(key);
    this.showPeriod(choice.from, choice.to);
    this.lanes.forEach(({ thread }, lane) => {
      const chosen = choice.thread === (thread < 0 ? "" : String(thread));
      this.names.children[lane].setAttribute("aria-pressed", String(chosen));
    });
    this.repaintFor(this.lanes, choice.thread, this.page.isDark());
  }

  /**
   * @param {number} metric
   * @returns {Layer[]}
   */
  layersOf(metric) {
    const { profile } = this;
    const { name, kind, timed } = profile.metrics[metric];
    const states = THREAD_STATES.map((state) => ({
      ...state,
      metric: profile.findMetric(state.name),
    }));
    if (name === "thread_time" || states.some((state) => state.metric === metric)) {
      const known = states.filter((state) => profile.metrics[state.metric]?.timed);
      if (known.length) return known;
    }
    return kind === "sum" && timed ? [{ metric, label: name, colour: "--running" }] : [];
  }

  /** The threads that may be chosen, those that run most first. */
  rankThreads() {
    const { profile, layers } = this;
    const running = new Float64Array(profile.threads.length);
    const seen = new Uint8Array(running.length);
    for (const layer of layers) {
      const { thread, value } = profile.metrics[layer.metric];
      for (let at = 0; at < thread.length; at++) {
        seen[thread[at]] = 1;
        if (layer === layers[0]) running[thread[at]] += value[at];
      }
    }
    const offered = keepIf(
      numbersBelow(seen.length),
      (id) => seen[id] && this.view?.part.offered[id],
    );
    return [...orderBy(offered, running, true)];
  }

  /**
   * The process and the rank are arguments so that a change of them is noticed.
   * @param {number} metric
   * @param {string} _process
   * @param {string} _rank
   */
  fillLanes(metric, _process, _rank) {
    const { profile } = this;
    this.layers = this.layersOf(metric);
    const threads = this.rankThreads();
    const shown = [...(threads.length === 1 ? [] : [-1]), ...threads.slice(0, MOST_LANES)];
    this.lanes = shown.map((thread) => ({
      thread,
      layers: this.layers.map(() => new Float64Array(profile.steps + 1)),
    }));
    const laneOf = new Map(this.lanes.map((lane) => [lane.thread, lane]));
    const offered = this.view?.part.offered ?? [];
    this.layers.forEach((layer, index) => {
      const { thread, step, value } = profile.metrics[layer.metric];
      const ofAll = laneOf.get(-1)?.layers[index];
      const ofThread = profile.threads.map((_, id) => laneOf.get(id)?.layers[index]);
      for (let at = 0; at < step.length; at++) {
        const own = ofThread[thread[at]];
        if (own) own[step[at]] += value[at];
        if (ofAll && offered[thread[at]]) ofAll[step[at]] += value[at];
      }
    });

    this.names.replaceChildren(...shown.map((thread) => this.makeLaneName(thread)));
    this.canvas.style.height = `${shown.length * LANE_HEIGHT}px`;
    this.status.textContent =
      threads.length > MOST_LANES ? `The busiest ${MOST_LANES} of ${threads.length} threads` : "";
    const entries = this.layers.map(({ colour, label }) =>
      makeLegendEntry(`var(${colour})`, label),
    );
    // A profile of waiting leaves out the threads that only wait for work.
    const rest = this.layers.length > 1 ? "idle, or not sampled" : "not on a CPU";
    if (this.isThreadTime()) entries.push(makeLegendEntry("var(--line)", rest));
    this.legend.replaceChildren(...entries, make("span", "help", "Drag to choose a period."));
  }

  isThreadTime() {
    return this.layers[0]?.label === THREAD_STATES[0].label;
  }

  /** @param {number} thread */
  laneName(thread) {
    return thread < 0 ? "All threads" : this.profile.threadName(this.profile.threads[thread]);
  }

  /** @param {number} thread */
  makeLaneName(thread) {
    const { address } = this.page;
    const button = makeButton("", () => {
      const again = address.text("thread") === String(thread);
      address.change({ thread: thread < 0 || again ? "" : thread });
    });
    // Threads often differ only in their ids, so the name is cut first.
    button.title = this.laneName(thread);
    const [name, id = ""] = button.title.split(/(?= \(\d+\)$)/);
    button.append(make("span", "", name), id);
    return button;
  }

  /** @param {number} seconds */
  shareOfWidth(seconds) {
    const { from, to } = this.profile.period;
    return Math.max(0, Math.min(1, (seconds - from) / (to - from)));
  }

  /**
   * The time under the pointer, with no more digits than a pixel tells.
   * @param {MouseEvent} event
   */
  timeAt(event) {
    const { from, to } = this.profile.period;
    const box = this.canvas.getBoundingClientRect();
    const share = Math.max(0, Math.min(1, (event.clientX - box.left) / box.width));
    const digits = Math.max(0, Math.ceil(-Math.log10((to - from) / 100)));
    return Number((from + share * (to - from)).toFixed(digits + 1));
  }

  /**
   * @param {number} from NaN for an open end
   * @param {number} to
   */
  showPeriod(from, to) {
    this.window.hidden = Number.isNaN(from) && Number.isNaN(to);
    const left = this.shareOfWidth(from || 0);
    const right = Number.isNaN(to) ? 1 : this.shareOfWidth(to);
    this.window.style.left = `${100 * left}%`;
    this.window.style.width = `${100 * Math.max(right - left, 0)}%`;
  }

  listen() {
    const { plot, page } = this;
    /** @type {PointerEvent | null} */
    let pressed = null;
    /** @type {(start: MouseEvent, end: MouseEvent) => number[]} */
    const between = (start, end) => [this.timeAt(start), this.timeAt(end)].sort((a, b) => a - b);
    plot.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      pressed = event;
      plot.setPointerCapture(event.pointerId);
    });
    plot.addEventListener("pointermove", (event) => {
      if (!pressed) return this.describe(event);
      const [from, to] = between(pressed, event);
      this.showPeriod(from, to);
      page.tip.show(event, `${from} to ${to} s`, []);
    });
    plot.addEventListener("pointerup", (event) => {
      if (!pressed) return;
      const [from, to] = between(pressed, event);
      const dragged = Math.abs(event.clientX - pressed.clientX) >= LEAST_DRAG;
      page.address.change(dragged ? { from, to } : { from: "", to: "" });
    });
    plot.addEventListener("lostpointercapture", () => {
      pressed = null;
      page.tip.hide();
      this.showPeriod(page.address.number("from"), page.address.number("to"));
    });
    plot.addEventListener("pointerleave", () => page.tip.hide());
    new ResizeObserver(this.repaint).observe(plot);
  }

  /** The steps of time that share a bar, and the time that they cover. */
  bars() {
    const { period, steps, data } = this.profile;
    const { step } = data.time;
    const stepWidth = (this.canvas.clientWidth * step) / (period.to - period.from);
    const stride = Math.ceil(NARROWEST_BAR / stepWidth);
    const bars = [];
    for (let first = Math.floor(period.from / step) + 1; first <= steps; first += stride) {
      const from = Math.max((first - 1) * step, period.from);
      const to = Math.min((first - 1 + stride) * step, period.to);
      if (to > from) bars.push({ first, end: first + stride, from, to });
    }
    return bars;
  }

  /**
   * By layer: a lane's value for each second.
   * @param {Lane} lane
   * @param {{first: number, end: number, from: number, to: number}} bar
   */
  rates(lane, { first, end, from, to }) {
    return lane.layers.map((values) => {
      let sum = 0;
      for (let step = first; step < end && step < values.length; step++) sum += values[step];
      return sum / (to - from);
    });
  }

  /**
   * The function in which a lane spent most during a bar, or 0.
   * @param {Lane} lane
   * @param {{first: number, end: number}} bar
   */
  topFunction(lane, { first, end }) {
    if (!this.view) return 0;
    const { stacks, offered } = this.view.part;
    const { stack, thread, step, value } = this.profile.metrics[this.view.metric];
    const sums = new Float64Array(this.profile.functions.count);
    let top = 0;
    for (let at = 0; at < step.length; at++) {
      if (step[at] < first || step[at] >= end) continue;
      if (lane.thread < 0 ? !offered[thread[at]] : thread[at] !== lane.thread) continue;
      const id = stacks.chargedFunction[stack[at]];
      sums[id] += value[at];
      if (sums[id] > sums[top]) top = id;
    }
    return top;
  }

  /** @param {PointerEvent} event */
  describe(event) {
    const top = this.canvas.getBoundingClientRect().top;
    const lane = this.lanes[Math.floor((event.clientY - top) / LANE_HEIGHT)];
    const time = this.timeAt(event);
    const bar = this.bars().find(({ from, to }) => from <= time && time <= to);
    if (!lane || !bar) return this.page.tip.hide();
    const { unit } = this.profile.metrics[this.layers[0].metric];
    const lines = this.rates(lane, bar).map((rate, index) => {
      let amount = `${formatAmount(rate, unit)} a second`;
      if (this.isThreadTime() && lane.thread < 0) amount = `${rate.toFixed(1)} threads`;
      else if (this.isThreadTime()) amount = formatAmount(Math.min(100 * rate, 100), "percent");
      return `${this.layers[index].label}: ${amount}`;
    });
    const id = this.topFunction(lane, bar);
    if (id) lines.push(`most in ${this.profile.labelOf(id)}`);
    this.page.tip.show(event, `${this.laneName(lane.thread)} at ${time} s`, lines);
  }

  paintAxis() {
    const { from, to } = this.profile.period;
    const [symbol, size] = scaleUnit("seconds", to);
    const rough = (to - from) / size / Math.max(2, this.canvas.clientWidth / TICK_SPACING);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = size * power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    this.axis.replaceChildren();
    const last = to - ((to - from) * TICK_LABEL_WIDTH) / this.canvas.clientWidth;
    for (let tick = Math.ceil(from / step); tick * step < last; tick++) {
      const label = make("span", "", `${Number(((tick * step) / size).toPrecision(9))} ${symbol}`);
      label.style.left = `${100 * this.shareOfWidth(tick * step)}%`;
      this.axis.append(label);
    }
  }

  paint() {
    const width = this.canvas.clientWidth;
    if (!width || !this.view) return;
    this.paintAxis();
    const context = startPainting(this.canvas);
    const style = getComputedStyle(this.canvas);
    const colours = this.layers.map(({ colour }) => style.getPropertyValue(colour));
    const bars = this.bars();
    const edges = bars.map(({ from, to }) =>
      [from, to].map((at) => Math.round(width * this.shareOfWidth(at))),
    );
    const rates = this.lanes.map((lane) => bars.map((bar) => this.rates(lane, bar)));
    const sums = rates.map((lane) => lane.map((layers) => layers.reduce((a, b) => a + b, 0)));
    const peaks = sums.map((lane) => Math.max(0, ...lane));
    // A thread's lane is full when it uses all of its time. Other metrics share the highest peak.
    const threadPeak = Math.max(0, ...peaks.filter((_, lane) => this.lanes[lane].thread >= 0));
    const { thread: chosen } = this.view.part.choice;

    this.lanes.forEach(({ thread }, lane) => {
      let full = thread < 0 ? peaks[lane] : threadPeak;
      if (this.isThreadTime()) full = thread < 0 ? Math.max(peaks[lane], 1) : 1;
      const [floor, room] = [(lane + 1) * LANE_HEIGHT - 2, LANE_HEIGHT - 3];
      context.globalAlpha = chosen && chosen !== String(thread) ? 0.35 : 1;
      const active = edges.filter((_, bar) => sums[lane][bar] > 0);
      if (!active.length) return;
      context.fillStyle = style.getPropertyValue("--line"); // from its first sample to its last
      context.fillRect(
        active[0][0],
        floor - room,
        active[active.length - 1][1] - active[0][0],
        room,
      );
      colours.forEach((colour, layer) => {
        context.fillStyle = colour;
        edges.forEach(([left, right], bar) => {
          const values = rates[lane][bar];
          if (!(values[layer] > 0)) return;
          const scale = room / Math.max(full, sums[lane][bar]);
          let below = 0;
          for (let lower = 0; lower < layer; lower++) below += values[lower];
          context.fillRect(left, floor - below * scale, right - left, -values[layer] * scale);
        });
      });
    });
  }
}
