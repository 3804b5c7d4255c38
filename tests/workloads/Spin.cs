// With an argument it never ends.
using System.Runtime.CompilerServices;

class Spin {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Scramble(ulong state) {
        for (ulong turn = 0; turn < 1000000; turn++)
            state = (state ^ (state >> 7)) * (turn | 1);
        return state;
    }

    static void Main(string[] arguments) {
        ulong state = 1;
        do {
            for (int round = 0; round < 200; round++)
                state = Scramble(state);
            System.Console.WriteLine(state);
        } while (arguments.Length > 0);
    }
}
