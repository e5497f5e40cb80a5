"""A model runs on one thread, so nothing can wait for another."""


class Queue:
    def __init__(self, maxsize=0):
        self.maxsize, self._items = maxsize, []

    def qsize(self):
        return len(self._items)

    def empty(self):
        return len(self._items) == 0

    def full(self):
        return 0 < self.maxsize <= len(self._items)

    def put(self, item):
        if self.full():
            raise RuntimeError("this would wait for ever, since the queue is full")
        self._items.append(item)

    def get(self):
        if self.empty():
            raise RuntimeError("this would wait for ever, since the queue is empty")
        return self._items.pop(0)
