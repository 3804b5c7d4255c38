/* Student's t distribution. With INFINITY degrees of freedom it is the normal one. */
#ifndef COMPARE_STUDENT_H
#define COMPARE_STUDENT_H

double student_tail(double t, double freedom);        /* the chance of more than `t` (t > 0) */
double student_quantile(double tail, double freedom); /* its inverse (tail < 0.5) */

#endif
