// The flame graph: its controls, and what the pointer and the keys do.

const MOST_ROWS_IN_VIEW = 22;
const LEGEND_MODULES = 7;
const NARROWEST_MARK = 12; // in pixels

class Flame {
  /**
   * @param {Profile} profile
   * @param {Page} page
   */
  constructor(profile, page) {
    this.profile = profile;
    this.page = page;
    /** @type {Scene} */
    this.scene = {
      tree: new Tree(new Uint32Array(1), new Uint32Array(1), [new Float64Array(1)]),
      zoom: 0,
      side: 0,
      marked: 0,
      matches: null,
      leadsToMatch: null,
    };
    this.metric = profile.metrics[profile.data.metric];
    this.bottomUp = false;
    this.pointedAt = -1;
    this.topDownTree = remembered(topDownTree);
    /** @type {(tree: Tree, zoom: string, side: number) => Tree} */
    this.bottomUpTree = remembered((tree, zoom, side) =>
      bottomUpTree(tree, parsePath(zoom), side, profile.functions.count),
    );
    /** @type {(tree: Tree, side: number) => number} */
    this.countLevels = remembered((tree, side) => tree.levels(0, side));
    this.showLegend = remembered(this.fillLegend.bind(this));
    this.findLeads = remembered(findLeadsToMatches);
    this.repaint = oncePerFrame(() => this.paint());

    this.canvas = make("canvas", "");
    this.canvas.tabIndex = 0;
    this.canvas.setAttribute("role", "application");
    this.canvas.setAttribute("aria-label", "Flame graph: arrows move, Enter zooms, Escape resets");
    this.rowMarker = make("div", "row-marker");
    this.spacer = make("div", "spacer", this.canvas, this.rowMarker);
    this.scroller = make("div", "scroller", this.spacer);
    this.status = make("span", "status");
    this.legend = make("p", "legend");
    const title = profile.comparison ? "Differential flame graph" : "Flame graph";
    const bar = make("div", "bar", make("h2", "", title), this.status);
    this.widths = makeChoice(page.address, "widths", "Widths", [
      ["", "candidate"],
      ["baseline", "baseline"],
    ]);
    this.direction = makeSwitch(page.address, "bottom_up", "Bottom-up", { zoom: "" });
    this.reset = makeButton("Reset zoom", () => page.address.change({ zoom: "" }));
    this.reset.id = "reset-zoom";
    if (profile.comparison) bar.append(this.widths.element);
    if (profile.data.stacks.parent.length) bar.append(this.direction.element);
    bar.append(this.reset);
    this.element = make("section", "flame", bar, this.scroller, this.legend);
    this.listen();
  }

  /** @param {View} view */
  show({ part, metric, search, marked }) {
    const { address } = this.page;
    this.metric = this.profile.metrics[metric];
    this.element.hidden = this.metric.kind !== "sum";
    if (this.element.hidden) return;
    const topDown = this.topDownTree(part, metric);
    const ofBaseline = address.text("widths") === "baseline" || !topDown.total[CANDIDATE][0];
    const side = this.profile.comparison && ofBaseline ? BASELINE : CANDIDATE;
    this.bottomUp = address.flag("bottom_up");
    const tree = this.bottomUp ? this.bottomUpTree(topDown, address.text("zoom"), side) : topDown;
    const zoom = tree.follow(parsePath(address.text("zoom")), side);
    const matches = search.functions;
    const leadsToMatch = matches && this.findLeads(tree, matches);
    const old = this.scene;
    this.scene = { tree, zoom, side, marked, matches, leadsToMatch };
    if (tree !== old.tree) this.pointAt(-1);

    // The view keeps the size of the whole graph, so that the page does not jump.
    const allLevels = this.countLevels(topDown, side);
    const levels = tree === topDown && !zoom ? allLevels : tree.levels(zoom, side);
    const shown = Math.min(allLevels, MOST_ROWS_IN_VIEW) * ROW_HEIGHT;
    this.spacer.style.height = `${Math.max(levels * ROW_HEIGHT, shown)}px`;
    this.scroller.style.height = this.canvas.style.height = `${shown}px`;
    if (zoom !== old.zoom) this.scrollToRow(tree.depth[zoom]);
    setEnabled(this.reset, zoom > 0);
    this.widths.show();
    this.direction.show();
    this.showLegend(topDown, this.bottomUp);
    this.status.textContent = this.summary(part, topDown);
    this.repaint();
  }

  /**
   * @param {Part} part
   * @param {Tree} topDown
   */
  summary(part, topDown) {
    const { tree, zoom, side, matches } = this.scene;
    const total = topDown.total[side];
    if (!total[0]) {
      return part.isWhole
        ? "The profile is empty: nothing was sampled."
        : "No sample in this part.";
    }
    const parts = [];
    if (matches) {
      let matched = 0; // a match inside another counts once
      for (let call = 1; call < topDown.count;) {
        const hit = matches[topDown.callee[call]];
        matched += hit ? total[call] : 0;
        call = hit ? topDown.end[call] : call + 1;
      }
      parts.push(`Matched: ${formatWithShare(matched, total[0], this.metric.unit)}`);
    }
    if (zoom) {
      const label = this.profile.labelOf(tree.callee[zoom]);
      parts.push(`${label}: ${this.withShare(tree.total[side][zoom], side)}`);
    }
    return parts.join(" · ") || this.metric.name;
  }

  /**
   * @param {Tree} tree
   * @param {boolean} bottomUp
   */
  fillLegend(tree, bottomUp) {
    const { profile, legend } = this;
    legend.replaceChildren(...(profile.comparison ? changeLegend() : moduleLegend(profile, tree)));
    if (profile.comparison) legend.append(explainTotals(profile.comparison, tree));
    const below = bottomUp ? "callers" : "callees";
    const help = profile.data.hasStacks
      ? `Width is cost, the largest first, not time. A frame's ${below} lie below it.`
      : "This result has no call stacks.";
    legend.append(make("span", "help", help));
  }

  listen() {
    const { canvas, scroller } = this;
    canvas.addEventListener("mousemove", (event) => {
      this.pointAt(this.callAt(event.offsetX, event.offsetY), event);
    });
    canvas.addEventListener("mouseleave", () => this.pointAt(-1));
    canvas.addEventListener("blur", () => this.pointAt(-1));
    canvas.addEventListener("click", (event) => {
      const call = this.callAt(event.offsetX, event.offsetY);
      if (call >= 0) this.open(call);
    });
    canvas.addEventListener("keydown", (event) => {
      if (event.altKey) return; // with an arrow, that is the browser's Back
      if (event.key === "Enter") this.open(this.pointedAt < 0 ? this.scene.zoom : this.pointedAt);
      else if (event.key.startsWith("Arrow")) this.step(event.key);
      else return;
      event.preventDefault();
    });
    scroller.addEventListener("scroll", this.repaint);
    new ResizeObserver(this.repaint).observe(scroller);
  }

  /** @param {number} call */
  pathText(call) {
    return this.scene.tree.pathTo(call).join(".");
  }

  /**
   * Zooms to a call, and shows its function.
   * @param {number} call
   */
  open(call) {
    const id = this.scene.tree.callee[call];
    this.page.address.change({ zoom: this.pathText(call), function: id || "" });
    this.pointAt(-1);
    this.bringRowIntoView(this.scene.tree.depth[this.scene.zoom]);
  }

  /**
   * Chooses a function, and makes sure that one of its frames can be seen.
   * @param {number} id
   */
  reveal(id) {
    const { address } = this.page;
    if (this.element.hidden) return address.change({ function: id });
    const { tree, side } = this.scene;
    const total = tree.total[side];
    let { zoom } = this.scene;
    let call = tree.widestCall(id, zoom, side);
    if (!call) [zoom, call] = [0, tree.widestCall(id, 0, side)];
    if (!call) return this.revealElsewhere(id);

    const widest = (total[call] * this.canvas.clientWidth) / NARROWEST_MARK;
    if (total[zoom] > widest) {
      zoom = call;
      while (total[tree.parent[zoom]] <= widest && zoom) zoom = tree.parent[zoom];
    }
    address.change({ function: id, zoom: this.pathText(zoom) });
    this.bringRowIntoView(tree.depth[call]);
  }

  /**
   * For a function that this graph lacks: one that only the other side of a comparison has, or one
   * that lies outside the zoom of a bottom-up graph.
   * @param {number} id
   */
  revealElsewhere(id) {
    const { address } = this.page;
    const { tree, side, zoom } = this.scene;
    const otherSide = side === BASELINE ? CANDIDATE : BASELINE;
    if (this.bottomUp) {
      address.change(zoom ? { zoom: "" } : { bottom_up: false, zoom: "" });
    } else if (this.profile.comparison && tree.widestCall(id, 0, otherSide)) {
      address.change({ widths: otherSide === BASELINE ? "baseline" : "" });
    } else {
      return address.change({ function: id });
    }
    this.reveal(id);
  }

  /**
   * Scrolls the graph, if it must, so that a row and some of those below it can be seen.
   * @param {number} depth
   */
  scrollToRow(depth) {
    const { scroller } = this;
    const top = depth * ROW_HEIGHT;
    const hidden =
      top < scroller.scrollTop || top + ROW_HEIGHT > scroller.scrollTop + scroller.clientHeight;
    if (hidden) scroller.scrollTop = top - scroller.clientHeight / 2;
  }

  /**
   * Likewise, and scrolls the page too.
   * @param {number} depth
   */
  bringRowIntoView(depth) {
    this.scrollToRow(depth);
    this.rowMarker.style.top = `${depth * ROW_HEIGHT}px`;
    this.rowMarker.scrollIntoView({ block: "nearest" });
  }

  /**
   * The call under a point of the canvas, or -1.
   * @param {number} x
   * @param {number} y
   */
  callAt(x, y) {
    const { tree, side, zoom } = this.scene;
    const [total, start] = [tree.total[side], tree.start[side]];
    if (!total[0]) return -1;
    const depth = Math.floor((Math.max(y, 0) + this.scroller.scrollTop) / ROW_HEIGHT);
    const value = start[zoom] + (x / this.canvas.clientWidth) * total[zoom];
    let call = zoom;
    while (tree.depth[call] > depth) call = tree.parent[call];
    while (tree.depth[call] < depth) {
      let child = call + 1;
      while (child < tree.end[call] && start[child] + total[child] <= value)
        child = tree.end[child];
      if (child >= tree.end[call]) return -1;
      call = child;
    }
    return call;
  }

  /** @param {string} key an arrow */
  step(key) {
    const { tree, side, zoom } = this.scene;
    let call = this.pointedAt < 0 ? zoom : this.pointedAt;
    if (key === "ArrowUp") {
      call = tree.parent[call];
    } else if (key === "ArrowDown") {
      call = tree.children(call, side)[0] ?? call;
    } else if (call) {
      const siblings = tree.children(tree.parent[call], side);
      call = siblings[siblings.indexOf(call) + (key === "ArrowLeft" ? -1 : 1)] ?? call;
    }
    if (call < zoom || call >= tree.end[zoom]) {
      this.page.address.change({ zoom: this.pathText(call) });
      call = this.scene.zoom;
    }
    this.bringRowIntoView(this.scene.tree.depth[call]);
    const row = this.rowMarker.getBoundingClientRect();
    this.pointAt(call, { x: row.left, y: row.top + ROW_HEIGHT / 2 });
  }

  /**
   * @param {number} value
   * @param {number} side
   */
  withShare(value, side) {
    return formatWithShare(value, this.scene.tree.total[side][0], this.metric.unit);
  }

  /** @param {number} call */
  describe(call) {
    const { tree } = this.scene;
    const { total, self } = tree;
    const { comparison } = this.profile;
    if (comparison && !call) {
      const { before, after } = comparison;
      return [
        `Baseline: ${formatAmount(before, this.metric.unit)}`,
        `Candidate: ${formatAmount(after, this.metric.unit)}`,
        `Change: ${formatGrowth(before, after)}`,
      ];
    }
    if (comparison) {
      const change = `Change: ${formatGrowth(total[BASELINE][call], total[CANDIDATE][call])}`;
      const ownChange = formatGrowth(self[BASELINE][call], self[CANDIDATE][call]);
      return [
        `Baseline: ${this.withShare(total[BASELINE][call], BASELINE)}`,
        `Candidate: ${this.withShare(total[CANDIDATE][call], CANDIDATE)}`,
        this.bottomUp ? change : `${change} (self: ${ownChange})`,
      ];
    }
    const { wait } = this.profile.functions;
    const whole = this.withShare(total[0][call], 0);
    if (this.bottomUp) return [`On this path: ${whole}`];
    if (wait[tree.callee[call]]) return [`Blocked: ${whole}`];
    const waits = tree.children(call, 0).filter((child) => wait[tree.callee[child]]);
    const own = waits.reduce((sum, child) => sum + total[0][child], self[0][call]);
    return [`With callees: ${whole}`, `Self: ${this.withShare(own, 0)}`];
  }

  /**
   * Outlines a call, or with -1 none, and describes it near a point of the window.
   * @param {number} call
   */
  pointAt(call, point = { x: 0, y: 0 }) {
    const { profile, page } = this;
    if (call !== this.pointedAt) this.repaint();
    this.pointedAt = call;
    if (call < 0) return page.tip.hide();
    const id = this.scene.tree.callee[call];
    const module = make("span", "muted", profile.moduleOf(id));
    page.tip.show(point, profile.functions.name[id], [module, ...this.describe(call)]);
  }

  paint() {
    const { profile, scene, canvas, scroller, pointedAt } = this;
    const painter = new Painter(profile, scene, canvas, scroller.scrollTop, pointedAt);
    if (scene.tree.total[scene.side][0]) painter.frames();
  }
}

/** @param {string} text */
function parsePath(text) {
  return text ? text.split(".").map(Number) : [];
}

/**
 * @param {Tree} tree
 * @param {Uint8Array} matches
 */
function findLeadsToMatches(tree, matches) {
  const leads = new Uint8Array(tree.count);
  for (let call = tree.count - 1; call > 0; call--) {
    leads[call] |= matches[tree.callee[call]];
    leads[tree.parent[call]] |= leads[call];
  }
  return leads;
}

/**
 * Says why the functions do not add up to the totals, if they do not.
 * @param {ComparisonData} comparison
 * @param {Tree} tree
 */
function explainTotals({ before, after, scaled }, { total }) {
  if (scaled)
    return make("span", "", "The candidate's functions are scaled to the baseline's total.");
  const shares = [total[BASELINE][0] / before, total[CANDIDATE][0] / after];
  if (!shares.every(Number.isFinite) || shares.every((share) => Math.abs(share - 1) < 0.001))
    return "";
  const [ofBefore, ofAfter] = shares.map((share) => formatAmount(100 * share, "percent"));
  return make(
    "span",
    "",
    `Functions add up to ${ofBefore} of the baseline's total, and ${ofAfter} of the candidate's.`,
  );
}

function changeLegend() {
  return [
    makeLegendEntry(changeColour(1, false), "more than the baseline"),
    makeLegendEntry(changeColour(-1, false), "less"),
    make("span", "", "Grey: no change that the evidence supports."),
  ];
}

/**
 * The modules that cover most of the graph.
 * @param {Profile} profile
 * @param {Tree} tree
 */
function moduleLegend(profile, tree) {
  const { functions, data } = profile;
  const areas = new Float64Array(data.modules.length);
  const examples = new Uint32Array(data.modules.length);
  for (let call = tree.count - 1; call > 0; call--) {
    const id = tree.callee[call];
    areas[functions.module[id]] += tree.total[0][call];
    examples[functions.module[id]] = id;
  }
  const ranked = [...largestFirst(areas).subarray(0, LEGEND_MODULES)];
  return (ranked.length > 1 ? ranked : []).map((module) =>
    makeLegendEntry(
      functionColour(profile, examples[module], false),
      data.modules[module] || "no module",
    ),
  );
}
