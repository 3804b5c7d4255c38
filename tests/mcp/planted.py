"""Counts the distinct words of a made-up text. The planted fault is a search from the front."""


def make_words(count):
    return [f"a-rather-long-word-{i * 7919 % 4000:06}" for i in range(count)]


def count_distinct(words):
    seen = []
    for word in words:
        if word not in seen:  # the fault
            seen.append(word)
    return len(seen)


print(count_distinct(make_words(12000)))
