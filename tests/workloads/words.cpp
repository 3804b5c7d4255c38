// Counts and sorts made-up words: templates, lambdas and the allocator.   words [ROUNDS]
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace text
{

template <typename Key> class Counter
{
  public:
    __attribute__((noinline)) void add(const Key &key)
    {
        counts[key]++;
    }

    __attribute__((noinline)) long most_common() const
    {
        std::vector<std::pair<Key, long>> all(counts.begin(), counts.end());
        std::sort(all.begin(), all.end(), [](auto &a, auto &b) { return a.second > b.second; });
        return all.front().second;
    }

  private:
    std::map<Key, long> counts;
};

} // namespace text

int main(int argc, char **argv)
{
    long total = 0;
    unsigned state = 1;
    for (long round = argc > 1 ? atol(argv[1]) : 10; round > 0; round--) {
        text::Counter<std::string> counter;
        for (int i = 0; i < 50000; i++) {
            state = state * 1103515245 + 12345;
            counter.add("a rather long word " + std::to_string(state >> 19));
        }
        total += counter.most_common();
    }
    printf("%ld\n", total);
}
