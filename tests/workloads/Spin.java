// With an argument it never ends.
public class Spin {
    static long scramble(long state) {
        for (int turn = 0; turn < 2000000; turn++)
            state = (state ^ (state >>> 7)) * (turn | 1);
        return state;
    }

    public static void main(String[] arguments) {
        long state = 1;
        do {
            for (int round = 0; round < 100; round++)
                state = scramble(state);
            System.out.println(state);
        } while (arguments.length > 0);
    }
}
