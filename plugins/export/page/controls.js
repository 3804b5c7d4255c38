// The controls that choose a part of the profile. Each stands for one key of the address.

/** @type {Changes} */
const WHOLE_RUN = { thread: "", process: "", rank: "", from: "", to: "" };

/**
 * @param {Address} address
 * @param {string} key
 * @param {string} label
 * @param {[value: string, text: string][]} options the first is the default
 * @param {Changes} resets what a change of it undoes
 */
function makeChoice(address, key, label, options, resets = {}) {
  const select = make("select", "");
  for (const [value, text] of options) select.append(new Option(text, value));
  select.id = key;
  select.addEventListener("change", () => address.change({ ...resets, [key]: select.value }));
  const show = () => {
    select.selectedIndex = Math.max(
      0,
      options.findIndex(([value]) => value === address.text(key)),
    );
  };
  return { element: make("label", "", label, select), show };
}

/**
 * @param {Address} address
 * @param {string} key
 * @param {string} label
 * @param {Changes} resets
 */
function makeSwitch(address, key, label, resets) {
  const box = make("input", "");
  Object.assign(box, { id: key, type: "checkbox" });
  box.addEventListener("change", () => address.change({ ...resets, [key]: box.checked }));
  const show = () => {
    box.checked = address.flag(key);
  };
  return { element: make("label", "", box, label), show };
}

class Controls {
  /**
   * @param {Profile} profile
   * @param {Page} page
   */
  constructor(profile, { address }) {
    const { threads, metrics, frames, data } = profile;
    this.profile = profile;
    /** @type {{element: HTMLElement, show: () => void}[]} */
    this.controls = [];
    /** @type {(key: string, label: string, options: [string, string][], resets?: Changes) => void} */
    const offer = (key, label, options, resets) => {
      if (options.length > 1) {
        this.controls.push(makeChoice(address, key, label, [["", "all"], ...options], resets));
      }
    };
    const first = metrics[data.metric];
    const others = metrics.filter(
      (metric) => metric !== first && !metric.name.endsWith(".inclusive"),
    );
    if (others.length) {
      /** @type {[string, string][]} */
      const options = others.map(({ name }) => [name, name]);
      this.controls.push(makeChoice(address, "metric", "Metric", [["", first.name], ...options]));
    }
    const ranks = [...profile.ranks].sort((a, b) => a - b);
    offer(
      "rank",
      "Rank",
      ranks.map((rank) => [`${rank}`, `${rank}`]),
      { process: "", thread: "" },
    );
    const processes = new Map(
      threads.map((thread) => [processKey(thread), profile.processName(thread)]),
    );
    offer("process", "Process", [...processes], { rank: "", thread: "" });
    offer(
      "thread",
      "Thread",
      threads.map((thread, id) => [`${id}`, profile.threadName(thread)]),
      {
        rank: "",
        process: "",
      },
    );
    if (data.stacks.parent.length && frames.own.includes(1) && frames.own.includes(0, 1)) {
      this.controls.push(makeSwitch(address, "own_code", "Own code", { zoom: "" }));
    }
    this.status = make("span", "status");
    this.status.setAttribute("role", "status");
    this.reset = makeButton("Whole run", () => address.change(WHOLE_RUN));
    const elements = this.controls.map(({ element }) => element);
    this.element = make("section", "bar", ...elements, this.status);
    this.element.id = "controls";
    if (threads.length > 1 || profile.steps) this.element.append(this.reset);
    this.element.hidden = !elements.length && !profile.steps;
  }

  /** @param {View} view */
  show(view) {
    for (const control of this.controls) control.show();
    setEnabled(this.reset, !view.part.isWhole);
    const remarks = view.part.isWhole ? [] : [this.describe(view)];
    if (view.part.choice.ownCode)
      remarks.push("Libraries count for the own code that called them, if any.");
    this.status.textContent = remarks.join(" ");
  }

  /** @param {View} view */
  describe({ part, metric }) {
    const { name, unit, kind, value, step } = this.profile.metrics[metric];
    if (part.choice.from >= part.choice.to) return "From is not before To, so nothing is chosen.";
    if (kind !== "sum") return "A part of the run is chosen.";
    let [whole, untimed] = [0, 0];
    for (let at = 0; at < value.length; at++) {
      whole += value[at];
      if (!step[at]) untimed += value[at];
    }
    const chosen = `Chosen: ${formatWithShare(part.total(metric), whole, unit)} of ${name}.`;
    const lost = part.byTime && untimed > 0.01 * whole;
    const remark = lost ? ` ${formatShare(untimed, whole)} has no time, and is left out.` : "";
    return `${chosen} Shares below are of that.${remark}`;
  }
}
