// The flame graph: its controls, and what the pointer and the keys do.

const TALLEST_VIEW = 26 * ROW_HEIGHT + AXIS_HEIGHT;
const LEGEND_MODULES = 7;

class Flame {
  /** @param {TreeData} data */
  constructor(data) {
    this.tree = new Tree(data);
    /** @type {View} */
    this.view = { zoom: 0, side: 0, selected: -1, matches: null, leadsToMatch: null, scroll: 0 };
    if (!this.tree.total[0][0] && data.sides === 2) this.view.side = 1;
    this.pending = false;

    this.canvas = make("canvas", "");
    this.canvas.tabIndex = 0;
    this.canvas.setAttribute("aria-label", "Flame graph: arrows move, Enter zooms, Escape resets");
    this.spacer = make("div", "", this.canvas);
    this.scroller = make("div", "scroller", this.spacer);
    this.tip = make("div", "tip");
    this.tip.hidden = true;
    this.tip.setAttribute("role", "status");
    this.status = make("span", "status");
    this.reset = makeButton("Reset zoom", () => this.zoomTo(0));
    const title = data.sides === 2 ? "Differential flame graph" : "Flame graph";
    const bar = make("div", "bar", make("h2", "", title), this.status, this.reset);
    if (data.sides === 2) bar.append(this.makeSideChoice());
    this.element = make("section", "flame", bar, this.scroller, this.makeLegend(), this.tip);
    this.listen();
    this.zoomTo(0);
  }

  makeSideChoice() {
    const choice = make("select", "", new Option("Widths: candidate"), new Option("Widths: baseline"));
    choice.setAttribute("aria-label", "Whose values give the widths");
    choice.selectedIndex = this.view.side;
    choice.addEventListener("change", () => {
      this.view.side = choice.selectedIndex;
      this.zoomTo(this.tree.total[this.view.side][this.view.zoom] ? this.view.zoom : 0);
    });
    return choice;
  }

  makeLegend() {
    const { tree } = this;
    const legend = make("p", "legend");
    /** @type {(colour: string, text: string) => void} */
    const add = (colour, text) => {
      const swatch = make("i", "");
      swatch.style.background = colour;
      legend.append(make("span", "", swatch, text));
    };
    if (tree.data.sides === 2) {
      add(changeColour(1, false), "more than the baseline");
      add(changeColour(-1, false), "less");
      legend.append(make("span", "", "Grey: no change that the evidence supports."));
    } else {
      /** @type {Map<string, {area: number, hue: number}>} */
      const modules = new Map();
      for (let call = 1; call < tree.count; call++) {
        const [, name, hue] = tree.data.functions[tree.callee[call]];
        const module = modules.get(name) ?? { area: 0, hue };
        module.area += tree.total[0][call];
        modules.set(name, module);
      }
      const ranked = [...modules].filter(([, m]) => m.area).sort((a, b) => b[1].area - a[1].area);
      ranked.slice(0, ranked.length > 1 ? LEGEND_MODULES + 1 : 0).forEach(([name, { hue }], rank) => {
        add(`hsl(${hue} 70% 62%)`, rank < LEGEND_MODULES ? name || "no module" : "others");
      });
    }
    const flat = tree.levels(0, this.view.side) <= 2;
    const help = flat ? "This result has no call stacks." : "Click a frame to zoom.";
    legend.append(make("span", "help", help));
    return legend;
  }

  listen() {
    const { canvas, scroller, view } = this;
    canvas.addEventListener("mousemove", (event) => {
      this.select(this.callAt(event.offsetX, event.offsetY), event.clientX, event.clientY);
    });
    canvas.addEventListener("mouseleave", () => this.select(-1, 0, 0));
    canvas.addEventListener("blur", () => this.select(-1, 0, 0));
    canvas.addEventListener("click", (event) => {
      const call = this.callAt(event.offsetX, event.offsetY);
      if (call >= 0) this.zoomTo(call);
    });
    canvas.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.zoomTo(Math.max(view.selected, 0));
      else if (event.key.startsWith("Arrow")) this.step(event.key);
      else return;
      event.preventDefault();
    });
    scroller.addEventListener("scroll", () => this.repaint());
    new ResizeObserver(() => this.repaint()).observe(scroller);
  }

  /**
   * The call under a point of the canvas, or -1.
   * @param {number} x
   * @param {number} y
   */
  callAt(x, y) {
    const { tree, view } = this;
    const [total, start] = [tree.total[view.side], tree.start[view.side]];
    if (y < AXIS_HEIGHT || !total[0]) return -1;
    const depth = Math.floor((y - AXIS_HEIGHT + view.scroll) / ROW_HEIGHT);
    const value = start[view.zoom] + (x / this.canvas.clientWidth) * total[view.zoom];
    let call = view.zoom;
    while (tree.depth[call] > depth) call = tree.parent[call];
    while (tree.depth[call] < depth) {
      let child = call + 1;
      while (child < tree.end[call] && start[child] + total[child] <= value) child = tree.end[child];
      if (child >= tree.end[call]) return -1;
      call = child;
    }
    return call;
  }

  /** @param {string} key an arrow */
  step(key) {
    const { tree, view, scroller } = this;
    let call = view.selected < 0 ? view.zoom : view.selected;
    if (key === "ArrowUp") {
      call = tree.parent[call];
    } else if (key === "ArrowDown") {
      call = tree.children(call, view.side)[0] ?? call;
    } else if (call) {
      const siblings = tree.children(tree.parent[call], view.side);
      call = siblings[siblings.indexOf(call) + (key === "ArrowLeft" ? -1 : 1)] ?? call;
    }
    if (call < view.zoom || call >= tree.end[view.zoom]) this.zoomTo(call);
    const top = tree.depth[call] * ROW_HEIGHT;
    const lowest = top + ROW_HEIGHT + AXIS_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.max(lowest, Math.min(scroller.scrollTop, top));
    const box = scroller.getBoundingClientRect();
    this.select(call, box.left, box.top + AXIS_HEIGHT + top - scroller.scrollTop + ROW_HEIGHT / 2);
  }

  /**
   * @param {number} value
   * @param {number} side
   */
  withShare(value, side) {
    const share = formatAmount((100 * value) / (this.tree.total[side][0] || 1), "percent");
    return `${formatAmount(value, this.tree.data.unit)} (${share})`;
  }

  /** @param {number} call */
  describe(call) {
    const { total, self, data } = this.tree;
    if (data.sides === 1) {
      return [
        `With callees: ${this.withShare(total[0][call], 0)}`,
        `Self: ${this.withShare(self[0][call], 0)}`,
      ];
    }
    /** @type {(values: Float64Array[]) => string} */
    const change = ([after, before]) => {
      if (!before[call]) return after[call] ? "new" : formatChange(0);
      return formatChange((100 * (after[call] - before[call])) / before[call]);
    };
    return [
      `Baseline: ${this.withShare(total[1][call], 1)}`,
      `Candidate: ${this.withShare(total[0][call], 0)}`,
      `Change: ${change(total)} (self: ${change(self)})`,
    ];
  }

  /**
   * Outlines a call, or with -1 none, and describes it near a point of the window.
   * @param {number} call
   * @param {number} x
   * @param {number} y
   */
  select(call, x, y) {
    const { tip, tree } = this;
    if (call !== this.view.selected) this.repaint();
    this.view.selected = call;
    tip.hidden = call < 0;
    if (call < 0) return;
    tip.replaceChildren(
      make("strong", "", tree.name(call)),
      make("div", "muted", tree.module(call)),
      ...this.describe(call).map((line) => make("div", "", line)),
    );
    tip.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - tip.offsetWidth - 24))}px`;
    const below = y + 18 + tip.offsetHeight < innerHeight;
    tip.style.top = `${below ? y + 18 : y - 12 - tip.offsetHeight}px`;
  }

  /** @param {number} call */
  zoomTo(call) {
    const { tree, view } = this;
    view.zoom = call;
    const height = AXIS_HEIGHT + tree.levels(call, view.side) * ROW_HEIGHT;
    // The view keeps the size of the whole graph, so that the page does not jump.
    const shown = Math.min(AXIS_HEIGHT + tree.levels(0, view.side) * ROW_HEIGHT, TALLEST_VIEW);
    this.spacer.style.height = `${Math.max(height, shown)}px`;
    this.scroller.style.height = this.canvas.style.height = `${shown}px`;
    if (!call) this.scroller.scrollTop = 0;
    this.reset.disabled = !call;
    this.report();
  }

  /** @param {Query} query */
  search(query) {
    const { tree, view } = this;
    view.matches = view.leadsToMatch = null;
    if (query) {
      const matches = Uint8Array.from(tree.data.functions, ([name, module], id) =>
        Number(id > 0 && (query(name) || query(module))),
      );
      const leads = Uint8Array.from(tree.callee, (callee) => matches[callee]);
      for (let call = tree.count - 1; call > 0; call--) leads[tree.parent[call]] |= leads[call];
      [view.matches, view.leadsToMatch] = [matches, leads];
    }
    this.report();
  }

  report() {
    const { tree, view } = this;
    const total = tree.total[view.side];
    const parts = [];
    if (!total[0]) parts.push("The profile is empty: nothing was sampled.");
    if (view.matches) {
      let matched = 0; // a match inside another counts once
      for (let call = 1; call < tree.count; ) {
        const hit = view.matches[tree.callee[call]];
        matched += hit ? total[call] : 0;
        call = hit ? tree.end[call] : call + 1;
      }
      parts.push(`Matched: ${this.withShare(matched, view.side)}`);
    }
    if (view.zoom) {
      parts.push(`${tree.name(view.zoom)}: ${this.withShare(total[view.zoom], view.side)}`);
    }
    this.status.textContent = parts.join(" · ") || tree.data.metric;
    this.repaint();
  }

  repaint() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      this.view.scroll = this.scroller.scrollTop;
      const painter = new Painter(this.tree, this.canvas, this.view);
      if (!this.tree.total[this.view.side][0]) return;
      painter.frames();
      painter.axis();
    });
  }
}
