#ifndef FRONTENDS_COMMON_RANDOM_NAME_H
#define FRONTENDS_COMMON_RANDOM_NAME_H

/* 128 bits that nobody can guess, in hexadecimal; yours to free. */
char *random_name(void);

#endif
