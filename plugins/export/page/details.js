// The panel about one function: its callers and callees, its source lines and its instructions.

/**
 * By function: the cost of the calls between it and the chosen one.
 * @param {Part} part
 * @param {number} metric
 * @param {number} id
 * @param {boolean} callers
 */
function neighboursInStacks(part, metric, id, callers) {
  const ofCallee = part.stacks.function;
  const ofCaller = lookUp(ofCallee, part.stacks.parent);
  const [near, far] = callers ? [ofCallee, ofCaller] : [ofCaller, ofCallee];
  const keys = new Uint32Array(near.length);
  for (let stack = 1; stack < keys.length; stack++)
    if (near[stack] === id) keys[stack] = far[stack];
  return part.byKey(part.byStack(metric), keys, part.profile.functions.count).total;
}

class Details {
  /**
   * @param {Profile} profile
   * @param {CodeData} code
   * @param {Page} page
   */
  constructor(profile, code, page) {
    this.profile = profile;
    this.code = code;
    this.page = page;
    /** @type {Element | null} what had the focus when the panel opened */
    this.opener = null;
    /** @type {View | null} */
    this.view = null;
    this.heading = make("h2", "");
    this.heading.tabIndex = -1;
    this.status = make("span", "status");
    this.panes = make("div", "panes");
    const close = makeButton("Close", () => page.address.change({ function: "" }));
    this.element = make(
      "aside",
      "",
      make("div", "bar", this.heading, this.status, close),
      this.panes,
    );
    this.element.id = "function";
    this.element.hidden = true;
    this.element.setAttribute("aria-label", "The chosen function");
    this.showPanes = remembered(this.fillPanes.bind(this));
  }

  /** @param {View} view */
  show(view) {
    const hadFocus = this.element.contains(document.activeElement);
    if (!hadFocus) this.opener = document.activeElement;
    this.view = view;
    this.element.hidden = !view.marked;
    document.documentElement.classList.toggle("with-panel", view.marked > 0);
    this.showPanes(view.part, view.metric, view.marked);
    if (!hadFocus) return;
    if (!view.marked) this.returnFocus();
    else if (!this.element.contains(document.activeElement)) this.heading.focus();
  }

  returnFocus() {
    const { opener } = this;
    const usable = opener instanceof HTMLElement && opener.isConnected && opener !== document.body;
    (usable ? opener : this.page.searchField).focus({ preventScroll: true });
  }

  /**
   * @param {Part} part
   * @param {number} metric
   * @param {number} id
   */
  fillPanes(part, metric, id) {
    const { profile, code, view } = this;
    this.panes.replaceChildren();
    if (!id || !view) return;
    this.heading.replaceChildren(makeName(profile.labelOf(id), profile.functions.name[id], null));
    this.status.textContent = [profile.moduleOf(id), ...this.figures(part, metric, id)]
      .filter(Boolean)
      .join(" · ");
    if (profile.metrics[metric].kind !== "sum") {
      this.panes.append(
        make("p", "remark", "Choose a metric that adds up to see its calls and its lines."),
      );
      return;
    }
    const calls = [true, false].map((callers) => this.listNeighbours(part, metric, id, callers));
    const ofCode = profile.comparison ? [] : [listSource(view, code), listInstructions(view, code)];
    const [callers, callees, ...others] = [...calls, ...ofCode].map((listing, index) =>
      makePane(["callers", "callees", "source", "instructions"][index], listing),
    );
    this.panes.append(make("div", "calls", callers, callees), ...others);
    for (const { list, hottest } of ofCode) list?.centre(hottest ?? 0);
  }

  /**
   * @param {Part} part
   * @param {number} metric
   * @param {number} id
   */
  figures(part, metric, id) {
    const { name, unit, kind } = this.profile.metrics[metric];
    if (this.profile.comparison) {
      const [before, after] = [BASELINE, CANDIDATE].map((side) => part.sumByFunction(side));
      /** @type {(from: number, to: number) => string} */
      const step = (from, to) => `${formatAmount(from, unit)} → ${formatAmount(to, unit)}`;
      const withCallees = `with callees: ${step(before.total[id], after.total[id])}`;
      return [
        `self: ${step(before.self[id], after.self[id])}`,
        this.profile.data.hasStacks && withCallees,
      ];
    }
    const self = part.values(metric)[id];
    if (kind !== "sum") return Number.isNaN(self) ? [] : [`${name}: ${formatAmount(self, unit)}`];
    const inclusive = part.inclusive(metric);
    return [
      `self: ${formatWithShare(self, part.total(metric), unit)}`,
      inclusive && `with callees: ${formatWithShare(inclusive[id], part.total(metric), unit)}`,
    ];
  }

  /**
   * As neighboursInStacks(), for a backend that counted the calls; and how many there were.
   * @param {number} metric
   * @param {number} id
   * @param {boolean} callers
   */
  countedNeighbours(metric, id, callers) {
    const costs = new Float64Array(this.profile.functions.count);
    const counts = costs.slice();
    for (const call of this.code.calls) {
      const [near, far] = callers ? [call[1], call[0]] : [call[0], call[1]];
      if (near !== id || !far) continue;
      counts[far] += call[2];
      costs[far] += call[3 + metric];
    }
    return { costs, counts };
  }

  /**
   * @param {Part} part
   * @param {number} metric
   * @param {number} id
   * @param {boolean} callers
   * @returns {Listing}
   */
  listNeighbours(part, metric, id, callers) {
    const { profile } = this;
    const title = callers ? "Callers" : "Callees";
    const byCount = this.code.calls.length > 0;
    if (byCount && (!part.isWhole || part.choice.ownCode)) {
      return {
        remarks: callers ? ["This result counts calls only over the whole run and all code."] : [],
      };
    }
    const counted = byCount ? this.countedNeighbours(metric, id, callers) : null;
    const costs = counted?.costs ?? neighboursInStacks(part, metric, id, callers);
    const before = profile.comparison && neighboursInStacks(part, BASELINE, id, callers);
    const present = keepIf(
      numbersBelow(costs.length),
      (far) => costs[far] || before?.[far] || counted?.counts[far],
    );
    const rows = orderBy(present, costs, true);
    if (!rows.length && (profile.data.hasStacks || counted))
      return { remarks: [`No ${title.toLowerCase()}.`] };
    if (!rows.length) {
      return {
        remarks: callers ? ["This result has no call stacks: collect with `call_graph`."] : [],
      };
    }

    const headings = before ? ["Baseline", "Candidate"] : ["Share", ...(counted ? ["Calls"] : [])];
    const cellsOfHead = [
      ...headings.map((text) => make("th", "", text)),
      make("th", "function", title),
    ];
    const list = new Rows(title, cellsOfHead, PANEL_ROW_HEIGHT);
    const { unit } = profile.metrics[metric];
    list.fill(rows.length, (row) => {
      const far = rows[row];
      const cells = before
        ? [before, costs].map((values) => make("td", "amount", formatAmount(values[far], unit)))
        : [makeCostCell(costs[far], part.total(metric), costs[rows[0]])];
      if (counted) cells.push(make("td", "amount", formatNumber(counted.counts[far])));
      const name = makeName(profile.labelOf(far), profile.functions.name[far], () =>
        this.page.reveal(far),
      );
      return make("tr", "", ...cells, make("td", "function", name));
    });
    return { remarks: [], list };
  }
}

/**
 * @param {string} name
 * @param {Listing} listing
 */
function makePane(name, { remarks, list }) {
  const lines = remarks.map((remark) =>
    make("p", "remark", ...(typeof remark === "string" ? withCodeMarks(remark) : [remark])),
  );
  const pane = make("div", list ? "pane" : "pane bare", make("div", "remarks", ...lines));
  if (list) pane.prepend(list.element);
  pane.dataset.name = name;
  return pane;
}
