/* Multiplies two matrices the given number of times, in three nested loops. */
#include <stdlib.h>

#define SIZE 300

double a[SIZE][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];

static inline double dot(int row, int column)
{
    double sum = 0;
    for (int k = 0; k < SIZE; k++)
        sum += a[row][k] * b[k][column]; /* the hot line */
    return sum;
}

__attribute__((noinline)) void multiply(void)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            c[row][column] = dot(row, column);
}

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0; left--)
        multiply();
    return 0;
}
