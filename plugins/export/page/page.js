// Puts the views in the place of the blocks of data, and shows them what the address asks for.

/**
 * @typedef {object} View
 * @property {Part} part
 * @property {number} metric
 * @property {Search} search
 * @property {number} marked the chosen function, or 0
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

class Page {
  constructor() {
    this.address = new Address(() => this.show());
    this.tip = new Tip();
    this.searchField = /** @type {HTMLInputElement} */ (byId("search"));
    this.systemIsDark = matchMedia("(prefers-color-scheme: dark)");
    const data = readBlock(byId("profile"));
    this.profile = data ? new Profile(data) : null;
    this.search = remembered((/** @type {string} */ text) => new Search(text, this.profile));
    this.part = remembered((/** @type {string} */ _key, /** @type {Profile} */ profile) => {
      return new Part(profile, this.choice());
    });
    /** @type {{table: Table, content: (view: View | null) => Content}[]} */
    this.tables = [];
    /** @type {{show: (view: View) => void}[]} */
    this.views = [];
    /** @type {Flame | null} */
    this.flame = null;

    this.addSheets();
    if (this.profile) this.addProfile(this.profile);
    const timechart = readBlock(byId("timechart"));
    for (const plot of document.querySelectorAll("rect.plot")) {
      new Readout(/** @type {SVGRectElement} */ (plot), timechart, this.tip);
    }
    for (const note of document.querySelectorAll("#notes li, p.banner.warning:not(#verdict)")) {
      note.replaceChildren(...withCodeMarks(note.textContent ?? ""));
    }
    this.listen();
    this.show();
  }

  addSheets() {
    for (const block of document.querySelectorAll("script.sheet")) {
      /** @type {SheetData} */
      const sheet = readBlock(block);
      const table = new Table(sheet, this);
      const isComparison = this.profile?.comparison && sheet.name === "functions";
      const content = remembered((/** @type {Part | undefined} */ part) =>
        part ? functionsOfComparison(sheet, part) : contentOfSheet(sheet, this.profile),
      );
      this.tables.push({
        table,
        content: (view) => content(isComparison ? view?.part : undefined),
      });
      block.replaceWith(table.element);
    }
  }

  /** @param {Profile} profile */
  addProfile(profile) {
    const block = byId("profile");
    const details = new Details(profile, readBlock(byId("code")), this);
    this.flame = new Flame(profile, this);
    const above = profile.comparison ? [] : [new Controls(profile, this)];
    const timelines = profile.steps ? [new Timeline(profile, this)] : [];
    const views = [...above, ...timelines, this.flame];
    block.before(...views.map(({ element }) => element));
    if (!profile.comparison) {
      const table = new Table({ name: "functions", title: "Functions", leftOut: 0 }, this);
      const naming = namingColumns(profile);
      const content = remembered(functionsOfPart);
      this.tables.push({
        table,
        content: (view) => content(view?.part ?? this.wholeRun(profile), view?.metric ?? 0, naming),
      });
      block.before(table.element);
      const whole = this.wholeRun(profile);
      byId("figures").after(...makeThreadStates(whole), ...makeTopFunctions(whole, this));
    }
    // The Tab key goes from a function's row to its panel.
    (document.querySelector(".sheet[data-name=functions]") ?? block).after(details.element);
    this.views = [...views, details];
    // Ready by the time that the reader asks for it.
    if (byId("own_code")) setTimeout(profile.ownStacks, 200);
    block.remove();
  }

  /** @param {Profile} profile */
  wholeRun(profile) {
    const current = this.part(JSON.stringify(this.choice()), profile);
    if (current.isWhole && !current.choice.ownCode) return current;
    return new Part(profile, {
      thread: "",
      process: "",
      rank: "",
      from: NaN,
      to: NaN,
      ownCode: false,
    });
  }

  /** @returns {Choice} */
  choice() {
    const { address } = this;
    return {
      thread: address.text("thread"),
      process: address.text("process"),
      rank: address.text("rank"),
      from: address.number("from"),
      to: address.number("to"),
      ownCode: address.flag("own_code") && !this.profile?.comparison,
    };
  }

  /**
   * @param {Profile} profile
   * @param {Search} search
   * @returns {View}
   */
  viewOf(profile, search) {
    const metric = profile.findMetric(this.address.text("metric"));
    const marked = this.address.number("function");
    return {
      part: this.part(JSON.stringify(this.choice()), profile),
      metric: metric < 0 ? profile.data.metric : metric,
      search,
      marked: marked in profile.functions.name ? marked : 0,
    };
  }

  isDark() {
    const theme = this.address.text("theme");
    return theme ? theme === "dark" : this.systemIsDark.matches;
  }

  show() {
    const typed = this.address.text("search");
    if (this.searchField.value !== typed) this.searchField.value = typed;
    document.documentElement.classList.toggle("dark", this.isDark());
    const search = this.search(typed.trim());
    const view = this.profile && this.viewOf(this.profile, search);
    if (view) for (const part of this.views) part.show(view);
    for (const { table, content } of this.tables)
      table.show(content(view), view ?? { search, marked: 0 });
    byId("found").textContent = search.remark(this.tables.some(({ table }) => table.matching));
    this.searchField.setAttribute("aria-invalid", String(search.error !== ""));
  }

  /** @param {number} id a function */
  reveal(id) {
    this.flame?.reveal(id);
  }

  listen() {
    const { address, searchField } = this;
    searchField.addEventListener("input", () => address.change({ search: searchField.value }));
    document.addEventListener("keydown", (event) => {
      if (event.key === "Escape") {
        event.preventDefault();
        this.tip.hide();
        address.change({ search: "", zoom: "", function: "" });
      } else if (
        event.key === "/" &&
        event.target !== searchField &&
        !event.ctrlKey &&
        !event.metaKey
      ) {
        event.preventDefault();
        searchField.focus();
        searchField.select();
      }
    });
    this.systemIsDark.addEventListener("change", () => this.show());
    byId("theme").addEventListener("click", () => {
      address.change({ theme: this.isDark() ? "light" : "dark" });
    });
  }
}

new Page();
