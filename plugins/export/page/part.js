// The part of the profile that the reader has chosen, added up as profmux's own reports do it.

/**
 * @typedef {object} Choice
 * @property {string} thread its place in the profile's list; "" for all, here and below
 * @property {string} process
 * @property {string} rank
 * @property {number} from in seconds, or NaN
 * @property {number} to
 * @property {boolean} ownCode
 */

/** @typedef {{self: Float64Array, total: Float64Array}} Costs `total` is with callees */

class Part {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   */
  constructor(profile, choice) {
    this.profile = profile;
    this.choice = choice;
    this.stacks = choice.ownCode ? profile.ownStacks() : profile.allStacks();
    /** By thread: whether it is of the chosen process and rank. */
    this.offered = profile.threads.map(
      (thread) =>
        (!choice.process || processKey(thread) === choice.process) &&
        (!choice.rank || String(thread.rank) === choice.rank),
    );
    const chosen = this.offered.map(
      (is, id) => is && (!choice.thread || choice.thread === `${id}`),
    );
    /** 1 or 0. A comparison tells no threads apart. */
    this.shareOfThread = Uint8Array.from(profile.comparison ? [true] : chosen, Number);
    this.byTime = !Number.isNaN(choice.from) || !Number.isNaN(choice.to);
    this.isWhole = !this.byTime && chosen.every(Boolean);
    this.shareOfStep = this.findSharesOfSteps();
    /** @type {Costs[]} by metric, once they were asked for */
    this.costsOfStacks = [];
    /** @type {Costs[]} */
    this.costsOfFunctions = [];
  }

  /** A step that is partly chosen counts by that part. */
  findSharesOfSteps() {
    const shares = new Float64Array(this.profile.steps + 1);
    if (!this.byTime) return shares.fill(1);
    const { time } = this.profile.data;
    const from = this.choice.from || 0;
    const to = Number.isNaN(this.choice.to) ? Infinity : this.choice.to;
    for (let step = 1; step < shares.length; step++) {
      const start = Math.max((step - 1) * time.step, time.from);
      const end = Math.min(step * time.step, time.to);
      const overlap = Math.min(end, to) - Math.max(start, from);
      if (overlap > 0) shares[step] = overlap / (end - start);
    }
    return shares;
  }

  /**
   * Adds up the chosen samples of a metric.
   * @param {number} metric
   * @param {"value" | "count"} field
   * @param {Uint32Array} keys by stack
   * @param {number} keyCount
   */
  addUp(metric, field, keys, keyCount) {
    const { stack, thread, step, [field]: amounts } = this.profile.metrics[metric];
    const { shareOfThread, shareOfStep } = this;
    const sums = new Float64Array(keyCount);
    for (let at = 0; at < stack.length; at++) {
      sums[keys[stack[at]]] += amounts[at] * shareOfThread[thread[at]] * shareOfStep[step[at]];
    }
    return sums;
  }

  /**
   * @param {number} metric
   * @returns {Costs}
   */
  byStack(metric) {
    const { standIn, parent, count } = this.stacks;
    if (!this.costsOfStacks[metric]) {
      const self = this.addUp(metric, "value", standIn, count);
      this.costsOfStacks[metric] = { self, total: sumUpwards(parent, self) };
    }
    return this.costsOfStacks[metric];
  }

  /** @param {number} metric */
  total(metric) {
    return this.byStack(metric).total[0];
  }

  /**
   * By key: what the stacks with that key cost. A stack that passes through a key several times, as
   * under recursion, counts once. Key 0 is for the rest, and has no total.
   * @param {Costs} byStack
   * @param {Uint32Array} keys by stack
   * @param {number} keyCount
   * @returns {Costs}
   */
  byKey(byStack, keys, keyCount) {
    const { charged, order } = this.stacks;
    const self = new Float64Array(keyCount);
    const total = new Float64Array(keyCount);
    const countedUpTo = new Uint32Array(keyCount);
    for (let stack = 1; stack < keys.length; stack++)
      self[keys[charged[stack]]] += byStack.self[stack];
    for (let place = 1; place < order.nodeAt.length; place++) {
      const stack = order.nodeAt[place];
      const key = keys[stack];
      if (key && place >= countedUpTo[key]) {
        total[key] += byStack.total[stack];
        countedUpTo[key] = place + order.size[stack];
      }
    }
    return { self, total };
  }

  /** @param {number} metric */
  sumByFunction(metric) {
    const { stacks, profile } = this;
    return (this.costsOfFunctions[metric] ??= this.byKey(
      this.byStack(metric),
      stacks.function,
      profile.functions.count,
    ));
  }

  /**
   * By function, without its callees.
   * @param {number} metric
   * @param {"value" | "count"} field
   */
  ownSums(metric, field = "value") {
    return this.addUp(metric, field, this.stacks.chargedFunction, this.profile.functions.count);
  }

  /**
   * By function: its own value in a metric of any kind. NaN where a mean or a ratio has no data.
   * @param {number} metric
   */
  values(metric) {
    const { kind, ratio } = this.profile.metrics[metric];
    const values = this.ownSums(ratio ? ratio[0] : metric);
    if (kind === "sum") return values;
    const below = ratio ? this.ownSums(ratio[1]) : this.ownSums(metric, "count");
    const factor = ratio ? ratio[2] : 1;
    for (let id = 0; id < values.length; id++) values[id] *= below[id] ? factor / below[id] : NaN;
    return values;
  }

  /**
   * By function: its value with its callees; null where the profile cannot tell.
   * @param {number} metric
   */
  inclusive(metric) {
    const { profile } = this;
    if (profile.metrics[metric].kind !== "sum") return null;
    if (profile.data.hasStacks) return this.sumByFunction(metric).total;
    const told = profile.findMetric(`${profile.metrics[metric].name}.inclusive`);
    return told < 0 ? null : this.ownSums(told);
  }
}
