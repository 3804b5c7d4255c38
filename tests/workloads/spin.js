// With an argument it never ends.
function scramble(state) {
  for (let turn = 0; turn < 1e6; turn++) state = Math.imul(state ^ (state >>> 7), turn | 1);
  return state;
}

let state = 1;
do {
  for (let round = 0; round < 150; round++) state = scramble(state);
  console.log(state);
} while (process.argv.length > 2);
