import numpy as np


def main() -> None:
    print(np.zeros(2))
