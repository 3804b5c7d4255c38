/* Multiplies two matrices. With -DBY_ROWS, the inner loop reads memory in order. */
#include <stdio.h>

enum { N = 512 };
static double a[N][N], b[N][N], c[N][N];

__attribute__((noinline)) static void multiply(void)
{
#ifdef BY_ROWS
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                c[i][j] += a[i][k] * b[k][j];
#else
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                c[i][j] += a[i][k] * b[k][j];
#endif
}

int main(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = b[j][i] = i + j;
    multiply();
    printf("%g\n", c[N / 2][N / 3]);
    return 0;
}
