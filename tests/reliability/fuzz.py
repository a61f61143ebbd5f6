"""Feeds spoilt files to what reads them: `python -m tests.reliability.fuzz FOLDER FIRST_CASE CASES [TARGET]`.

A case passes if it gives a result or a UserError. One that takes too long kills the process, as a crash does,
and `FOLDER/case.txt` then names it. Refusing is not enough: a reader must find something in each valid file, and
must read at least one spoilt file, or the code behind its first check was never tried.
"""

import faulthandler
import json
import random
import resource
import signal
import sys
import traceback
from collections import Counter
from pathlib import Path

from app.errors import UserError
from app.project import StorageError
from tests.reliability.mutating import mutated
from tests.reliability.targets import PARSERS, TARGETS

MEMORY = 2 << 30
CPU_SECONDS = 20
MORE_FOR_PARSERS = 10
EXTRA_CASES = 1000
"""How long to go on for both outcomes. Checksums let only a few spoilt archives in a hundred through."""


def outcome_of(read, file):
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        read(file)
        return "read"
    except UserError as error:
        # Bad input must not pass for a fault of the project.
        if isinstance(error, StorageError) or not str(error):
            raise
        return "refused"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def prepared(name, root):
    """Return the target's reader and its valid files."""
    (folder := root / name / "files").mkdir(parents=True)
    read = TARGETS[name](folder)
    files = sorted(file for file in folder.rglob("[!.]*") if file.is_file())
    # Pictures and videos have a target of their own.
    return read, [file for file in files if file.suffix in (".json", ".yaml", ".txt")] or files


def fuzz(name, read, files, root, first, cases):
    for file in files:
        (root / "case.txt").write_text(f"{name}, unspoilt: {file}")
        assert read(file), f"{name} found nothing in the valid {file.name}"
    outcomes = Counter()
    enough = first + cases * (MORE_FOR_PARSERS if TARGETS[name] in PARSERS else 1)
    for case in range(first, enough + EXTRA_CASES):
        if case >= enough and outcomes["read"] and outcomes["refused"]:
            break
        chance = random.Random(f"{name} {case}")
        file = chance.choice(files)
        valid = file.read_bytes()
        # A mutation may change nothing, and reading that would prove nothing.
        while (spoilt := mutated(chance, file.name, valid)) == valid:
            pass
        file.write_bytes(spoilt)
        (root / "case.txt").write_text(f"{name}, case {case}: {file}")
        try:
            outcomes[outcome_of(read, file)] += 1
        except Exception as error:
            own = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ]
            own = [frame for frame in own if "/app/" in frame.filename] or own
            fault = f"{type(error).__name__} at {Path(own[-1].filename).name}:{own[-1].lineno}"
            if not outcomes[fault]:
                kept = file.rename(root / f"{name}-{case}{file.suffix}")
                print(f"{fault} from {kept}: {ascii(str(error))[:150]}", file=sys.stderr)
            outcomes[fault] += 1
        file.write_bytes(valid)
    assert outcomes["read"] and outcomes["refused"], f"{name} treated all spoilt files alike: {outcomes}"
    return outcomes


if __name__ == "__main__":
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    root, first, cases = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    names = sys.argv[4:] or TARGETS
    print(json.dumps({name: fuzz(name, *prepared(name, root), root, first, cases) for name in names}))
