// The view is kept in the address, after the "#": a link, a reload and Back all bring it back.

/** @typedef {Record<string, string | number | boolean>} Changes "" and false are the default */

class Address {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    this.view = new URLSearchParams(location.hash.slice(1));
    this.lastKeys = "";
    addEventListener("hashchange", () => {
      this.view = new URLSearchParams(location.hash.slice(1));
      this.lastKeys = "";
      onChange();
    });
  }

  /** @param {string} key */
  text(key) {
    return this.view.get(key) ?? "";
  }

  /** @param {string} key */
  flag(key) {
    return this.view.has(key);
  }

  /**
   * NaN where it is not there.
   * @param {string} key
   */
  number(key) {
    return Number.parseFloat(this.text(key));
  }

  /**
   * Each change is a step for Back to undo, except that a run of typing is one.
   * @param {Changes} changes
   */
  change(changes) {
    const before = String(this.view);
    for (const [key, value] of Object.entries(changes)) {
      if (value === "" || value === false) this.view.delete(key);
      else this.view.set(key, value === true ? "1" : String(value));
    }
    if (String(this.view) === before) return;
    const keys = Object.keys(changes).join();
    const stillTyping = keys === "search" && this.lastKeys === keys;
    this.lastKeys = keys;
    this.onChange();
    const address = `${location.href.split("#")[0]}#${this.view}`;
    if (stillTyping) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
  }
}
