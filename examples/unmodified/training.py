"""Trains a small network with PyTorch on the GPU, and times a step. It knows nothing of heddle.

usage: training.py [WIDTH]
"""

import importlib
import statistics
import sys
import time
from typing import Any


def train(width: int) -> None:
    torch: Any = importlib.import_module("torch")
    torch.manual_seed(1)
    nn = torch.nn
    hidden = [layer for _ in range(3) for layer in (nn.Linear(width, width), nn.ReLU())]
    network = nn.Sequential(*hidden, nn.Linear(width, 10)).cuda()
    inputs = torch.randn(2 * width, width, device="cuda")
    labels = inputs[:, :10].argmax(dim=1)
    optimiser = torch.optim.SGD(network.parameters(), lr=0.05, momentum=0.9)
    losses: list[float] = []
    seconds: list[float] = []
    for _ in range(60):
        start = time.perf_counter()
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(network(inputs), labels)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        seconds.append(time.perf_counter() - start)
    print(f"width {width}: loss {losses[0]:.6f} to {losses[-1]:.6f}, {1e3 * statistics.median(seconds):.2f} ms a step")


if __name__ == "__main__":
    train(int(sys.argv[1]) if len(sys.argv) > 1 else 2048)
