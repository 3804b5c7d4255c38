"""A script for `ab` to time: its work spreads over hundreds of the interpreter's functions.

    ab_script.py ROUNDS     100 rounds take roughly a quarter of a second
"""

import json
import re
import sys
from collections import Counter


def one_round(number: int) -> int:
    records = [{"id": i, "name": f"item {i * number % 97}", "weight": i / 7} for i in range(500)]
    text = json.dumps(records)
    ranked = sorted(json.loads(text), key=lambda record: (record["name"], -record["weight"]))
    words = Counter(re.findall(r"[a-z]+ \d+", text))
    return len(ranked) + len(words) + sum(i * i % 7 for i in range(10000))


if __name__ == "__main__":
    print(sum(one_round(number) for number in range(int(sys.argv[1]))))
