/* Symbol names as programmers wrote them. */
#ifndef COMMON_SYMBOLS_DEMANGLE_H
#define COMMON_SYMBOLS_DEMANGLE_H

/* A C++, Rust, D or Fortran name, yours to free; NULL if it is none of them. */
char *demangle(const char *symbol);
/* What demangle() leaves out of a C++ name, as "(int) const". Yours to free; or NULL. */
char *demangle_parameters(const char *symbol);
/* Apart, since a C name can look the same. Yours to free; or NULL. */
char *demangle_ada(const char *symbol);
/* Cuts off, in place, a symbol's version and the suffix of a compiler's copy, as ".isra.0". */
void strip_suffixes(char *symbol);

#endif
