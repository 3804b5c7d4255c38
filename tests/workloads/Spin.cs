class Spin {
    static ulong Scramble(ulong state) {
        for (ulong turn = 0; turn < 150000000; turn++)
            state = (state ^ (state >> 7)) * (turn | 1);
        return state;
    }

    static void Main() {
        System.Console.WriteLine(Scramble(1));
    }
}
