def warn(*args, **kwargs):
    pass


filterwarnings = simplefilter = warn
