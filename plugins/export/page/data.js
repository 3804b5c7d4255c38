// The JSON that page_data/ writes. A list of numbers is empty where all of them are 0.

/**
 * Item 0 of each list stands for "none": the root of all stacks, and its function "all".
 * @typedef {object} ProfileData
 * @property {boolean} hasStacks
 * @property {number} metric the one to show first
 * @property {MetricData[]} metrics in a comparison: candidate, baseline, and the sure change
 * @property {ComparisonData} [comparison]
 * @property {{step: number, elapsed: number, from: number, to: number}} time in seconds; `from` and
 *   `to` are those of the export's selection
 * @property {string[]} modules
 * @property {string[]} files
 * @property {FunctionsData} functions
 * @property {Record<"function" | "file" | "line" | "address" | "own", number[]> & Sized} frames
 * @property {Record<"parent" | "frame", number[]> & Sized} stacks a parent is before its child
 * @property {ThreadData[]} threads
 */

/**
 * @typedef {object} ComparisonData
 * @property {number} threshold in percent
 * @property {number} before the baseline's total, which the functions need not add up to
 * @property {number} after
 * @property {boolean} scaled the candidate's functions are scaled to the baseline's total
 * @property {number} totalChange 0 unless the evidence supports one
 */

/** @typedef {{length: number}} Sized */

/**
 * In the order of their labels.
 * @typedef {object} FunctionsData
 * @property {string[]} name
 * @property {Record<number, string>} brief without arguments, where that differs
 * @property {Record<number, string>} label for a table, where that is not the name
 * @property {number[]} module
 * @property {number[]} file
 * @property {number[]} line
 * @property {number[]} hue
 * @property {number[]} wait 1 for a made-up function such as "[waiting in futex]"
 */

/**
 * @typedef {object} MetricData
 * @property {string} name
 * @property {string} unit
 * @property {"sum" | "mean" | "ratio"} kind
 * @property {[number, number, number]} [ratio] two metrics and a factor
 * @property {number} length the number of samples, which the next five lists describe
 * @property {number[]} stack
 * @property {number[]} thread
 * @property {number[]} step of time, from 1; 0 where that is unknown
 * @property {number[]} value of a mean: times its count
 * @property {number[]} count
 */

/**
 * @typedef {object} ThreadData
 * @property {number} rank
 * @property {number} run
 * @property {number} pid
 * @property {number} tid
 * @property {string} name
 * @property {string} process
 */

/**
 * @typedef {object} CodeData
 * @property {boolean} omitted
 * @property {Record<number, SourceData>} sources by file
 * @property {string[]} lineNotes by module: why it has no lines, or only rough ones
 * @property {{function: number, instructions: Instruction[]}[]} listings
 * @property {number[][]} calls where a backend counted them in place of stacks: caller, callee, how
 *   often, and the cost in each metric
 */

/** @typedef {{lines: Record<number, string>, notes: string[], warnings: string[]}} SourceData */

/**
 * @typedef {[address: number, text: string, loopDepth: number, startsLoop: number, file: string,
 *   line: number]} Instruction
 */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} title
 * @property {string} unit
 * @property {"prose" | "name" | "function" | "numeral" | "amount" | "share" | "change"} kind
 * @property {ArrayLike<string | number | null>} cells null and NaN are empty
 * @property {Record<number, string>} [labels] by row: what to show for a long name
 * @property {number} [factor] by which a number is multiplied when it is shown
 * @property {{texts: string[], numbers: Uint32Array}} [source] the few texts that the cells repeat
 * @property {boolean} [sorted] the rows are numbered in the order of this column
 */

/** @typedef {{name: string, title: string, leftOut: number, columns: Column[]}} SheetData */

/** @typedef {{name: string, unit: string, values: (number | null)[]}[]} TimechartData time first */

/**
 * @param {Element | null} block
 * @returns {any}
 */
function readBlock(block) {
  return block && JSON.parse(block.textContent ?? "");
}

/**
 * @param {number[]} list
 * @param {number} length
 */
function toIntegers(list, length) {
  return list.length ? new Uint32Array(list) : new Uint32Array(length);
}

/**
 * @param {number[]} list
 * @param {number} length
 */
function toDoubles(list, length) {
  return list.length ? new Float64Array(list) : new Float64Array(length);
}
