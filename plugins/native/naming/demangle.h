/* Symbol names as programmers wrote them. */
#ifndef NATIVE_NAMING_DEMANGLE_H
#define NATIVE_NAMING_DEMANGLE_H

/* A C++ or Rust name without its parameters, yours to free; NULL if it is neither. */
char *demangle(const char *symbol);
/* Cuts off, in place, a symbol's version and the suffix of a compiler's copy, as ".isra.0". */
void strip_suffixes(char *symbol);

#endif
