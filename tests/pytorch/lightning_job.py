"""lightning_job.py NODES DEVICES [SECONDS]: the smallest Lightning job, and how long it waits."""

import os
import sys
from datetime import timedelta

from lightning.fabric import Fabric
from lightning.fabric.strategies import DDPStrategy

nodes, devices, seconds = map(int, [*sys.argv[1:], "120"][:3])
strategy = DDPStrategy(timeout=timedelta(seconds=seconds))
fabric = Fabric(accelerator="cpu", num_nodes=nodes, devices=devices, strategy=strategy)
fabric.launch()
fabric.barrier()
os.write(1, f"rank {fabric.global_rank} of {fabric.world_size}\n".encode())
