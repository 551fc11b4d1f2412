"""options.py DRIVER COUNT: compares hpccheck's parser with torchrun's on generated command lines.

The options come from the real parser, so one that a new release adds shows as a difference.
"""

import contextlib
import io
import os
import random
import subprocess
import sys

from torch.distributed.run import get_args_parser

# With these it starts nothing.
IDLE = ("help", "print_completion")
ACTIONS = [a for a in get_args_parser()._actions if a.option_strings and a.dest not in IDLE]
TEXTS = ["2", "1:4", "c10d", "static", "n1:29400", "[::1]:5", "a=b,c=d", "", "x y", "train.py"]
# hpccheck may give up on a line that has one of these.
ODDITIES = ["--", "-1", "-", "--bogus", "-mr", "--help", "--node-rank", "--standalone=1", "-x y"]


def value_for(action):
    if action.choices:
        return random.choice(list(action.choices))
    is_text = action.type not in (int, float) and action.nargs != 0
    return random.choice(TEXTS) if is_text else str(random.randrange(2 if action.nargs == 0 else 9))


def words_for(action):
    name = random.choice(action.option_strings)
    if len(name) > 4 and random.random() < 0.2:
        name = name[: -random.randrange(1, min(len(name) - 3, 6))]
    if action.nargs == 0:
        return [name]
    value = value_for(action)
    forms = [[name, value], [f"{name}={value}"]]
    return random.choice(forms + [[name + value]] if len(name) == 2 and value else forms)


def generate():
    env = {f"PET_{a.dest.upper()}": value_for(a) for a in random.sample(ACTIONS, 3)}
    words = [w for a in random.choices(ACTIONS, k=random.randrange(8)) for w in words_for(a)]
    words += ["train.py", *words_for(random.choice(ACTIONS))]
    is_odd = random.random() < 0.2
    if is_odd:
        words.insert(random.randrange(len(words)), random.choice(ODDITIES))
    return env, words, is_odd


def real_settings(env, words):
    """None if torchrun rejects the line."""
    os.environ.update(env)
    try:
        with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
            return vars(get_args_parser().parse_args(words))
    except SystemExit:
        return None
    finally:
        for name in env:
            del os.environ[name]


def agrees(line, real):
    # Newer releases choose the default port later.
    real["master_port"] = 29500 if real["master_port"] is None else real["master_port"]
    real["standalone"] = int(real["standalone"])
    pairs = [field[2:].split("=", 1) for field in line.split("\t")]
    return all(str(real[name]) == value for name, value in pairs)


def main():
    random.seed(1)
    cases = [generate() for _ in range(int(sys.argv[2]))]
    text = "".join(
        "\t".join([*map("=".join, env.items()), *words, "\n"]) for env, words, _ in cases
    )
    ours = subprocess.check_output(sys.argv[1], input=text, text=True).splitlines()
    same = unknown = different = 0
    assert len(ours) == len(cases)
    for (env, words, is_odd), line in zip(cases, ours):
        real = real_settings(env, words)
        if real is None:
            continue
        if line != "unknown" and agrees(line, real):
            same += 1
        elif line == "unknown" and (is_odd or has_prefix(words)):
            unknown += 1
        else:
            different += 1
            print(env, words, line)
    print(f"{same} the same, {unknown} unknown, {different} different")
    sys.exit(different > 0 or same < len(cases) // 2 or unknown > same // 10)


def has_prefix(words):
    """A prefix that is unique in this release may not be so among the options of all."""
    names = {name for action in ACTIONS for name in action.option_strings}
    return any(w.startswith("--") and w.split("=")[0] not in names for w in words)


if __name__ == "__main__":
    main()
