// Reads out a timechart's values, under the pointer or at a cursor that the arrows move.

const MOST_READINGS = 24;

class Readout {
  /**
   * @param {SVGRectElement} plot
   * @param {TimechartData} columns
   * @param {Tip} tip
   */
  constructor(plot, columns, tip) {
    this.plot = plot;
    this.tip = tip;
    this.times = columns[0].values.map((time) => time ?? NaN);
    this.series = (plot.dataset.columns ?? "").split(" ").map((column) => columns[Number(column)]);
    this.from = Number(plot.dataset.from);
    this.span = Number(plot.dataset.to) - this.from;
    this.row = 0;
    this.cursor = /** @type {SVGRectElement} */ (plot.cloneNode());
    this.cursor.setAttribute("class", "cursor");
    this.cursor.setAttribute("width", "0");
    plot.before(this.cursor);
    plot.setAttribute("tabindex", "0");
    plot.setAttribute("aria-label", "Plot: the arrows read out its values");
    plot.addEventListener("pointermove", (event) =>
      this.read(this.rowAt(event.clientX), event.clientY),
    );
    plot.addEventListener("pointerdown", (event) =>
      this.read(this.rowAt(event.clientX), event.clientY),
    );
    plot.addEventListener("mouseleave", () => this.hide());
    plot.addEventListener("blur", () => this.hide());
    plot.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** @param {number} x in the window */
  rowAt(x) {
    const box = this.plot.getBoundingClientRect();
    const time = this.from + (this.span * (x - box.left)) / box.width;
    let [nearest, least] = [0, Infinity];
    this.times.forEach((at, row) => {
      if (Math.abs(at - time) < least) [nearest, least] = [row, Math.abs(at - time)];
    });
    return nearest;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const stride = Math.ceil(this.times.length / 200);
    /** @type {Record<string, number>} */
    const moves = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity, End: Infinity };
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    const row = Math.max(0, Math.min(this.row + moves[event.key], this.times.length - 1));
    this.read(row, this.plot.getBoundingClientRect().top);
  }

  /**
   * @param {number} row
   * @param {number} y in the window
   */
  read(row, y) {
    const { plot, series } = this;
    const share = (this.times[row] - this.from) / this.span || 0;
    this.row = row;
    this.cursor.setAttribute("x", String(plot.x.baseVal.value + share * plot.width.baseVal.value));
    this.cursor.setAttribute("width", "1");
    // Of very many series, the highest.
    const shown = [...series];
    if (shown.length > MOST_READINGS)
      shown.sort((a, b) => (b.values[row] ?? 0) - (a.values[row] ?? 0));
    const lines = shown.slice(0, MOST_READINGS).map(({ name, unit, values }) => {
      const value = values[row];
      return `${name}: ${value === null ? "no value" : formatAmount(value, unit)}`;
    });
    if (series.length > MOST_READINGS)
      lines.push(`and ${series.length - MOST_READINGS} lower ones`);
    const box = plot.getBoundingClientRect();
    this.tip.show(
      { x: box.left + share * box.width, y },
      formatAmount(this.times[row], "seconds"),
      lines,
    );
  }

  hide() {
    this.cursor.setAttribute("width", "0");
    this.tip.hide();
  }
}
