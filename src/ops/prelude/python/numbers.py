Number = Real = (int, float)
Integral = int
