// About a second in much inlined code, which is costly to look up lines in.
#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

int main()
{
    std::unordered_map<std::string, std::vector<unsigned long>> groups;
    std::map<unsigned long, unsigned long> ordered;
    for (unsigned long i = 0; i < 1000000; i++) {
        groups["key " + std::to_string(i % 70001)].push_back(i);
        ordered[i * 2654435761 % 1000003] += i;
    }
    std::vector<std::pair<std::string, std::vector<unsigned long>>> all(groups.begin(),
                                                                        groups.end());
    std::sort(all.begin(), all.end());
    return all.empty() || ordered.empty();
}
