def main() -> None:
    if True:
        a = 1
      print(a)
