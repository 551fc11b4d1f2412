#!/usr/bin/env python3
"""busy_log.py DIRECTORY [RECORDS]: a busy cluster's audit log, as one file for each node.

The records have the plugin's fields and sizes. Prints, as JSON, the figures that a summary of the
files must give.
"""
import collections
import json
import sys

NODES = 500
USERS = 2000
PROGRAMS = 20000
SEEN = '"seen":"before_launch","unseen":null,'
REFUSAL = '"findings":[{"id":"pmi-mismatch","action":"none","withheld":"refuse"}]'
NODE_FAULT = '"findings":[{"id":"memlock-hard","action":"none","withheld":"refuse"}]'
SINGLETONS = '"ended":"success","outcome":"singletons","findings":[]'
FAILED = '"ended":"failure","outcome":"failed","findings":[]'
# Each record is (which of the step's nodes, seconds since the launch, scope, its other fields).
KINDS = {
    "healthy": [(0, 0, "step", SEEN + '"findings":[]')],
    "singletons": [(0, 0, "step", SEEN + REFUSAL), (0, 60, "outcome", SEEN + SINGLETONS)],
    "failed": [
        (0, 0, "step", SEEN + REFUSAL),
        (1, 1, "node", NODE_FAULT),
        (0, 5, "outcome", SEEN + FAILED),
        (1, 5, "outcome", FAILED),
    ],
}
MIX = ["healthy"] * 4 + ["singletons", "failed", "healthy"]


def line(node, scope, time, job, rest):
    user = job % USERS
    return (
        f'Dec 25 12:00:00 node{node} hpccheck: {{"hpccheck":1,"scope":"{scope}","time":{time},'
        f'"job":{job},"step":0,"node":"node{node}","user":"user{user}","uid":{user},'
        '"account":"physics","partition":"main","mpi":"none","tasks":128,"nodes":2,'
        f'"program":"/home/user{user}/projects/build/solver{job % PROGRAMS}",'
        '"runtime":"MPICH 4.0.2","mode":"audit","dry_run":false,"overrides":null,'
        f'"overrides_ignored":false,"log_steps":"all",{rest},"error":null,"elapsed_us":912}}\n'
    )


def main():
    wanted = int(sys.argv[2]) if len(sys.argv) > 2 else 1000000
    files = [open(f"{sys.argv[1]}/node{node}", "w") for node in range(NODES)]
    counts = collections.Counter()
    while counts["records"] < wanted:
        counts["steps"] += 1
        job = counts["steps"]
        kind = MIX[job % len(MIX)]
        counts[kind] += 1
        for offset, delay, scope, rest in KINDS[kind]:
            node = (job * 37 + offset * 211) % NODES
            files[node].write(line(node, scope, 1798200000 + job + delay, job, rest))
            counts["records"] += 1
    for file in files:
        file.close()
    print(json.dumps(counts))


main()
