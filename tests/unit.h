/* A Check program defines its suite; unit.c runs it. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <check.h>

Suite *unit_suite(void);

#endif
