class SimpleNamespace:
    def __init__(self, **attributes):
        vars(self).update(attributes)
