"""Builds, prints, parses and searches JSON documents.   documents.py [ROUNDS]"""

import json
import re
import sys


def tree(depth):
    return {f"key{i}": tree(depth - 1) for i in range(4)} if depth else [depth, 1.5, "leaf"]


found = 0
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 10):
    text = json.dumps(tree(6), indent=1)
    found += len(sorted(re.findall(r"key\d", text), key=str.upper)) + len(json.loads(text))
print(found)
