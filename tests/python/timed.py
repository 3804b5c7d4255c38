"""Spends CPU time in known functions, and prints each one's seconds by its own clock as JSON.

Usage: timed.py SECONDS. Calls are short, so that a stack read too late would be another's.
"""

import json
import random
import sys
import time


def arithmetic(count):
    total = 0
    for number in range(count):
        total += number * number % 7
    return total


def fibonacci(number):
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def squares(count):
    for number in range(count):
        yield number * number


def consume(count):
    return sum(squares(count))


class Table:
    def fill(self, count):
        cells = {}
        for number in range(count):
            cells[str(number)] = number
        cells.clear()  # or the caller would spend the time to free them


WORK = [(arithmetic, 6000), (fibonacci, 16), (consume, 4000), (Table().fill, 1000)]


def main(seconds):
    spent = {function.__qualname__: 0.0 for function, _ in WORK}
    while sum(spent.values()) < seconds:
        # By lot: a fixed round lasts about one sampling period, and can keep in step with the samples.
        function, size = random.choice(WORK)
        before = time.thread_time()
        function(size)
        spent[function.__qualname__] += time.thread_time() - before
    print(json.dumps(spent))


if __name__ == "__main__":
    main(float(sys.argv[1]))
