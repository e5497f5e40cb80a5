"""Nothing is scripted or traced."""


def export(function=None, **options):
    return export if function is None or isinstance(function, bool) else function


ignore = unused = script = script_if_tracing = script_method = export


def is_scripting():
    return False


is_tracing = is_scripting


def annotate(kind, value):
    return value
