// Has a leak, a needless allocation in a loop, and a peak. Usage: allocator [ROUNDS]
#include <cstdio>
#include <cstdlib>
#include <vector>

static void *volatile sink;

__attribute__((noinline)) void forget_buffers()
{
    for (int i = 0; i < 100; i++)
        sink = malloc(10000);
}

__attribute__((noinline)) void copy_in_loop(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        std::vector<char> scratch(1000);
        sink = scratch.data();
    }
}

__attribute__((noinline)) void hold_table()
{
    sink = malloc(5000000);
    free(sink);
    sink = nullptr;
}

int main(int argc, char **argv)
{
    forget_buffers();
    hold_table();
    copy_in_loop(argc > 1 ? atoi(argv[1]) : 1000);
    puts("done");
}
