// The whole profile: its functions, stacks, threads and metrics.

// The metrics of a comparison.
const CANDIDATE = 0;
const BASELINE = 1;
const SURE_CHANGE = 2;

class Metric {
  /** @param {MetricData} data */
  constructor(data) {
    this.name = data.name;
    this.unit = data.unit;
    this.kind = data.kind;
    this.ratio = data.ratio;
    this.stack = toIntegers(data.stack, data.length);
    this.thread = toIntegers(data.thread, data.length);
    this.step = toIntegers(data.step, data.length);
    this.value = toDoubles(data.value, data.length);
    this.count = toDoubles(data.count, data.length);
    this.sampled = data.kind === "sum" && data.count.length > 0;
    this.timed = data.step.length > 0;
  }
}

/** All stacks, or only the user's own code in them. The two number their stacks alike. */
class Stacks {
  /**
   * @param {Profile} profile
   * @param {boolean} ownCode
   */
  constructor(profile, ownCode) {
    const { stacks } = profile.data;
    this.count = stacks.length;
    this.frame = toIntegers(stacks.frame, this.count);
    this.parent = toIntegers(stacks.parent, this.count);
    this.function = lookUp(profile.frames.function, this.frame);
    /** By stack: the one that gets its samples. That is another where the stack is left out. */
    this.standIn = numbersBelow(this.count);
    if (ownCode) this.leaveOutLibraries(profile);
    /** By stack: the one in whose "self" it counts. A wait counts for the code that waits. */
    this.charged = numbersBelow(this.count);
    for (let stack = 1; stack < this.count; stack++) {
      if (profile.functions.wait[this.function[stack]]) this.charged[stack] = this.parent[stack];
    }
    /** By stack: the function in whose "self" its samples count. */
    this.chargedFunction = lookUp(this.function, lookUp(this.charged, this.standIn));
    this.order = depthFirst(this.parent, numbersBelow(this.count).subarray(1));
    this.calls = mergeByFunction(this, profile.functions.count);
  }

  /**
   * A stack that has none of the user's code stays as it is.
   * @param {Profile} profile
   */
  leaveOutLibraries({ frames, functions }) {
    const innermostOwn = new Uint32Array(this.count);
    for (let stack = 1; stack < this.count; stack++) {
      const above = innermostOwn[this.parent[stack]];
      const own = frames.own[this.frame[stack]];
      innermostOwn[stack] = own ? stack : above;
      if (own || above) this.parent[stack] = above;
      if (!own && above && !functions.wait[this.function[stack]]) this.standIn[stack] = above;
    }
  }
}

/**
 * Stacks that differ only in their lines are one call.
 * @param {{count: number, parent: Uint32Array, function: Uint32Array}} stacks
 * @param {number} functionCount
 */
function mergeByFunction(stacks, functionCount) {
  const ofStack = new Uint32Array(stacks.count);
  const parent = [0];
  const callee = [0];
  // Most functions have one caller, and never need the slower map.
  const firstCall = new Uint32Array(functionCount);
  /** @type {Map<number, number>} */
  const otherCalls = new Map();
  for (let stack = 1; stack < stacks.count; stack++) {
    const caller = ofStack[stacks.parent[stack]];
    const id = stacks.function[stack];
    const key = caller * functionCount + id;
    let call = firstCall[id];
    if (call && parent[call] !== caller) call = otherCalls.get(key) ?? 0;
    if (!call) {
      call = parent.length;
      parent.push(caller);
      callee.push(id);
      if (firstCall[id]) otherCalls.set(key, call);
      else firstCall[id] = call;
    }
    ofStack[stack] = call;
  }
  return { ofStack, parent: new Uint32Array(parent), callee: new Uint32Array(callee) };
}

class Profile {
  /** @param {ProfileData} data */
  constructor(data) {
    const { functions, frames } = data;
    const count = functions.name.length;
    this.data = data;
    this.comparison = data.comparison;
    this.threads = data.threads;
    this.metrics = data.metrics.map((metric) => new Metric(metric));
    this.functions = {
      count,
      name: functions.name,
      module: toIntegers(functions.module, count),
      file: toIntegers(functions.file, count),
      line: toIntegers(functions.line, count),
      hue: toIntegers(functions.hue, count),
      wait: toIntegers(functions.wait, count),
    };
    this.frames = {
      function: toIntegers(frames.function, frames.length),
      file: toIntegers(frames.file, frames.length),
      line: toIntegers(frames.line, frames.length),
      address: toDoubles(frames.address, frames.length),
      own: toIntegers(frames.own, frames.length),
    };
    this.waits = keepIf(numbersBelow(count), (id) => this.functions.wait[id]);
    this.allStacks = remembered(() => new Stacks(this, false));
    this.ownStacks = remembered(() => new Stacks(this, true));
    this.functionsByName = remembered(
      () => new Map(functions.name.map((name, id) => [`${this.moduleOf(id)}\n${name}`, id])),
    );

    /** The last step of time that has a sample, or 0. */
    this.steps = 0;
    for (const { step } of this.metrics) {
      for (let at = 0; at < step.length; at++) if (step[at] > this.steps) this.steps = step[at];
    }
    // The run's own end, where it is known, so that a wait at the end shows.
    const { step, elapsed, from, to } = data.time;
    const end = elapsed > (this.steps - 1) * step ? elapsed : this.steps * step;
    this.period = { from, to: Math.min(to, end) };
    this.ranks = distinct(this.threads.map(({ rank }) => rank));
    this.runs = distinct(this.threads.map(({ run }) => run));
  }

  /**
   * -1 if there is none.
   * @param {string} name
   */
  findMetric(name) {
    return this.metrics.findIndex((metric) => metric.name === name);
  }

  /** @param {number} id a function */
  moduleOf(id) {
    return this.data.modules[this.functions.module[id]];
  }

  /** @param {number} id a function */
  labelOf(id) {
    return this.data.functions.label[id] ?? this.functions.name[id];
  }

  /** @param {ThreadData} thread */
  rankAndRun({ rank, run }) {
    const ofRank = this.ranks.length > 1 ? `rank ${rank}: ` : "";
    return this.runs.length > 1 ? `${ofRank}run ${run}: ` : ofRank;
  }

  /** @param {ThreadData} thread */
  threadName(thread) {
    const name = thread.name || thread.process || (thread.tid ? "thread" : "unknown thread");
    return this.rankAndRun(thread) + (thread.tid ? `${name} (${thread.tid})` : name);
  }

  /** @param {ThreadData} thread */
  processName(thread) {
    const name = thread.process || (thread.pid ? "process" : "unknown process");
    return this.rankAndRun(thread) + (thread.pid ? `${name} (${thread.pid})` : name);
  }
}

/**
 * @template Item
 * @param {Item[]} items
 */
function distinct(items) {
  return [...new Set(items)];
}

/**
 * Ranks and runs may repeat a process's id.
 * @param {ThreadData} thread
 */
function processKey({ pid, rank, run }) {
  return `${pid}.${rank}.${run}`;
}
