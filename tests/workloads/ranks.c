/* An MPI program whose rank 2 has three times the work of the others. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static volatile double sink;

__attribute__((noinline)) static void compute(long steps)
{
    double x = 1;
    for (long i = 0; i < steps; i++)
        x = x * 1.0000001 + 1;
    sink = x;
}

int main(int argc, char **argv)
{
    int rank, sum, done = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    compute(rank == 2 ? 300000000 : 100000000);
    /* Waits without spinning, so that the others' CPU time does not hide the imbalance. */
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    while (!MPI_Test(&request, &done, MPI_STATUS_IGNORE) && !done)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    if (!rank)
        printf("sum of ranks %d\n", sum);
    return MPI_Finalize();
}
