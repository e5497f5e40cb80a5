import scipy


def main() -> None:
    print(scipy.special.erf(2))
