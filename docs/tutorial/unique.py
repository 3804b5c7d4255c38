"""Counts the different words of a made-up text."""


def make_words(count: int) -> list[str]:
    return [f"word{number * 7919 % 6000}" for number in range(count)]


def unique(words: list[str]) -> list[str]:
    seen: list[str] = []
    for word in words:
        if word not in seen:
            seen.append(word)
    return seen


print(len(unique(make_words(30000))))
