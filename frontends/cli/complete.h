/* `profmux --complete -- WORD...`, which the shells' completion scripts call. */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

/* `words` ends with NULL, and its last is the one being typed. The first line printed says what
 * the shell adds itself: "words" (nothing), "files", or "program N" where a program's own command
 * line starts at word N, from 0. Each further line is a candidate, a tab and its description. */
void complete(char **words);

#endif
