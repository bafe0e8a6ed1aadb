"""Every first-order method against PyTorch's, step by step, on autograd's gradient. Needs torch."""

import numpy as np
from timing import report

import symgd

STEPS, RATE = 200, 5e-4


def main():
    import torch
    from torch import optim

    peers = {
        "gd": lambda w: optim.SGD(w, RATE),
        "momentum": lambda w: optim.SGD(w, RATE, momentum=0.9),
        "averaged-momentum": lambda w: optim.SGD(w, RATE, momentum=0.9, dampening=0.9),
        "nesterov": lambda w: optim.SGD(w, RATE, momentum=0.9, nesterov=True),
        "adagrad": lambda w: optim.Adagrad(w, RATE),
        "rmsprop": lambda w: optim.RMSprop(w, RATE),
        "adam": lambda w: optim.Adam(w, RATE),
    }
    for method, make in peers.items():
        w = torch.tensor([-1.2, 1.0], dtype=torch.float64, requires_grad=True)
        optimiser, path = make([w]), [w.tolist()]
        if method == "averaged-momentum":  # PyTorch would start the average at the first gradient
            optimiser.state[w]["momentum_buffer"] = torch.zeros_like(w)
        for _ in range(STEPS):
            optimiser.zero_grad()
            ((1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2).backward()
            optimiser.step()
            path.append(w.tolist())
        run = symgd.descend("(1 - x)^2 + 100 (y - x^2)^2", {"x": -1.2, "y": 1}, method, RATE, STEPS)
        gap = np.abs(run.iterates - path).max()
        report(f"{method}: largest gap from PyTorch in {STEPS} steps on Rosenbrock", f"{gap:.0e}", "1e-10")
        assert gap < 1e-10


if __name__ == "__main__":
    main()
