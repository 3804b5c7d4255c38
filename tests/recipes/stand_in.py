"""A profiler for recipes to run. Usage: stand_in.py [WORD...] [-- PROGRAM...]

It runs the program, and writes fixed stacks to out=FILE, or else prints them. Further words:
pid=N waits for seconds=N or for SIGINT; suffix=TEXT is added to the file's name; text=TEXT takes
the place of the stacks; log=FILE gets all words; status=N is the exit status;
leave does not wait for the program; refuse fails at once.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

words = sys.argv[1:]
end = words.index("--") if "--" in words else len(words)
given = dict(word.partition("=")[::2] for word in words[:end])
if "log" in given:
    Path(given["log"]).write_text(json.dumps(words[:end]))
try:
    if "pid" in given:
        time.sleep(0 if "seconds" in given else 600)
    elif "refuse" in given:
        sys.exit("error: no licence")
    elif "leave" in given:
        subprocess.Popen(words[end + 1:])
    else:
        subprocess.run(words[end + 1:])
except KeyboardInterrupt:
    pass
text = given.get("text", "main;work 30\nmain;rest 10\n")
if "out" in given:
    Path(given["out"] + given.get("suffix", "")).write_text(text)
else:
    print(text, end="")
sys.exit(int(given.get("status", 0)))
