// What the reader searches for. The graph and the tables get the same answer from here.

class Search {
  /**
   * Text matches anywhere and in any case; /text/ is a regular expression.
   * @param {string} typed
   * @param {Profile | null} profile
   */
  constructor(typed, profile) {
    const text = typed.trim();
    const source = /^\/(.+)\/$/s.exec(text)?.[1];
    this.text = text;
    this.error = "";
    /** @type {RegExp | null} null while nothing is searched for */
    this.pattern = null;
    try {
      if (source) this.pattern = new RegExp(source);
      else if (text) this.pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    } catch (error) {
      this.error = /** @type {Error} */ (error).message;
    }
    /** By function: whether its name, its module or the path of its file matches. */
    this.functions = profile && this.pattern && matchFunctions(profile, this.pattern);
  }

  /**
   * What to tell a reader who would otherwise wonder.
   * @param {boolean} found
   */
  remark(found) {
    if (this.error) return `${this.error}. Without the slashes, it is searched for as it stands.`;
    return this.pattern && !found ? `Nothing here matches “${this.text}”.` : "";
  }
}

/**
 * @param {Profile} profile
 * @param {RegExp} pattern
 */
function matchFunctions({ functions, data }, pattern) {
  const modules = data.modules.map((name) => name !== "" && pattern.test(name));
  const files = data.files.map((path) => path !== "" && pattern.test(path));
  const matches = new Uint8Array(functions.count);
  for (let id = 1; id < functions.count; id++) {
    const inPlace = modules[functions.module[id]] || files[functions.file[id]];
    if (inPlace || pattern.test(functions.name[id])) matches[id] = 1;
  }
  return matches;
}
