#include "plugins/compare/student.h"

#include <math.h>

#define MAX_STEPS 500
#define SMALLEST_TAIL 1e-30

static double log_beta(double a, double b)
{
    return lgamma(a) + lgamma(b) - lgamma(a + b);
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22), which
 * converges quickly for x below (a + 1) / (a + b + 2). `rest` is 1 - x, free of cancellation. */
static double incomplete_beta(double a, double b, double x, double rest)
{
    double fraction = 1, above = 1, below = 0;
    for (int step = 1; step < MAX_STEPS; step++) {
        double m = step >> 1;
        double term = step & 1 ? -(a + m) * (a + b + m) : m * (b - m);
        term *= x / ((a + step - 1) * (a + step));
        below = 1 / (1 + term * below);
        above = 1 + term / above;
        fraction *= above * below;
        if (fabs(above * below - 1) < 1e-14)
            break;
    }
    return exp(a * log(x) + b * log(rest) - log_beta(a, b)) / (a * fraction);
}

double student_tail(double t, double freedom)
{
    if (isinf(freedom))
        return erfc(t / M_SQRT2) / 2;
    double a = freedom / 2, b = 0.5;
    double x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t);
    if (x < (a + 1) / (a + b + 2))
        return incomplete_beta(a, b, x, rest) / 2;
    return (1 - incomplete_beta(b, a, rest, x)) / 2;
}

static double density(double t, double freedom)
{
    if (isinf(freedom))
        return exp(-t * t / 2) / sqrt(2 * M_PI);
    return exp(-(freedom + 1) / 2 * log1p(t * t / freedom) - log_beta(freedom / 2, 0.5)) /
           sqrt(freedom);
}

/* Newton's method on log(tail) against log(t), which is concave, so any start converges. */
double student_quantile(double tail, double freedom)
{
    tail = fmax(tail, SMALLEST_TAIL);
    double t = sqrt(-2 * log(tail));
    for (int step = 0; step < MAX_STEPS; step++) {
        double reached = student_tail(t, freedom);
        double move = log(reached / tail) * reached / (t * density(t, freedom));
        t *= exp(move);
        if (fabs(move) < 1e-6) /* the error left is about its square */
            break;
    }
    return t;
}
