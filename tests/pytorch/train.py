"""The smallest training: the ranks add up their numbers over Gloo."""
import os

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
total = torch.tensor([rank])
dist.all_reduce(total)
assert total.item() == sum(range(size))
os.write(1, f"rank {rank} of {size}\n".encode())
dist.destroy_process_group()
