// Counts the distinct words of a made-up text. The planted fault is a search from the front, whose
// time is all in the standard library.
#include <algorithm>
#include <cstdio>
#include <string>
#include <unordered_set>
#include <vector>

__attribute__((noinline)) static std::vector<std::string> make_words(int count)
{
    std::vector<std::string> words;
    for (int i = 0; i < count; i++)
        words.push_back("a-rather-long-word-" + std::to_string(100000 + i * 7919 % 6000));
    return words;
}

__attribute__((noinline)) static size_t count_distinct(const std::vector<std::string> &words)
{
    std::vector<std::string> seen;
    for (const std::string &word : words)
        if (std::find(seen.begin(), seen.end(), word) == seen.end()) // the fault
            seen.insert(seen.end(), word);
    return seen.size();
}

int main()
{
    std::printf("%zu\n", count_distinct(make_words(24000)));
}
